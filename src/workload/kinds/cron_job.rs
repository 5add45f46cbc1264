//! A CronJob, taken as the next Job that it will create.

use serde_json::Value;

use super::job::JobKind;
use crate::api::kinds::{self, Kind};
use crate::document::Field;
use crate::workload::children::{lone_job, owned_by};
use crate::workload::job_template::JobTemplate;
use crate::workload::model::{PodSet, ReportedCounts, Workload, WorkloadKind};
use crate::workload::properties::Label;

pub struct CronJobKind;

impl WorkloadKind for CronJobKind {
    fn api(&self) -> Kind {
        kinds::CRON_JOB
    }

    fn sets_field<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        workload.spec.get("jobTemplate")
    }

    fn pod_sets<'a>(&self, workload: Workload<'a>) -> Vec<PodSet<'a>> {
        JobKind.pod_sets(workload)
    }

    fn reported_counts(&self, _workload: Workload<'_>) -> Vec<ReportedCounts> {
        vec![ReportedCounts::default()]
    }

    /// It has no pods of its own. Each of its Jobs is a job in its own right.
    fn runs_pods(&self) -> bool {
        false
    }

    fn is_gang(&self, workload: Workload<'_>) -> bool {
        JobKind.is_gang(workload)
    }

    fn usual_controller(&self) -> &'static str {
        JobKind.usual_controller()
    }

    fn queued_object<'a>(&self, workload: Workload<'a>) -> (Field<'a>, Field<'a>) {
        let template = workload.sets_field();
        (template.get("metadata"), template.get("spec"))
    }

    fn queued_labels<'a>(&self, workload: Workload<'a>) -> Field<'a> {
        JobKind.queued_labels(workload)
    }

    fn fewest_admitted(&self, set: PodSet<'_>) -> i64 {
        JobKind.fewest_admitted(set)
    }

    fn added_label<'a>(&self, set: PodSet<'a>, key: &str) -> Option<Label<'a>> {
        JobKind.added_label(set, key)
    }

    /// The suffix is the scheduled time, in minutes since 1970.
    fn last_replica_name(&self, set: PodSet<'_>) -> String {
        format!("{}-00000000", set.workload.name())
    }

    fn first_job(&self, set: PodSet<'_>, namespace: &str) -> Option<Value> {
        Some(lone_job(JobTemplate::for_set(set)?, namespace, owned_by(set.workload)))
    }
}
