//! What jobgate reads of Kubernetes, JobSet, Kruise and Kueue objects.

mod amounts;
pub mod crd;
pub mod ephemeral_job;
pub mod inherited;
pub mod job_status;
pub mod jobset;
pub mod kinds;
pub mod kueue;
pub mod marker;
pub mod meaning;
pub mod node;
pub mod node_selector;
mod packed;
pub mod pod;
pub mod pod_spec;
mod quantity;
pub mod redaction;
pub mod refusal;
pub mod review;
pub mod revision;
pub mod schema;
mod selector;
pub mod selector_text;
pub mod taints;
mod version;

pub use amounts::Amounts;
pub use k8s_openapi::jiff::{SignedDuration, Timestamp};
pub use packed::{Labels, Packed};
pub use quantity::Quantity;
pub use selector::Selector;
pub use version::KubeVersion;

use crate::document::Field;

pub fn timestamp(field: Field<'_>) -> Option<Timestamp> {
    field.str()?.parse().ok()
}

/// The reference to the owner that controls an object, given its metadata.
pub fn controller(metadata: Field<'_>) -> Option<Field<'_>> {
    metadata.get("ownerReferences").items().find(|owner| owner.get("controller").is_true())
}

/// The group of an `apiVersion`, which is empty for the core API.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}
