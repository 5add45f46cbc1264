//! Every kind of fact. To add one, write its file and list it in [`ALL`].

use std::any::TypeId;

use super::declaration::{Declaration, Fact};

pub static ALL: &[Declaration] = &[
    Declaration::new::<super::admission_check::AdmissionCheck>(),
    Declaration::new::<super::batch_job::BatchJob>(),
    Declaration::new::<super::claim::Claim>(),
    Declaration::new::<super::claim::ClaimSpec>(),
    Declaration::new::<super::claim_status::ClaimStatus>(),
    Declaration::new::<super::cluster_queue::ClusterQueue>(),
    Declaration::new::<super::cluster_queue::Cohort>(),
    Declaration::new::<super::config_map::ConfigMap>(),
    Declaration::new::<super::device_claim::DeviceClaim>(),
    Declaration::new::<super::device_claim::DeviceClaimTemplate>(),
    Declaration::new::<super::device_class::DeviceClass>(),
    Declaration::new::<super::device_slice::DeviceSlice>(),
    Declaration::new::<super::ephemeral_job::EphemeralJob>(),
    Declaration::new::<super::event::Event>(),
    Declaration::new::<super::job_pod::JobPod>(),
    Declaration::new::<super::kueue_workload::KueueWorkload>(),
    Declaration::new::<super::lease::KruiseLease>(),
    Declaration::new::<super::limit_range::LimitRange>(),
    Declaration::new::<super::local_queue::LocalQueue>(),
    Declaration::new::<super::namespace::Namespace>(),
    Declaration::new::<super::network_policy::NetworkPolicy>(),
    Declaration::new::<super::node::Node>(),
    Declaration::new::<super::node_health::NodeHealth>(),
    Declaration::new::<super::node_pool::NodePool>(),
    Declaration::new::<super::node_readiness::NodeReadiness>(),
    Declaration::new::<super::pod::Pod>(),
    Declaration::new::<super::priority_class::PriorityClass>(),
    Declaration::new::<super::quota_usage::QuotaUsage>(),
    Declaration::new::<super::resource_flavor::ResourceFlavor>(),
    Declaration::new::<super::resource_quota::ResourceQuota>(),
    Declaration::new::<super::revision::ControllerRevision>(),
    Declaration::new::<super::revision::ReplicaSet>(),
    Declaration::new::<super::revision::StatefulSet>(),
    Declaration::new::<super::runtime_class::RuntimeClass>(),
    Declaration::new::<super::secret::Secret>(),
    Declaration::new::<super::service_account::ServiceAccount>(),
    Declaration::new::<super::storage_class::StorageClass>(),
    Declaration::new::<super::topology::Topology>(),
    Declaration::new::<super::training_runtime::ClusterTrainingRuntime>(),
    Declaration::new::<super::training_runtime::TrainingRuntime>(),
    Declaration::new::<super::volume::CsiDriver>(),
    Declaration::new::<super::volume::Volume>(),
    Declaration::new::<super::workload_crd::WorkloadCrd>(),
    Declaration::new::<super::workload_priority_class::WorkloadPriorityClass>(),
];

/// A position in [`ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FactId(pub(super) usize);

impl FactId {
    pub fn all() -> impl Iterator<Item = (Self, &'static Declaration)> {
        ALL.iter().enumerate().map(|(position, declaration)| (Self(position), declaration))
    }

    /// A type that was left out of [`ALL`] gets an id that no store has, and so is always unknown.
    pub fn for_type<T: Fact>() -> Self {
        let position = ALL.iter().position(|declaration| declaration.type_id == TypeId::of::<T>());
        debug_assert!(position.is_some(), "{} is missing from facts::ALL", T::SOURCE.kind.name);
        Self(position.unwrap_or(ALL.len()))
    }

    pub fn declaration(self) -> Option<&'static Declaration> {
        ALL.get(self.0)
    }
}
