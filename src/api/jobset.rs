//! JobSet's names and its CRD's defaults.

use crate::document::Field;

pub const GROUP: &str = "jobset.x-k8s.io";
pub const VERSION: &str = "v1alpha2";
pub const KIND: &str = "JobSet";

pub mod annotation {
    /// A node label. Each Job gets a domain of it to itself.
    pub const EXCLUSIVE_TOPOLOGY: &str = "alpha.jobset.sigs.k8s.io/exclusive-topology";
    /// Exclusive placement goes by nodes that were labelled for each Job, instead of by affinity.
    pub const BY_NODE_SELECTOR: &str = "alpha.jobset.sigs.k8s.io/node-selector";
}

/// The marks of a node that an admin has set aside for one Job.
pub mod dedicated_node {
    pub const LABEL: &str = "alpha.jobset.sigs.k8s.io/namespaced-job";
    pub const TAINT: &str = "alpha.jobset.sigs.k8s.io/no-schedule";
}

/// The labels that JobSet's controller puts on Jobs and pods.
pub mod label {
    pub const PREFIX: &str = "jobset.sigs.k8s.io/";
    pub const NAME: &str = "jobset.sigs.k8s.io/jobset-name";
    pub const UID: &str = "jobset.sigs.k8s.io/jobset-uid";
    pub const REPLICATED_JOB: &str = "jobset.sigs.k8s.io/replicatedjob-name";
    pub const GROUP_NAME: &str = "jobset.sigs.k8s.io/group-name";
    pub const JOB_INDEX: &str = "jobset.sigs.k8s.io/job-index";
    pub const JOB_GLOBAL_INDEX: &str = "jobset.sigs.k8s.io/job-global-index";
    pub const GLOBAL_REPLICAS: &str = "jobset.sigs.k8s.io/global-replicas";
    pub const RESTART_ATTEMPT: &str = "jobset.sigs.k8s.io/restart-attempt";
    pub const COORDINATOR: &str = "jobset.sigs.k8s.io/coordinator";

    /// The labels that the Job API adds.
    pub const OF_JOB: [&str; 4] =
        ["controller-uid", "batch.kubernetes.io/controller-uid", "job-name", "batch.kubernetes.io/job-name"];

    /// Whether the controller always writes this key, over whatever the template says.
    pub fn is_generated(key: &str) -> bool {
        [NAME, UID, REPLICATED_JOB, GROUP_NAME, JOB_INDEX, JOB_GLOBAL_INDEX, GLOBAL_REPLICAS, RESTART_ATTEMPT]
            .contains(&key)
            || matches!(
                key.strip_prefix(PREFIX),
                Some("replicatedjob-replicas" | "job-key" | "group-replicas" | "job-group-index")
            )
    }
}

/// Whether a field holds the value that JobSet's CRD gives it when it is absent.
pub fn is_schema_default(field: Field<'_>) -> bool {
    match field.key() {
        "replicas" => field.int() == Some(1),
        "groupName" => field.text() == "default",
        "restartStrategy" => field.text() == "Recreate",
        "whenDeleted" => field.text() == "Delete",
        "protocol" => field.text() == "TCP",
        _ => false,
    }
}

pub fn default_rule_name(index: usize) -> String {
    format!("failurePolicyRule{index}")
}

pub fn group_name(replicated_job: Field<'_>) -> &str {
    replicated_job.get("groupName").str().unwrap_or("default")
}
