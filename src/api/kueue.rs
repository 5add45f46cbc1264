//! Kueue's names.

use super::group_of;
use super::kinds::Kind;
use crate::document::Field;

pub const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";
/// A Job with this annotation may be admitted with as few pods as it says.
pub const MIN_PARALLELISM: &str = "kueue.x-k8s.io/job-min-parallelism";
/// Kueue puts a job that names no queue into the LocalQueue of this name.
pub const DEFAULT_QUEUE: &str = "default";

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
            | ("ray.io", "RayJob")
            | ("kubeflow.org", "MPIJob")
    )
}
