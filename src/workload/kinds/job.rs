//! A batch Job: one set of pods.

use serde_json::Value;

use crate::api::condition::Condition;
use crate::api::kinds::{self, Kind};
use crate::api::kueue;
use crate::document::Field;
use crate::workload::children::lone_job;
use crate::workload::job_template::{BUILT_IN_DEFAULTS, JobTemplate};
use crate::workload::model::{PodSet, ReportedCounts, Workload, WorkloadKind};
use crate::workload::networking::{HostNames, SwitchedOff};
use crate::workload::properties::{Label, Lifecycle, Outcome};

pub struct JobKind;

impl WorkloadKind for JobKind {
    fn api(&self) -> Kind {
        kinds::JOB
    }

    fn sets_field<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        workload.spec
    }

    fn pod_sets<'a>(&self, workload: Workload<'a>) -> Vec<PodSet<'a>> {
        vec![JobTemplate::single(workload, workload.sets_field(), workload.queued_spec(), &BUILT_IN_DEFAULTS).set]
    }

    fn lifecycle(&self, workload: Workload<'_>) -> Lifecycle {
        let holds = |condition: &str| Condition::holding(workload.status(), condition).is_some();
        let outcome =
            if holds("Failed") { Some(Outcome::Failed) } else { holds("Complete").then_some(Outcome::Succeeded) };
        Lifecycle { outcome, restarts: 0 }
    }

    fn reported_counts(&self, workload: Workload<'_>) -> Vec<ReportedCounts> {
        let has_any = |key: &'static str| workload.status().get(key).int().unwrap_or(0).clamp(0, 1);
        vec![ReportedCounts { active: has_any("active"), ready: has_any("ready"), succeeded: has_any("succeeded") }]
    }

    /// Its pods may take turns, unless Kueue admits them as one.
    fn is_gang(&self, workload: Workload<'_>) -> bool {
        !workload.queue_label().is_empty()
    }

    fn usual_controller(&self) -> &'static str {
        "kubernetes.io/job-controller"
    }

    /// The API server gives a Job that has no labels those of its pod template.
    fn queued_labels<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        let own = workload.queued_metadata().get("labels");
        own.filled().unwrap_or(workload.queued_spec().get("template").get("metadata").get("labels"))
    }

    fn fewest_admitted(&self, set: PodSet<'_>) -> i64 {
        let all = set.pod_count();
        let annotation = set.workload.queued_metadata().get("annotations").get(kueue::MIN_PARALLELISM);
        annotation.text().parse().ok().filter(|least| (1..all).contains(least)).unwrap_or(all)
    }

    fn added_label<'a>(&self, set: PodSet<'a>, key: &str) -> Option<Label<'a>> {
        JobTemplate::for_set(set)?.added_label(key)
    }

    fn host_names<'a>(&self, set: PodSet<'a>) -> Option<HostNames<'a>> {
        let (job, subdomain) = (JobTemplate::for_set(set)?, set.pod.get("subdomain").filled());
        Some(HostNames {
            infix: String::new(),
            indexes: vec![job.index_count()],
            subdomain: subdomain.map(|name| name.text().to_owned()),
            switched_off: job.unindexed().or(subdomain.is_none().then_some(SwitchedOff::NoSubdomain)),
        })
    }

    fn first_job(&self, set: PodSet<'_>, namespace: &str) -> Option<Value> {
        let owners = set.workload.metadata.get("ownerReferences").to_json();
        Some(lone_job(JobTemplate::for_set(set)?, namespace, owners))
    }
}
