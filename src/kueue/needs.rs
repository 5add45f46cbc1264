//! What Kueue charges for a pod set.

use crate::api::Quantity;
use crate::api::requests::Resources;
use crate::document::Field;
use crate::facts::cluster_queue::ClusterQueue;
use crate::workload::{DefaultedPod, PodSet};

/// What the pods of one set need at the least. Kueue admits them together, and on one flavor of each resource.
pub(super) struct Needs<'a> {
    pub set: PodSet<'a>,
    /// The entries of its node selector that Kueue added when it admitted the job.
    pub added_labels: Vec<Field<'a>>,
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
            *amount = amount.times(pod.set.workload.kind.queued_count(pod.set));
        }
        totals.retain(|_, amount| *amount > Quantity::ZERO);
        let added_labels =
            pod.set.pod.get("nodeSelector").fields().filter(|entry| pod.was_added_by_kueue(entry.key())).collect();
        Self { set: pod.set, added_labels, totals }
    }
}
