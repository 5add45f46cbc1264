//! What is known of the cluster.
//!
//! A kind of fact is declared once, in a file of its own. Watches, lists and files all fill a [`Store`] from those
//! declarations, and the chart's rights are generated from them. Rules ask through [`Facts`].

mod declaration;
mod files;
mod question;
#[cfg(test)]
mod rights;
mod store;
mod unread;
mod view;

pub use declaration::{Declaration, Fact, FactId, Feed, Names, Source, Stored};
pub use files::Trust;
pub use question::{Question, Replies, Reply, Right};
pub use store::{Coverage, Store, Table};
pub use unread::Unread;
pub use view::{Answer, Asking, Completeness, Facts};

pub mod admission_check;
pub mod claim;
pub mod cluster_queue;
pub mod cohort_tree;
pub mod config_map;
pub mod ephemeral_job;
pub mod fleet;
pub mod lease;
pub mod limit_range;
pub mod local_queue;
pub mod namespace;
pub mod node;
pub mod node_health;
pub mod node_pool;
pub mod pod;
pub mod priority_class;
pub mod record;
pub mod resource_flavor;
pub mod resource_quota;
pub mod revision;
pub mod runtime_class;
pub mod secret;
pub mod service_account;
pub mod storage_class;
pub mod topology;
pub mod workload_crd;
pub mod workload_priority_class;

pub static ALL: &[Declaration] = &[
    Declaration::of::<admission_check::AdmissionCheck>(),
    Declaration::of::<claim::Claim>(),
    Declaration::of::<claim::ClaimSpec>(),
    Declaration::of::<cluster_queue::ClusterQueue>(),
    Declaration::of::<cluster_queue::Cohort>(),
    Declaration::of::<config_map::ConfigMap>(),
    Declaration::of::<ephemeral_job::EphemeralJob>(),
    Declaration::of::<lease::KruiseLease>(),
    Declaration::of::<limit_range::LimitRange>(),
    Declaration::of::<local_queue::LocalQueue>(),
    Declaration::of::<namespace::Namespace>(),
    Declaration::of::<node::Node>(),
    Declaration::of::<node_health::NodeHealth>(),
    Declaration::of::<node_pool::NodePool>(),
    Declaration::of::<pod::Pod>(),
    Declaration::of::<priority_class::PriorityClass>(),
    Declaration::of::<resource_flavor::ResourceFlavor>(),
    Declaration::of::<resource_quota::ResourceQuota>(),
    Declaration::of::<revision::ControllerRevision>(),
    Declaration::of::<revision::ReplicaSet>(),
    Declaration::of::<revision::StatefulSet>(),
    Declaration::of::<runtime_class::RuntimeClass>(),
    Declaration::of::<secret::Secret>(),
    Declaration::of::<service_account::ServiceAccount>(),
    Declaration::of::<storage_class::StorageClass>(),
    Declaration::of::<topology::Topology>(),
    Declaration::of::<workload_crd::WorkloadCrd>(),
    Declaration::of::<workload_priority_class::WorkloadPriorityClass>(),
];
