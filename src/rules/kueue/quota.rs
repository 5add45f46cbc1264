//! The most of a resource that a ClusterQueue could ever get: everyone else idle, and every loan granted.

use std::sync::Arc;

use crate::api::Quantity;
use crate::api::kueue::{Quota, QuotaHolder};

/// Deeper than this is taken for a cycle.
const MAX_DEPTH: usize = 16;

/// The tree of queues and cohorts, for one resource of one flavor.
pub(super) struct Tree<'a> {
    pub queues: &'a [Arc<QuotaHolder>],
    pub cohorts: Option<&'a [Arc<QuotaHolder>]>,
    pub flavor: &'a str,
    pub resource: &'a str,
}

impl Tree<'_> {
    /// `None` when unsure.
    pub fn reach(&self, queue: &QuotaHolder) -> Option<Quantity> {
        let mut ancestors = Vec::new();
        let mut next = queue.cohort.as_deref();
        while let Some(name) = next {
            // A cohort needs no object of its own.
            let cohort = self.cohorts?.iter().find(|cohort| cohort.name == name);
            ancestors.push((name, cohort.and_then(|cohort| self.quota(cohort))));
            next = cohort.and_then(|cohort| cohort.cohort.as_deref());
            if ancestors.len() > MAX_DEPTH {
                return None;
            }
        }
        let quota = self.quota(queue);
        let mut from_above = None;
        for (name, quota) in ancestors.into_iter().rev() {
            from_above = Some(with_loans(self.pool(name, quota, 0)?, quota, from_above));
        }
        Some(with_loans(nominal(quota), quota, from_above))
    }

    fn quota<'h>(&self, holder: &'h QuotaHolder) -> Option<&'h Quota> {
        holder.quotas.iter().find(|quota| quota.flavor == self.flavor && quota.resource == self.resource)
    }

    /// A cohort's own quota and what its members lend to it.
    fn pool(&self, cohort: &str, own: Option<&Quota>, depth: usize) -> Option<Quantity> {
        let is_member = |holder: &&Arc<QuotaHolder>| holder.cohort.as_deref() == Some(cohort);
        let mut total = nominal(own);
        for quota in self.queues.iter().filter(is_member).map(|queue| self.quota(queue)) {
            total = total + lent(nominal(quota), quota);
        }
        for child in self.cohorts?.iter().filter(is_member) {
            let quota = self.quota(child);
            total = total + lent((depth < MAX_DEPTH).then(|| self.pool(&child.name, quota, depth + 1))??, quota);
        }
        Some(total)
    }
}

fn nominal(quota: Option<&Quota>) -> Quantity {
    quota.map_or(Quantity::ZERO, |quota| quota.nominal)
}

fn lent(held: Quantity, quota: Option<&Quota>) -> Quantity {
    quota.and_then(|quota| quota.lending_limit).map_or(held, |limit| limit.min(held))
}

/// What a holder keeps for itself plus all that its parent can reach, up to its borrowing limit.
fn with_loans(held: Quantity, quota: Option<&Quota>, from_above: Option<Quantity>) -> Quantity {
    let Some(from_above) = from_above else { return held };
    let unlimited = held + lent(held, quota).times(-1) + from_above;
    quota.and_then(|quota| quota.borrowing_limit).map_or(unlimited, |limit| unlimited.min(held + limit))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nominal quota, borrowing limit and lending limit; an empty string is no limit.
    fn holder(name: &str, cohort: &str, [nominal, borrowing, lending]: [&str; 3]) -> Arc<QuotaHolder> {
        let quota = Quota {
            flavor: "f".into(),
            resource: "r".into(),
            nominal: Quantity::parse(nominal).unwrap(),
            borrowing_limit: Quantity::parse(borrowing),
            lending_limit: Quantity::parse(lending),
        };
        let cohort = (!cohort.is_empty()).then(|| cohort.to_owned());
        Arc::new(QuotaHolder { name: name.into(), cohort, is_stopped: false, quotas: vec![quota] })
    }

    fn reach(queues: &[Arc<QuotaHolder>], cohorts: &[Arc<QuotaHolder>]) -> Option<String> {
        Tree { queues, cohorts: Some(cohorts), flavor: "f", resource: "r" }
            .reach(&queues[0])
            .map(|most| most.to_string())
    }

    #[test]
    fn borrows_within_both_limits() {
        let neighbour = holder("b", "team", ["20", "", "5"]);
        assert_eq!(reach(&[holder("a", "", ["8", "", ""]), neighbour.clone()], &[]).unwrap(), "8");
        assert_eq!(reach(&[holder("a", "team", ["8", "", "1"]), neighbour.clone()], &[]).unwrap(), "13");
        assert_eq!(reach(&[holder("a", "team", ["8", "2", ""]), neighbour], &[]).unwrap(), "10");
    }

    #[test]
    fn borrows_through_a_tree_of_cohorts() {
        let queues = [holder("a", "left", ["1", "", ""]), holder("b", "right", ["100", "", ""])];
        let (root, right) = (holder("root", "", ["4", "", ""]), holder("right", "root", ["0", "", "10"]));
        assert_eq!(
            reach(&queues, &[root.clone(), right.clone(), holder("left", "root", ["2", "", ""])]).unwrap(),
            "17"
        );
        assert_eq!(reach(&queues, &[root, right, holder("left", "root", ["2", "3", ""])]).unwrap(), "6");
    }

    #[test]
    fn is_unsure_of_a_cycle() {
        let cohorts = [holder("x", "y", ["1", "", ""]), holder("y", "x", ["1", "", ""])];
        assert_eq!(reach(&[holder("a", "x", ["1", "", ""])], &cohorts), None);
    }
}
