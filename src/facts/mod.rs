//! What is known of the cluster.
//!
//! A kind of fact is declared once, in a file of its own. Watches, lists and files all fill a [`Store`] from those
//! declarations, and the chart's rights are generated from them. Rules ask through [`Facts`].

mod catalogue;
mod declaration;
mod files;
mod question;
#[cfg(test)]
pub mod rights;
mod store;
mod subscription;
#[cfg(test)]
mod tests;
mod unread;
mod view;

pub use catalogue::{ALL, FactId};
pub use declaration::{Declaration, Fact, Feed, Names, Reader, Source, Stored};
pub use files::{Trust, facts_from};
pub use question::{Question, Replies, Reply, Right};
pub use store::{Coverage, Store, Table, TableId};
pub use subscription::{Change, Subscription};
pub use unread::Unread;
pub use view::{Answer, Completeness, Facts, LookUpMode};

pub mod admission_check;
pub mod batch_job;
pub mod claim;
pub mod claim_status;
pub mod cluster_queue;
pub mod cohort_tree;
pub mod config_map;
pub mod device_claim;
pub mod device_class;
pub mod device_slice;
pub mod ephemeral_job;
pub mod event;
pub mod expected_objects;
pub mod fleet;
pub mod job_pod;
pub mod kueue_workload;
pub mod lease;
pub mod limit_range;
pub mod local_queue;
pub mod namespace;
pub mod network_policy;
pub mod node;
pub mod node_counts;
pub mod node_health;
pub mod node_pool;
pub mod node_readiness;
pub mod owner_link;
pub mod pod;
pub mod priority_class;
pub mod quota_usage;
pub mod resource_flavor;
pub mod resource_quota;
pub mod revision;
pub mod runtime_class;
pub mod secret;
pub mod service_account;
pub mod snapshot_record;
pub mod storage_class;
pub mod stored_job;
pub mod topology;
pub mod training_runtime;
pub mod volume;
pub mod workload_crd;
pub mod workload_priority_class;
