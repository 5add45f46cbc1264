//! A set of pods that batch Jobs run.

use super::model::{PodSet, Workload};
use super::networking::SwitchedOff;
use super::properties::{Count, Label};
use crate::api::jobset::label;
use crate::document::Field;

pub const COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";

/// What a Job gets for the fields that its template leaves out.
pub struct JobDefaults {
    pub is_indexed: bool,
    pub restart_policy: &'static str,
}

/// Those of the Job API itself.
pub const BUILT_IN_DEFAULTS: JobDefaults = JobDefaults { is_indexed: false, restart_policy: "Always" };

#[derive(Clone, Copy)]
pub struct JobTemplate<'a> {
    pub set: PodSet<'a>,
    pub spec: Field<'a>,
}

impl<'a> JobTemplate<'a> {
    /// `None` if the set's pods are created without Jobs.
    pub fn for_set(set: PodSet<'a>) -> Option<Self> {
        Some(Self { set, spec: set.job_spec? })
    }

    /// A set of one Job, under Kueue's name for a Job's only pod set.
    pub(super) fn single(workload: Workload<'a>, origin: Field<'a>, spec: Field<'a>, defaults: &JobDefaults) -> Self {
        let template = spec.get("template");
        let pod = template.get("spec");
        let at_once = parallelism(spec).min(completions(spec).unwrap_or(i64::MAX)).max(0);
        let set = PodSet {
            workload,
            origin,
            name: "main",
            replicas: Count { value: 1, field: origin.absent("replicas") },
            replica_size: Count { value: at_once, field: spec.get("parallelism") },
            job_spec: Some(spec),
            is_indexed: spec.get("completionMode").str().map_or(defaults.is_indexed, |mode| mode == "Indexed"),
            restart_policy: pod.get("restartPolicy").text_or(defaults.restart_policy),
            pod_metadata: template.get("metadata"),
            pod,
        };
        Self { set, spec }
    }

    pub fn metadata(self) -> Field<'a> {
        self.spec.parent().get("metadata")
    }

    pub fn parallelism(self) -> i64 {
        parallelism(self.spec)
    }

    pub fn completions(self) -> Option<i64> {
        completions(self.spec)
    }

    pub(super) fn index_count(self) -> i64 {
        self.completions().unwrap_or(self.parallelism())
    }

    pub(super) fn unindexed(self) -> Option<SwitchedOff<'a>> {
        (!self.set.is_indexed).then(|| SwitchedOff::NotIndexed(self.spec.get("completionMode")))
    }

    /// A label that the Job API or the Job controller puts on the pods.
    pub(super) fn added_label(self, key: &str) -> Option<Label<'a>> {
        if label::OF_JOB.contains(&key) && !self.spec.get("manualSelector").is_true() {
            return Some(Label::OfEachJob);
        }
        (key == COMPLETION_INDEX && self.set.is_indexed).then_some(Label::OfEachPod)
    }
}

fn parallelism(spec: Field<'_>) -> i64 {
    spec.get("parallelism").int().unwrap_or(1)
}

/// A Job that sets neither completions nor parallelism gets one of each.
fn completions(spec: Field<'_>) -> Option<i64> {
    spec.get("completions").int().or((!spec.get("parallelism").exists()).then_some(1))
}
