//! What Kueue charges for a pod set.

use crate::api::Quantity;
use crate::api::requests::Resources;
use crate::facts::cluster_queue::ClusterQueue;
use crate::workload::{DefaultedPod, PodSet};

/// What the pods of one set need at the least. Kueue admits them together, and on one flavor of each resource.
pub(super) struct Needs<'a> {
    pub set: PodSet<'a>,
    pub totals: Resources<'a>,
}

impl<'a> Needs<'a> {
    pub fn from_pod(pod: &DefaultedPod<'a>, queue: &ClusterQueue) -> Self {
        let mut totals = pod.queued_requests();
        // A queue that has quota for `pods` charges one for each.
        if queue.holder.quotas.iter().any(|quota| quota.resource == "pods") {
            totals.insert("pods", Quantity::ONE);
        }
        for amount in totals.values_mut() {
            *amount = amount.times(pod.set.fewest_admitted());
        }
        totals.retain(|_, amount| *amount > Quantity::ZERO);
        Self { set: pod.set, totals }
    }
}
