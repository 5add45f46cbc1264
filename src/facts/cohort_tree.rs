//! What each of Kueue's cohorts has to lend, with every queue idle.
//!
//! That takes a pass over every quota of every queue, so it is kept until a queue or a cohort changes. A request then
//! costs as much as its queue has ancestors.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::cluster_queue::{ClusterQueue, Cohort, Quota, QuotaHolder};
use crate::api::Quantity;

/// Every ClusterQueue.
pub struct Queues {
    all: Vec<Arc<ClusterQueue>>,
    last_tree: Mutex<Option<KeptTree>>,
}

struct KeptTree {
    made_with: Vec<Arc<Cohort>>,
    tree: Arc<CohortTree>,
}

impl Queues {
    pub fn new(all: Vec<Arc<ClusterQueue>>) -> Self {
        Self { all, last_tree: Mutex::default() }
    }

    pub fn tree(&self, cohorts: Vec<Arc<Cohort>>) -> Arc<CohortTree> {
        let mut last = self.last_tree.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current = |kept: &&KeptTree| kept.made_with.iter().map(Arc::as_ptr).eq(cohorts.iter().map(Arc::as_ptr));
        if let Some(kept) = last.as_ref().filter(is_current) {
            return Arc::clone(&kept.tree);
        }
        let queues = self.all.iter().map(|queue| &queue.holder);
        let tree = Arc::new(CohortTree::new(queues, cohorts.iter().map(|cohort| &cohort.0)));
        *last = Some(KeptTree { made_with: cohorts, tree: Arc::clone(&tree) });
        tree
    }
}

/// The cohorts by name, but for those that are their own ancestors.
pub struct CohortTree(HashMap<String, Summed>);

struct Summed {
    parent: Option<String>,
    /// By flavor and resource.
    holdings: HashMap<(String, String), Holding>,
}

/// A cohort whose members are still being added up.
#[derive(Default)]
struct Summing<'a> {
    parent: Option<&'a str>,
    children_left: usize,
    holdings: HashMap<(&'a str, &'a str), Holding>,
}

/// What a queue or a cohort has of one resource of one flavor.
#[derive(Clone, Copy, Default)]
struct Holding {
    /// Its own quota, and what its members lend to it.
    amount: Quantity,
    borrowing_limit: Option<Quantity>,
    lending_limit: Option<Quantity>,
}

impl From<&Quota> for Holding {
    fn from(quota: &Quota) -> Self {
        Self { amount: quota.nominal, borrowing_limit: quota.borrowing_limit, lending_limit: quota.lending_limit }
    }
}

impl Holding {
    fn lent(self) -> Quantity {
        self.lending_limit.map_or(self.amount, |limit| limit.min(self.amount))
    }

    /// What it keeps for itself plus all that its parent can reach, up to its borrowing limit.
    fn with_loans(self, from_above: Option<Quantity>) -> Quantity {
        let Some(from_above) = from_above else { return self.amount };
        let unlimited = self.amount.less(self.lent()) + from_above;
        self.borrowing_limit.map_or(unlimited, |limit| unlimited.min(self.amount + limit))
    }
}

impl<'a> Summing<'a> {
    fn take_loan(&mut self, key: (&'a str, &'a str), from: Holding) {
        let holding = self.holdings.entry(key).or_default();
        holding.amount = holding.amount + from.lent();
    }

    fn finish(self) -> Summed {
        let owned = |((flavor, resource), holding): ((&str, &str), _)| ((flavor.into(), resource.into()), holding);
        Summed { parent: self.parent.map(str::to_owned), holdings: self.holdings.into_iter().map(owned).collect() }
    }
}

impl CohortTree {
    fn new<'a>(queues: impl Iterator<Item = &'a QuotaHolder>, cohorts: impl Iterator<Item = &'a QuotaHolder>) -> Self {
        let key = |quota: &'a Quota| (quota.flavor.as_str(), quota.resource.as_str());
        // A cohort needs no object of its own, so whoever names one makes its entry.
        let mut summing: HashMap<&str, Summing<'_>> = HashMap::new();
        for cohort in cohorts {
            let own = summing.entry(&cohort.name).or_default();
            own.parent = cohort.cohort.as_deref();
            own.holdings = cohort.quotas.iter().map(|quota| (key(quota), quota.into())).collect();
            if let Some(parent) = &cohort.cohort {
                summing.entry(parent).or_default().children_left += 1;
            }
        }
        for queue in queues {
            let Some(name) = &queue.cohort else { continue };
            let cohort = summing.entry(name).or_default();
            queue.quotas.iter().for_each(|quota| cohort.take_loan(key(quota), quota.into()));
        }

        // From the leaves up. The turn of a cohort in a cycle never comes.
        let mut ready: Vec<&str> =
            summing.iter().filter(|(_, cohort)| cohort.children_left == 0).map(|(name, _)| *name).collect();
        let mut summed = HashMap::new();
        while let Some((name, cohort)) = ready.pop().and_then(|name| summing.remove_entry(name)) {
            if let Some(parent) = cohort.parent.and_then(|parent| summing.get_mut(parent)) {
                cohort.holdings.iter().for_each(|(key, holding)| parent.take_loan(*key, *holding));
                parent.children_left -= 1;
                ready.extend(cohort.parent.filter(|_| parent.children_left == 0));
            }
            summed.insert(name.to_owned(), cohort.finish());
        }
        Self(summed)
    }

    /// How far the queue can go with one of its own quotas. `None` if its cohorts form a cycle.
    pub fn reach(&self, queue: &QuotaHolder, own: &Quota) -> Option<Quantity> {
        let key = (own.flavor.clone(), own.resource.clone());
        let mut lineage = vec![Holding::from(own)];
        let mut next = queue.cohort.as_ref();
        while let Some(name) = next {
            let cohort = self.0.get(name)?;
            lineage.push(cohort.holdings.get(&key).copied().unwrap_or_default());
            next = cohort.parent.as_ref();
        }
        lineage.into_iter().rev().fold(None, |from_above, holding| Some(holding.with_loans(from_above)))
    }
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
        let tree = CohortTree::new(queues.iter(), cohorts.iter());
        tree.reach(&queues[0], &queues[0].quotas[0]).map(|most| most.to_string())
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
    fn follows_cohorts_down_to_any_depth() {
        let below = |level: usize| holder(&(level + 1).to_string(), &level.to_string(), ["1", "", ""]);
        let cohorts: Vec<_> = (0..100).map(below).collect();
        assert_eq!(reach(&[holder("a", "0", ["0", "", ""])], &cohorts).unwrap(), "100");
    }

    #[test]
    fn the_tree_is_kept_until_a_cohort_changes() {
        let queues = Queues::new(Vec::new());
        let cohort = |nominal| vec![Arc::new(Cohort(holder("team", "", [nominal, "", ""])))];
        let cohorts = cohort("1");
        assert!(Arc::ptr_eq(&queues.tree(cohorts.clone()), &queues.tree(cohorts)));
        let queue = holder("a", "team", ["0", "", ""]);
        assert_eq!(queues.tree(cohort("2")).reach(&queue, &queue.quotas[0]), Quantity::parse("2"));
    }
}
