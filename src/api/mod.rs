//! What jobgate reads of Kubernetes, JobSet, Kruise and Kueue objects.

mod access_modes;
mod amounts;
pub mod condition;
pub mod crd;
pub mod ephemeral_job;
pub mod ephemeral_job_status;
pub mod helpers;
pub mod inherited;
pub mod intended_kind;
pub mod jobset;
pub mod kinds;
pub mod kueue;
pub mod marker;
mod metadata;
pub mod node;
pub mod node_selector;
mod packed;
pub mod pod;
pub mod pod_spec;
pub mod pod_status;
pub mod providers;
mod quantity;
pub mod refusal;
pub mod requests;
pub mod review;
pub mod revision;
pub mod schema;
mod selector;
pub mod selector_text;
pub mod semantic_eq;
pub mod storage_drivers;
mod stored_terms;
pub mod taints;
#[cfg(test)]
pub mod tests;
mod version;
pub mod window;

pub use access_modes::AccessModes;
pub use amounts::Amounts;
pub use metadata::{Owner, SignedDuration, Timestamp, controller, group_of, timestamp};
pub use packed::{Labels, PackedStrings};
pub use quantity::Quantity;
pub use selector::Selector;
pub use stored_terms::StoredTerms;
pub use version::KubeVersion;
