//! What jobgate reads of Kubernetes, JobSet, Kruise and Kueue objects.

pub mod crd;
pub mod ephemeral_job;
pub mod job_status;
pub mod jobset;
pub mod kueue;
pub mod marker;
pub mod node;
mod packed;
pub mod pod;
pub mod pod_spec;
mod quantity;
pub mod review;
pub mod schema;
mod selector;
mod version;

pub use k8s_openapi::jiff::{SignedDuration, Timestamp};
pub use packed::{Labels, Packed};
pub use quantity::Quantity;
pub use selector::Selector;
pub use version::KubeVersion;

use crate::field::Node;

pub fn timestamp(field: Node<'_>) -> Option<Timestamp> {
    field.str()?.parse().ok()
}

/// The reference to the owner that controls an object, given its metadata.
pub fn controller(metadata: Node<'_>) -> Option<Node<'_>> {
    metadata.get("ownerReferences").items().find(|owner| owner.get("controller").is_true())
}
