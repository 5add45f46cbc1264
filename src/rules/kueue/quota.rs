//! The most of a resource that a ClusterQueue could ever get: everyone else idle, and every loan granted.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::api::Quantity;
use crate::facts::cluster_queue::{ClusterQueue, Cohort, Quota, QuotaHolder};
use crate::facts::{Completeness, Facts};
use crate::rules::Check;

/// Deeper than this is taken for a cycle.
const MAX_DEPTH: usize = 16;

/// How far one queue's quotas can stretch.
pub(super) struct Reaches<'a> {
    queue: &'a QuotaHolder,
    facts: &'a Facts<'a>,
    /// Built only for a job that has to borrow.
    tree: OnceCell<Tree<'a>>,
}

impl<'a> Reaches<'a> {
    pub fn new(queue: &'a ClusterQueue, facts: &'a Facts<'a>) -> Self {
        Self { queue: &queue.holder, facts, tree: OnceCell::new() }
    }

    pub fn queue_name(&self) -> &'a str {
        &self.queue.name
    }

    /// One for each flavor that has the resource.
    pub fn quotas_of(&self, resource: &str) -> impl Iterator<Item = &'a Quota> {
        self.queue.quotas.iter().filter(move |quota| quota.resource == resource)
    }

    /// Where the cohorts are unknown, only the borrowing limit bounds it.
    pub fn of(&self, quota: &Quota) -> Quantity {
        let tree = self.tree.get_or_init(|| {
            let queues = self.facts.list::<ClusterQueue>("").present().map(|all| all.map(|(_, queue)| &queue.holder));
            let are_known = queues.is_some() && self.facts.completeness::<Cohort>("") != Completeness::Unknown;
            let cohorts = self.facts.some::<Cohort>("").map(|(_, cohort)| &cohort.0);
            Tree::new(queues.into_iter().flatten(), are_known.then_some(cohorts))
        });
        let limit = quota.borrowing_limit.map_or(Quantity::UNLIMITED, |limit| quota.nominal + limit);
        tree.reach(self.queue, quota).unwrap_or(limit)
    }

    /// The reach of a flavor's quota for a resource, if it has one and that is below `amount`.
    pub fn short_of(&self, flavor: &str, resource: &str, amount: Quantity) -> Option<Quantity> {
        let quota =
            self.quotas_of(resource).find(|quota| quota.flavor == flavor).filter(|quota| quota.nominal < amount)?;
        Some(self.of(quota)).filter(|reach| *reach < amount)
    }

    pub fn doubting<'r>(&self, check: Check<'r>) -> Check<'r> {
        let is_presumed =
            self.queue.cohort.is_some() && self.facts.completeness::<Cohort>("") == Completeness::Presumed;
        if is_presumed { check.warning("unless a Cohort that is not in the facts adds quota") } else { check }
    }
}

/// The queues and cohorts, by the cohort that each is in.
struct Tree<'a> {
    /// `None` while they are unknown.
    cohorts: Option<HashMap<&'a str, &'a QuotaHolder>>,
    queues_in: HashMap<&'a str, Vec<&'a QuotaHolder>>,
    cohorts_in: HashMap<&'a str, Vec<&'a QuotaHolder>>,
}

fn by_cohort<'a>(holders: impl Iterator<Item = &'a QuotaHolder>) -> HashMap<&'a str, Vec<&'a QuotaHolder>> {
    let mut members: HashMap<&str, Vec<&QuotaHolder>> = HashMap::new();
    for holder in holders {
        if let Some(cohort) = &holder.cohort {
            members.entry(cohort).or_default().push(holder);
        }
    }
    members
}

impl<'a> Tree<'a> {
    fn new(
        queues: impl Iterator<Item = &'a QuotaHolder>,
        cohorts: Option<impl Iterator<Item = &'a QuotaHolder>>,
    ) -> Self {
        let cohorts: Option<HashMap<&str, &QuotaHolder>> =
            cohorts.map(|cohorts| cohorts.map(|cohort| (cohort.name.as_str(), cohort)).collect());
        let cohorts_in = by_cohort(cohorts.iter().flat_map(HashMap::values).copied());
        Self { cohorts, queues_in: by_cohort(queues), cohorts_in }
    }

    /// How far the queue can go with one of its own quotas. `None` when unsure.
    fn reach(&self, queue: &QuotaHolder, own: &Quota) -> Option<Quantity> {
        let mut ancestors = Vec::new();
        let mut next = queue.cohort.as_deref();
        while let Some(name) = next {
            // A cohort needs no object of its own.
            let cohort = self.cohorts.as_ref()?.get(name);
            ancestors.push((name, cohort.and_then(|cohort| quota_like(own, cohort))));
            next = cohort.and_then(|cohort| cohort.cohort.as_deref());
            if ancestors.len() > MAX_DEPTH {
                return None;
            }
        }
        let mut from_above = None;
        for (name, quota) in ancestors.into_iter().rev() {
            from_above = Some(with_loans(nominal(quota) + self.lent_to(name, own, 0)?, quota, from_above));
        }
        Some(with_loans(own.nominal, Some(own), from_above))
    }

    /// What a cohort's members lend to it.
    fn lent_to(&self, cohort: &str, like: &Quota, depth: usize) -> Option<Quantity> {
        if depth > MAX_DEPTH {
            return None;
        }
        let mut total = Quantity::ZERO;
        for queue in self.queues_in.get(cohort).into_iter().flatten() {
            let quota = quota_like(like, queue);
            total = total + lent(nominal(quota), quota);
        }
        for child in self.cohorts_in.get(cohort).into_iter().flatten() {
            let quota = quota_like(like, child);
            total = total + lent(nominal(quota) + self.lent_to(&child.name, like, depth + 1)?, quota);
        }
        Some(total)
    }
}

/// The holder's quota for the same resource of the same flavor.
fn quota_like<'h>(like: &Quota, holder: &'h QuotaHolder) -> Option<&'h Quota> {
    holder.quotas.iter().find(|quota| quota.flavor == like.flavor && quota.resource == like.resource)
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
    fn holder(name: &str, cohort: &str, [nominal, borrowing, lending]: [&str; 3]) -> QuotaHolder {
        let quota = Quota {
            flavor: "f".into(),
            resource: "r".into(),
            nominal: Quantity::parse(nominal).unwrap(),
            borrowing_limit: Quantity::parse(borrowing),
            lending_limit: Quantity::parse(lending),
        };
        let cohort = (!cohort.is_empty()).then(|| cohort.to_owned());
        QuotaHolder { name: name.into(), cohort, quotas: vec![quota] }
    }

    fn reach(queues: &[QuotaHolder], cohorts: &[QuotaHolder]) -> Option<String> {
        Tree::new(queues.iter(), Some(cohorts.iter()))
            .reach(&queues[0], &queues[0].quotas[0])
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

    #[test]
    fn follows_cohorts_down_to_a_fixed_depth() {
        let reach_with = |depth: usize| {
            let below = |level: usize| holder(&(level + 1).to_string(), &level.to_string(), ["1", "", ""]);
            reach(&[holder("a", "0", ["0", "", ""])], &(0..depth).map(below).collect::<Vec<_>>())
        };
        assert_eq!(reach_with(MAX_DEPTH), Some(MAX_DEPTH.to_string()));
        assert_eq!(reach_with(MAX_DEPTH + 1), None);
    }
}
