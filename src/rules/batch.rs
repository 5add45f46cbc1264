//! Rules for a batch Job or a CronJob.

use super::{Report, preflight};
use crate::api::review::Request;
use crate::facts::Facts;
use crate::workload::Workload;

pub fn check(report: &Report<'_>, request: &Request<'_>, facts: &Facts<'_>) {
    preflight::check(report.check(&preflight::kubelet::PREFLIGHT_KUBELET), Workload::of(request.object), facts);
}
