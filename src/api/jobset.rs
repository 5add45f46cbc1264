//! Views of a JobSet, with the defaults of its CRD, its webhook and the Job API assumed where absent.

use std::borrow::Cow;

use crate::document::Field;
use crate::text::words::clipped;

pub const GROUP: &str = "jobset.x-k8s.io";
pub const VERSION: &str = "v1alpha2";
pub const KIND: &str = "JobSet";
const CONTROLLER: &str = "jobset.sigs.k8s.io/jobset-controller";

pub mod annotation {
    /// A node label. Each Job gets a domain of it to itself.
    pub const EXCLUSIVE_TOPOLOGY: &str = "alpha.jobset.sigs.k8s.io/exclusive-topology";
    /// Exclusive placement goes by nodes that were labelled for each Job, instead of by affinity.
    pub const BY_NODE_SELECTOR: &str = "alpha.jobset.sigs.k8s.io/node-selector";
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

#[derive(Clone, Copy)]
pub struct JobSet<'a> {
    pub metadata: Field<'a>,
    pub spec: Field<'a>,
    pub status: Field<'a>,
}

impl<'a> JobSet<'a> {
    pub fn new(object: Field<'a>) -> Self {
        Self { metadata: object.get("metadata"), spec: object.get("spec"), status: object.get("status") }
    }

    /// `metadata.name`, or `generateName` if that is what gives the name.
    pub fn name_field(self) -> Field<'a> {
        let name = self.metadata.get("name");
        name.filled().or(self.metadata.get("generateName").filled()).unwrap_or(name)
    }

    /// The name, or one of the length that the API server will generate. It begins many other names, so one that is
    /// far too long is cut.
    pub fn name(self) -> Cow<'a, str> {
        let field = self.name_field();
        match field.key() {
            "generateName" => format!("{:.58}xxxxx", field.text()).into(),
            _ => clipped(field.text(), 300).into(),
        }
    }

    pub fn replicated_jobs(self) -> impl Iterator<Item = ReplicatedJob<'a>> + Clone + use<'a> {
        self.spec.get("replicatedJobs").items().map(ReplicatedJob::new)
    }

    /// The claim templates of every volume claim policy.
    pub fn claim_templates(self) -> impl Iterator<Item = Field<'a>> + Clone + use<'a> {
        self.spec.get("volumeClaimPolicies").each("templates").flat_map(Field::items)
    }

    pub fn claim_name(self, template: Field<'_>) -> String {
        format!("{}-{}", template.get("metadata").get("name").text(), self.name())
    }

    pub fn has_dns_hostnames(self) -> bool {
        self.spec.get("network").get("enableDNSHostnames").bool() != Some(false)
    }

    /// Whether another controller, such as MultiKueue, runs it. Its pods are then not in this cluster.
    pub fn runs_elsewhere(self) -> bool {
        self.spec.get("managedBy").text_or(CONTROLLER) != CONTROLLER
    }

    pub fn is_suspended(self) -> bool {
        self.spec.get("suspend").is_true()
    }

    /// `Completed` or `Failed`, once it is over.
    pub fn outcome(self) -> Option<&'a str> {
        let holding =
            self.status.get("conditions").items().filter(|condition| condition.get("status").text() == "True");
        holding.map(|condition| condition.get("type").text()).find(|kind| matches!(*kind, "Completed" | "Failed"))
    }
}

#[derive(Clone, Copy)]
pub struct ReplicatedJob<'a> {
    pub node: Field<'a>,
    pub name: &'a str,
    pub job_metadata: Field<'a>,
    pub job: Field<'a>,
    pub pod_metadata: Field<'a>,
    pub pod: Field<'a>,
}

impl<'a> ReplicatedJob<'a> {
    pub fn new(node: Field<'a>) -> Self {
        let template = node.get("template");
        let job = template.get("spec");
        let pod_template = job.get("template");
        Self {
            node,
            name: node.get("name").text(),
            job_metadata: template.get("metadata"),
            job,
            pod_metadata: pod_template.get("metadata"),
            pod: pod_template.get("spec"),
        }
    }

    pub fn replicas(self) -> i64 {
        self.node.get("replicas").int().unwrap_or(1)
    }

    pub fn group_name(self) -> &'a str {
        self.node.get("groupName").str().unwrap_or("default")
    }

    pub fn is_indexed(self) -> bool {
        self.job.get("completionMode").str().is_none_or(|mode| mode == "Indexed")
    }

    pub fn parallelism(self) -> i64 {
        self.job.get("parallelism").int().unwrap_or(1)
    }

    /// A Job that sets neither completions nor parallelism gets one of each.
    pub fn completions(self) -> Option<i64> {
        self.job.get("completions").int().or((!self.job.get("parallelism").exists()).then_some(1))
    }

    pub fn restart_policy(self) -> &'a str {
        self.pod.get("restartPolicy").text_or("OnFailure")
    }

    /// How many pods one Job runs at once.
    pub fn pods_per_job(self) -> i64 {
        self.parallelism().min(self.completions().unwrap_or(i64::MAX)).max(0)
    }

    /// How many pods all its Jobs run at once.
    pub fn pod_count(self) -> i64 {
        self.replicas().max(0).saturating_mul(self.pods_per_job())
    }

    /// The longest of its Jobs' names.
    pub fn last_job_name(self, jobset_name: &str) -> String {
        format!("{jobset_name}-{}-{}", self.name, self.replicas().saturating_sub(1))
    }
}

/// How a replicatedJob's Jobs each get a part of the cluster to themselves.
#[derive(Clone, Copy)]
pub enum Exclusive<'a> {
    No,
    /// JobSet's pod webhook adds affinity on the node label that this annotation names.
    ByAffinity(Field<'a>),
    /// The pods select the nodes that are labelled `<namespace>_<job name>`.
    ByNodeSelector,
}

impl<'a> Exclusive<'a> {
    pub fn of(jobset: JobSet<'a>, job: ReplicatedJob<'a>) -> Self {
        let [outer, of_job, of_pod] = [jobset.metadata, job.job_metadata, job.pod_metadata].map(|metadata| {
            let annotations = metadata.get("annotations");
            (
                annotations.get(annotation::EXCLUSIVE_TOPOLOGY).present(),
                annotations.get(annotation::BY_NODE_SELECTOR).exists(),
            )
        });
        // The strategy is copied down only from a level that also names a topology.
        let is_copied = |(topology, by_selector): (Option<Field<'_>>, bool)| topology.is_some() && by_selector;
        let job_is_by_selector = is_copied(outer) || (of_job.1 && outer.0.or(of_job.0).is_some());
        match of_job.0.or(outer.0).or(of_pod.0) {
            Some(_) if job_is_by_selector => Self::ByNodeSelector,
            Some(topology) if !of_pod.1 => Self::ByAffinity(topology),
            _ => Self::No,
        }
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
