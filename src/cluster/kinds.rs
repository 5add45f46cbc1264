//! The kinds of object that jobgate reads, and where the API serves them.

use kube::core::{ApiResource, DynamicObject, Resource};

use crate::api::{ephemeral_job, jobset, kueue};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub group: &'static str,
    pub version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
}

const fn kind(group: &'static str, version: &'static str, name: &'static str, plural: &'static str) -> Kind {
    Kind { group, version, name, plural }
}

pub const POD: Kind = kind("", "v1", "Pod", "pods");
pub const NODE: Kind = kind("", "v1", "Node", "nodes");
pub const SECRET: Kind = kind("", "v1", "Secret", "secrets");
pub const SERVICE_ACCOUNT: Kind = kind("", "v1", "ServiceAccount", "serviceaccounts");
pub const CLAIM: Kind = kind("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims");
pub const REPLICA_SET: Kind = kind("apps", "v1", "ReplicaSet", "replicasets");
pub const STATEFUL_SET: Kind = kind("apps", "v1", "StatefulSet", "statefulsets");
pub const CONTROLLER_REVISION: Kind = kind("apps", "v1", "ControllerRevision", "controllerrevisions");
pub const PRIORITY_CLASS: Kind = kind("scheduling.k8s.io", "v1", "PriorityClass", "priorityclasses");
pub const RUNTIME_CLASS: Kind = kind("node.k8s.io", "v1", "RuntimeClass", "runtimeclasses");
pub const EVENT: Kind = kind("events.k8s.io", "v1", "Event", "events");
pub const CRD: Kind = kind("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions");
pub const MUTATING_WEBHOOKS: Kind =
    kind("admissionregistration.k8s.io", "v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations");
pub const VALIDATING_WEBHOOKS: Kind =
    kind("admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations");
pub const JOBSET: Kind = kind(jobset::GROUP, jobset::VERSION, jobset::KIND, "jobsets");
pub const EPHEMERAL_JOB: Kind =
    kind(ephemeral_job::GROUP, ephemeral_job::VERSION, ephemeral_job::KIND, "ephemeraljobs");
pub const LOCAL_QUEUE: Kind = kind(kueue::GROUP, kueue::VERSION, "LocalQueue", "localqueues");
pub const CLUSTER_QUEUE: Kind = kind(kueue::GROUP, kueue::VERSION, "ClusterQueue", "clusterqueues");
pub const COHORT: Kind = kind(kueue::GROUP, kueue::VERSION, "Cohort", "cohorts");

impl Kind {
    /// The kind in each version that jobgate can read, the newest first.
    pub fn in_each_version(self) -> impl Iterator<Item = Self> {
        let older: &[&str] = match self {
            COHORT => &["v1beta1", "v1alpha1"],
            LOCAL_QUEUE | CLUSTER_QUEUE => &["v1beta1"],
            _ => &[],
        };
        [self].into_iter().chain(older.iter().map(move |version| Self { version, ..self }))
    }

    pub fn api_version(self) -> String {
        if self.group.is_empty() { self.version.to_owned() } else { format!("{}/{}", self.group, self.version) }
    }

    pub fn resource(self) -> ApiResource {
        ApiResource {
            group: self.group.to_owned(),
            version: self.version.to_owned(),
            api_version: self.api_version(),
            kind: self.name.to_owned(),
            plural: self.plural.to_owned(),
        }
    }

    /// Builds requests for this kind, in one namespace or across the cluster.
    pub fn requests(self, namespace: Option<&str>) -> kube::core::Request {
        kube::core::Request::new(DynamicObject::url_path(&self.resource(), namespace))
    }
}
