//! The rules, applied to a job that is already in the cluster.

use super::{Report, jobset, kueue, preflight};
use crate::api::kinds;
use crate::facts::Facts;
use crate::workload::Workload;

/// Reports what would keep the job's pods from running, if they were created now.
pub fn predict_blockers(report: &Report<'_>, workload: Workload<'_>, facts: &Facts<'_>) {
    // Only a JobSet has rules of its own for a template that no API server has validated.
    if workload.is_kind(kinds::JOBSET) {
        return jobset::check(report, workload.metadata.parent(), None, facts);
    }
    let check = report.check(&preflight::kubelet::PREFLIGHT_KUBELET);
    if !workload.queue_label().is_empty() && !workload.is_queued_by_its_owner() {
        kueue::check(check, workload, facts);
    }
    preflight::check(check, workload, facts);
}
