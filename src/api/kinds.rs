//! Kinds of object, and where the API serves them.

use super::{ephemeral_job, jobset};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub group: &'static str,
    pub version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    pub short_name: Option<&'static str>,
    pub is_namespaced: bool,
    older_versions: &'static [&'static str],
}

pub const POD: Kind = Kind::namespaced("", "v1", "Pod", "pods").or_short("po");
pub const NODE: Kind = Kind::cluster_wide("", "v1", "Node", "nodes");
pub const SECRET: Kind = Kind::namespaced("", "v1", "Secret", "secrets");
pub const REPLICA_SET: Kind = Kind::namespaced("apps", "v1", "ReplicaSet", "replicasets");
pub const STATEFUL_SET: Kind = Kind::namespaced("apps", "v1", "StatefulSet", "statefulsets").or_short("sts");
pub const DEPLOYMENT: Kind = Kind::namespaced("apps", "v1", "Deployment", "deployments").or_short("deploy");
pub const CONTROLLER_REVISION: Kind = Kind::namespaced("apps", "v1", "ControllerRevision", "controllerrevisions");
pub const EVENT: Kind = Kind::namespaced("events.k8s.io", "v1", "Event", "events");
/// The same Events, by the API that roles such as `view` grant.
pub const CORE_EVENT: Kind = Kind::namespaced("", "v1", "Event", "events");
pub const JOB: Kind = Kind::namespaced("batch", "v1", "Job", "jobs");
pub const CRON_JOB: Kind = Kind::namespaced("batch", "v1", "CronJob", "cronjobs");
pub const MUTATING_WEBHOOKS: Kind = Kind::cluster_wide(
    "admissionregistration.k8s.io",
    "v1",
    "MutatingWebhookConfiguration",
    "mutatingwebhookconfigurations",
);
pub const VALIDATING_WEBHOOKS: Kind = Kind::cluster_wide(
    "admissionregistration.k8s.io",
    "v1",
    "ValidatingWebhookConfiguration",
    "validatingwebhookconfigurations",
);
pub const JOBSET: Kind = Kind::namespaced(jobset::GROUP, jobset::VERSION, jobset::KIND, "jobsets");
pub const TRAIN_JOB: Kind = Kind::namespaced("trainer.kubeflow.org", "v1alpha1", "TrainJob", "trainjobs");
pub const TRAINING_RUNTIME: Kind =
    Kind::namespaced(TRAIN_JOB.group, TRAIN_JOB.version, "TrainingRuntime", "trainingruntimes");
pub const CLUSTER_TRAINING_RUNTIME: Kind =
    Kind::cluster_wide(TRAIN_JOB.group, TRAIN_JOB.version, "ClusterTrainingRuntime", "clustertrainingruntimes");
pub const EPHEMERAL_JOB: Kind =
    Kind::namespaced(ephemeral_job::GROUP, ephemeral_job::VERSION, ephemeral_job::KIND, "ephemeraljobs")
        .or_short("ejob");

impl Kind {
    pub const fn namespaced(
        group: &'static str,
        version: &'static str,
        name: &'static str,
        plural: &'static str,
    ) -> Self {
        Self { group, version, name, plural, short_name: None, is_namespaced: true, older_versions: &[] }
    }

    pub const fn cluster_wide(
        group: &'static str,
        version: &'static str,
        name: &'static str,
        plural: &'static str,
    ) -> Self {
        Self { is_namespaced: false, ..Self::namespaced(group, version, name, plural) }
    }

    /// The versions to try, in this order, where the cluster does not serve the first.
    pub const fn also_in(self, older_versions: &'static [&'static str]) -> Self {
        Self { older_versions, ..self }
    }

    pub const fn or_short(self, short_name: &'static str) -> Self {
        Self { short_name: Some(short_name), ..self }
    }

    pub fn in_each_version(self) -> impl Iterator<Item = Self> {
        [self].into_iter().chain(self.older_versions.iter().map(move |version| Self { version, ..self }))
    }

    pub fn api_version(self) -> String {
        if self.group.is_empty() { self.version.to_owned() } else { format!("{}/{}", self.group, self.version) }
    }
}
