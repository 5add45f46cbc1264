//! The most of a resource that a ClusterQueue could ever get: everyone else idle, and every loan granted.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use crate::api::Quantity;
use crate::facts::cluster_queue::{ClusterQueue, Cohort, Quota, QuotaHolder};
use crate::facts::cohort_tree::{CohortTree, Queues};
use crate::facts::{Completeness, Facts};

/// How far one queue's quotas can stretch.
pub(super) struct QuotaReach<'a> {
    queue: &'a QuotaHolder,
    facts: &'a Facts<'a>,
    /// Asked for only by a job that has to borrow. `None` while the queues or the cohorts are unknown.
    tree: OnceCell<Option<Arc<CohortTree>>>,
    has_met_a_cycle: Cell<bool>,
}

impl<'a> QuotaReach<'a> {
    pub fn new(queue: &'a ClusterQueue, facts: &'a Facts<'a>) -> Self {
        Self { queue: &queue.holder, facts, tree: OnceCell::new(), has_met_a_cycle: Cell::new(false) }
    }

    pub fn queue_name(&self) -> &'a str {
        &self.queue.name
    }

    /// One for each flavor that has the resource.
    pub fn quotas_for(&self, resource: &str) -> impl Iterator<Item = &'a Quota> {
        self.queue.quotas.iter().filter(move |quota| quota.resource == resource)
    }

    /// Where the cohorts are unknown, only the borrowing limit bounds it.
    pub fn most(&self, quota: &Quota) -> Quantity {
        if self.queue.cohort.is_none() {
            return quota.nominal;
        }
        let limit = quota.borrowing_limit.map_or(Quantity::UNLIMITED, |limit| quota.nominal + limit);
        let Some(tree) = self.tree.get_or_init(|| self.cohort_tree()) else { return limit };
        let reach = tree.reach(self.queue, quota);
        self.has_met_a_cycle.set(reach.is_none());
        reach.unwrap_or(limit)
    }

    /// Unlike [`Self::most`], this counts no loan that is unknown.
    pub fn is_known_to_have(&self, quota: &Quota, amount: Quantity) -> bool {
        self.most(quota) >= amount && self.tree.get().is_some_and(Option::is_some) && !self.has_met_a_cycle()
    }

    /// Whether a reach was asked for that could not be worked out.
    pub fn has_met_a_cycle(&self) -> bool {
        self.has_met_a_cycle.get()
    }

    fn cohort_tree(&self) -> Option<Arc<CohortTree>> {
        let queues = self.facts.summary::<ClusterQueue, Queues>(Queues::new)?;
        let are_known = self.facts.completeness::<Cohort>("") != Completeness::Unknown;
        are_known.then(|| queues.tree(self.facts.last_seen("")))
    }

    /// The reach of a flavor's quota for a resource, if it has one and that is below `amount`.
    pub fn short_of(&self, flavor: &str, resource: &str, amount: Quantity) -> Option<Quantity> {
        let quota =
            self.quotas_for(resource).find(|quota| quota.flavor == flavor).filter(|quota| quota.nominal < amount)?;
        Some(self.most(quota)).filter(|reach| *reach < amount)
    }

    /// Why the queue may reach further than was worked out.
    pub fn caveat(&self) -> &'static str {
        let is_presumed =
            self.queue.cohort.is_some() && self.facts.completeness::<Cohort>("") == Completeness::Presumed;
        if is_presumed { "unless a Cohort that is not in the facts adds quota" } else { "" }
    }
}
