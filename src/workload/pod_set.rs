//! Some Jobs that are made from one template, and their pods.

use super::requests::{self, Resources};
use super::{Workload, WorkloadKind};
use crate::document::Field;

#[derive(Clone, Copy)]
pub struct PodSet<'a> {
    pub workload: Workload<'a>,
    /// The replicatedJob, a CronJob's template, or a Job's spec.
    pub origin: Field<'a>,
    pub name: &'a str,
    pub job_metadata: Field<'a>,
    /// The Job's spec.
    pub job: Field<'a>,
    pub pod_metadata: Field<'a>,
    /// The pod's spec.
    pub pod: Field<'a>,
}

impl<'a> PodSet<'a> {
    pub fn new(workload: Workload<'a>, origin: Field<'a>) -> Self {
        let (name, job_metadata, job) = match workload.kind {
            WorkloadKind::JobSet => {
                let template = origin.get("template");
                (origin.get("name").text(), template.get("metadata"), template.get("spec"))
            }
            // Kueue's name for a Job's only pod set.
            WorkloadKind::Job | WorkloadKind::CronJob => {
                let (metadata, spec) = workload.queued_object();
                ("main", metadata, spec)
            }
        };
        let template = job.get("template");
        Self {
            workload,
            origin,
            name,
            job_metadata,
            job,
            pod_metadata: template.get("metadata"),
            pod: template.get("spec"),
        }
    }

    pub fn is_of_a_jobset(self) -> bool {
        self.workload.kind == WorkloadKind::JobSet
    }

    /// Whether the API server's validation sees this list. JobSet's controller drops an empty one.
    pub fn sends(self, list: Field<'_>) -> bool {
        list.exists() && !(list.is_empty() && self.is_of_a_jobset())
    }

    /// How many Jobs there are.
    pub fn replicas(self) -> i64 {
        if self.is_of_a_jobset() { self.origin.get("replicas").int().unwrap_or(1) } else { 1 }
    }

    pub fn group_name(self) -> &'a str {
        self.origin.get("groupName").str().unwrap_or("default")
    }

    /// JobSet makes Jobs Indexed by default, and the Job API does not.
    pub fn is_indexed(self) -> bool {
        self.job.get("completionMode").str().map_or(self.is_of_a_jobset(), |mode| mode == "Indexed")
    }

    pub fn parallelism(self) -> i64 {
        self.job.get("parallelism").int().unwrap_or(1)
    }

    /// A Job that sets neither completions nor parallelism gets one of each.
    pub fn completions(self) -> Option<i64> {
        self.job.get("completions").int().or((!self.job.get("parallelism").exists()).then_some(1))
    }

    pub fn restart_policy(self) -> &'a str {
        self.pod.get("restartPolicy").text_or(if self.is_of_a_jobset() { "OnFailure" } else { "Always" })
    }

    /// How many pods one Job runs at once.
    pub fn pods_per_job(self) -> i64 {
        self.parallelism().min(self.completions().unwrap_or(i64::MAX)).max(0)
    }

    /// How many pods all its Jobs run at once.
    pub fn pod_count(self) -> i64 {
        self.replicas().max(0).saturating_mul(self.pods_per_job())
    }

    /// What the scheduler and Kueue charge for one pod, going by the manifest alone.
    pub fn requests(self) -> Resources<'a> {
        requests::effective(self.pod)
    }

    /// Whether its pod's spec and annotations are the other's, to the letter.
    pub fn has_the_pod_of(self, other: Self) -> bool {
        self.pod.is_identical_to(other.pod)
            && self.pod_metadata.get("annotations").is_identical_to(other.pod_metadata.get("annotations"))
    }

    /// Whether its pods are the other's in all but the values of their labels.
    pub fn has_pods_like(self, other: Self) -> bool {
        let label_keys = |set: Self| set.pod_metadata.get("labels").fields().map(Field::key);
        self.has_the_pod_of(other)
            && label_keys(self).eq(label_keys(other))
            && self.is_indexed() == other.is_indexed()
            && self.job.get("manualSelector").is_true() == other.job.get("manualSelector").is_true()
    }

    /// The longest of its Jobs' names.
    pub fn last_job_name(self) -> String {
        let name = self.workload.name();
        match self.workload.kind {
            WorkloadKind::JobSet => format!("{name}-{}-{}", self.name, self.replicas().saturating_sub(1)),
            WorkloadKind::Job => name.into_owned(),
            // The scheduled time, in minutes since 1970.
            WorkloadKind::CronJob => format!("{name}-00000000"),
        }
    }
}
