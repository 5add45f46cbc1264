//! Which rules judge a workload of each kind.

use super::{Report, job_and_cron_job, jobset, kueue, preflight, templates};
use crate::api::kinds;
use crate::api::review::Request;
use crate::facts::Facts;
use crate::workload::{self, PodSet, Workload};

/// Judges a workload that is being created or updated.
pub fn validate_workload(report: &Report<'_>, request: &Request<'_>, facts: &Facts<'_>) {
    let Some(kind) = workload::kinds::find_in_group(request.group, request.kind) else { return };
    let workload = Workload::new(kind, request.object);
    match kind.api() {
        kinds::JOBSET => jobset::check(report, request.object, request.old, facts),
        _ if workload::kinds::is_judged_with_its_owner(workload) => {}
        kinds::JOB | kinds::CRON_JOB => job_and_cron_job::check(report, request, facts),
        _ => templates::check(report, workload, facts),
    }
}

/// Reports what would keep a stored job's pods from running, if they were created now. It takes the job's expansion.
pub fn predict_blockers(report: &Report<'_>, workload: Workload<'_>, facts: &Facts<'_>) {
    match workload.kind.api() {
        kinds::JOBSET => jobset::check(report, workload.metadata.parent(), None, facts),
        kinds::JOB => {
            let check = report.check(&preflight::kubelet::PREFLIGHT_KUBELET);
            let sets: Vec<PodSet<'_>> = workload.pod_sets().collect();
            if !workload.queue_label().is_empty() && !workload.is_queued_by_its_owner() {
                kueue::check(check, workload, &sets, facts);
            }
            preflight::check(check, workload, &sets, facts);
        }
        _ => templates::check_expanded(report, workload, facts),
    }
}
