//! Kueue's names.

use std::collections::BTreeSet;

use super::kinds::Kind;
use super::{Quantity, group_of, requests};
use crate::document::Field;

pub const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";
/// A Job with this annotation may be admitted with as few pods as it says.
pub const MIN_PARALLELISM: &str = "kueue.x-k8s.io/job-min-parallelism";
/// Kueue puts a job that names no queue into the LocalQueue of this name.
pub const DEFAULT_QUEUE: &str = "default";

/// Kueue holds a pod that it queues behind this scheduling gate, where it would suspend a job.
pub const ADMISSION_GATE: &str = "kueue.x-k8s.io/admission";

pub const WORKLOAD: Kind = namespaced("Workload", "workloads");

pub const fn namespaced(name: &'static str, plural: &'static str) -> Kind {
    Kind::namespaced("kueue.x-k8s.io", "v1beta2", name, plural).also_in(&["v1beta1"])
}

pub const fn cluster_wide(name: &'static str, plural: &'static str) -> Kind {
    Kind::cluster_wide("kueue.x-k8s.io", "v1beta2", name, plural).also_in(&["v1beta1"])
}

/// Takes the spec of a LocalQueue or a ClusterQueue.
pub fn is_stopped(spec: Field<'_>) -> bool {
    matches!(spec.get("stopPolicy").text(), "Hold" | "HoldAndDrain")
}

/// Takes an owner reference.
pub fn queues_such_an_owner(owner: Field<'_>) -> bool {
    matches!(
        (group_of(owner.get("apiVersion").text()), owner.get("kind").text()),
        ("trainer.kubeflow.org", "TrainJob")
            | ("workload.codeflare.dev", "AppWrapper")
            | ("jobset.x-k8s.io", "JobSet")
            | ("ray.io", "RayJob" | "RayService")
            | ("kubeflow.org", "MPIJob")
    )
}

/// The resources that a Workload's pods request, and that Kueue has not counted. Empty until it has counted.
pub fn uncharged_resources(workload: Field<'_>) -> BTreeSet<String> {
    let status = workload.get("status");
    let admitted = status.get("admission").get("podSetAssignments").each("resourceUsage");
    let counted: Vec<Field<'_>> = admitted.chain(status.get("resourceRequests").each("resources")).collect();
    if counted.is_empty() {
        return BTreeSet::new();
    }
    let charged: BTreeSet<&str> = counted.into_iter().flat_map(Field::fields).map(Field::key).collect();
    let sets = workload.get("spec").get("podSets").items().filter(|set| set.get("count").int() != Some(0));
    let requested = sets.flat_map(|set| requests::effective(set.get("template").get("spec")));
    let uncharged = requested.filter(|(resource, amount)| *amount > Quantity::ZERO && !charged.contains(resource));
    uncharged.map(|(resource, _)| resource.to_owned()).collect()
}
