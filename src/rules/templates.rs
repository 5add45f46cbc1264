//! Rules for a kind whose own fields are its controller's to judge. Only the pods that it will make are judged here.

use super::job::JOB_NAME;
use super::preflight::references::JOBSET_MISSING_REFERENCE;
use super::schema::{self, Strictness};
use super::{Check, Details, Report, container, jobset, kueue, metadata, not_judged, pod, preflight};
use crate::api::schema::{METADATA, POD_SPEC};
use crate::document::{Field, SmallSet};
use crate::facts::Facts;
use crate::finding::{Fix, Stage};
use crate::text::format::MAX_LABEL;
use crate::text::words::{Quoted, counted};
use crate::workload::{self, Gap, Workload};

/// A StatefulSet labels each pod with its own name, a dash and a hash of up to ten characters.
const MAX_STATEFUL_SET_NAME: usize = MAX_LABEL - 11;

pub fn check(report: &Report<'_>, written: Workload<'_>, facts: &Facts<'_>) {
    let object = written.metadata.parent();
    let expansion = workload::expand(written.kind, object, report.namespace, facts);
    metadata::annotations::check_workload(report.check(&JOB_NAME), written.metadata);
    match &expansion.gap {
        Some(gap) => report_gap(report.check(&JOBSET_MISSING_REFERENCE), object, gap),
        None => expansion.with_workload(|workload| check_expanded(report, workload, facts)),
    }
    report.relocate(&expansion.origins);
}

pub fn check_expanded(report: &Report<'_>, workload: Workload<'_>, facts: &Facts<'_>) {
    let check = report.check(&JOB_NAME);
    // The API server has judged the templates of its own kinds by the time that it stores them.
    if workload.is_custom_resource() || (facts.no_api_server && workload.metadata.get("uid").is_empty()) {
        templates(report, workload, facts);
    }
    if !workload.kind.runs_pods() {
        return;
    }
    stateful_set_name(check, workload);
    jobset::names::check_if_built_as_a_jobset(check, workload);
    kueue::check(check, workload, facts);
    preflight::check(check, workload, facts);
}

fn templates(report: &Report<'_>, workload: Workload<'_>, facts: &Facts<'_>) {
    let check = report.check(&JOB_NAME);
    let strictness = if facts.no_api_server { Strictness::UnknownFields } else { Strictness::Types };
    let claim_volumes = SmallSet::from_keys(workload.kind.claim_volumes(workload).into_iter());
    for set in workload.pod_sets().filter(|set| set.pod.exists()) {
        if set.pod_metadata.exists() {
            schema::check(report, set.pod_metadata, &METADATA, strictness);
        }
        schema::check(report, set.pod, &POD_SPEC, strictness);
        metadata::template(check, set.pod_metadata, |_| false);
        container::variables::in_pods(check, set);
        pod::check(check, set, &claim_volumes);
    }
}

fn stateful_set_name(check: Check<'_>, workload: Workload<'_>) {
    let Some(name) = workload.kind.longest_stateful_set_name(workload) else { return };
    if let excess @ 1.. = name.len().saturating_sub(MAX_STATEFUL_SET_NAME) {
        let problem = format_args!(
            "gives a StatefulSet name of {} characters, and one with more than {MAX_STATEFUL_SET_NAME} cannot create its pods",
            name.len()
        );
        check.about(&name).fail(
            workload.name_field(),
            problem,
            format_args!("remove {}", counted(excess, "character")),
        );
    }
}

fn report_gap(check: Check<'_>, object: Field<'_>, gap: &Gap) {
    match gap {
        Gap::Missing { field, kind, name } => {
            let details = Details { stage: Some(Stage::Creation), object: Some((kind, name)) };
            let problem = format_args!("the {kind} {} does not exist, so no pod will start", Quoted(name));
            check
                .about(name)
                .fail_with(details, object.follow(field), problem, || Fix::advice("create it, or correct the name"));
        }
        Gap::Unknown { field, kind, name } => {
            let problem = format_args!("jobgate cannot see the {kind} {}, so the pods were not checked", Quoted(name));
            not_judged::report(check.note(""), object.follow(field), problem, "check its file too, or use --live");
        }
        Gap::TooMany { field, what } => {
            let problem = format_args!("the job has too many {what}, so its pods were not checked");
            not_judged::report(check, object.follow(field), problem, "run `jobgate why` if some pods do not start");
        }
    }
}
