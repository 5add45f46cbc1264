//! Which rules judge a workload of each kind.

use super::{Report, batch, jobset, kueue, preflight};
use crate::api::kinds::{self, Kind};
use crate::api::review::Request;
use crate::document::Field;
use crate::facts::Facts;
use crate::workload::Workload;

/// Takes the object and, on an update, the stored one.
type OwnRules = fn(&Report<'_>, Field<'_>, Option<Field<'_>>, &Facts<'_>);

/// The kinds whose fields have rules of their own. Any other kind is judged by its pod sets.
const OWN_RULES: [(Kind, OwnRules); 1] = [(kinds::JOBSET, jobset::check)];

fn own_rules(kind: &str) -> Option<OwnRules> {
    OWN_RULES.iter().find(|(known, _)| known.name == kind).map(|(_, rules)| *rules)
}

/// Judges a workload that is being created or updated.
pub fn validate_workload(report: &Report<'_>, request: &Request<'_>, facts: &Facts<'_>) {
    match own_rules(request.kind) {
        Some(rules) => rules(report, request.object, request.old, facts),
        None => batch::check(report, request, facts),
    }
}

/// Reports what would keep a stored job's pods from running, if they were created now.
pub fn predict_blockers(report: &Report<'_>, workload: Workload<'_>, facts: &Facts<'_>) {
    if let Some(rules) = own_rules(workload.kind.api().name) {
        rules(report, workload.metadata.parent(), None, facts);
        return;
    }
    let check = report.check(&preflight::kubelet::PREFLIGHT_KUBELET);
    if !workload.queue_label().is_empty() && !workload.is_queued_by_its_owner() {
        kueue::check(check, workload, facts);
    }
    preflight::check(check, workload, facts);
}
