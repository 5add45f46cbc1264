//! Rules for a batch Job or a CronJob, and for the pods that it will make.

use super::job::{self, JOB_NAME};
use super::schema::{self, Strictness};
use super::{Check, Report, container, kueue, metadata, pod, preflight};
use crate::api::kinds;
use crate::api::review::Request;
use crate::api::schema::{CRON_JOB, JOB};
use crate::document::{Field, SmallSet};
use crate::facts::Facts;
use crate::workload::{self, JobTemplate, PodSet, Workload};

pub fn check(report: &Report<'_>, request: &Request<'_>, facts: &Facts<'_>) {
    let Some(workload) = workload::kinds::read(request.object) else { return };
    let kind = workload.kind;
    // Unlike a JobSet's, a CronJob's template can change, and its later Jobs then meet the cluster anew.
    let has_new_jobs =
        request.old.is_none_or(|old| !workload.sets_field().is_identical_to(Workload::new(kind, old).sets_field()));
    report.judge_changes(request.object, request.old, |object| {
        let (check, workload) = (report.check(&JOB_NAME), Workload::new(kind, object));
        if facts.no_api_server {
            shape(report, object, workload);
        }
        metadata::own(check, workload.metadata);
        metadata::finalizers(check, workload.metadata.get("finalizers"));
        metadata::annotations::check_workload(check, workload.metadata);
        if has_new_jobs {
            let sets: Vec<PodSet<'_>> = workload.pod_sets().collect();
            sets.iter().copied().filter_map(JobTemplate::for_set).for_each(|job| template(check, job, facts));
            kueue::check(check, workload, &sets, facts);
            preflight::check(check, workload, &sets, facts);
        }
    });
}

/// An API server decodes these kinds itself, and passes on only what it knows.
fn shape(report: &Report<'_>, object: Field<'_>, workload: Workload<'_>) {
    let shape = if workload.is_kind(kinds::CRON_JOB) { &*CRON_JOB } else { &*JOB };
    schema::check(report, object, shape, Strictness::UnknownFields);
}

fn template(check: Check<'_>, job: JobTemplate<'_>, facts: &Facts<'_>) {
    let set = job.set;
    let is_of_a_cron_job = set.workload.is_kind(kinds::CRON_JOB);
    if is_of_a_cron_job {
        metadata::template(check, job.metadata(), |_| false);
    }
    // An API server has the last word on a Job's own fields, and has added a selector and labels that no manifest may
    // have. It does not look as closely at a CronJob's template, nor at the pods of either.
    if is_of_a_cron_job || facts.no_api_server {
        job::check(check, job);
    }
    metadata::template(check, set.pod_metadata, |_| false);
    metadata::annotations::check_templates(check, set);
    container::variables::in_pods(check, set);
    pod::check(check, set, &SmallSet::new());
}
