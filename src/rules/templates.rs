//! Rules for a kind whose own fields are its controller's to judge. Only the pods that it will make are judged here.

use super::job::{self, JOB_NAME, JOB_RESTART_POLICY};
use super::pod::settings::POD_SETTINGS;
use super::preflight::references::JOBSET_MISSING_REFERENCE;
use super::schema::{self, Strictness};
use super::{Check, Details, Report, container, jobset, kueue, metadata, not_judged, pod, preflight};
use crate::api::schema::{METADATA, POD_SPEC};
use crate::document::{Field, SmallSet};
use crate::facts::Facts;
use crate::finding::{Fix, Stage};
use crate::text::words::{Quoted, counted};
use crate::workload::{self, ExpansionFailure, JobTemplate, NameLimit, PodSet, Workload};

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
    name_length(check, workload);
    jobset::names::check_child(check, workload);
    let sets: Vec<PodSet<'_>> = workload.pod_sets().collect();
    kueue::check(check, workload, &sets, facts);
    preflight::check(check, workload, &sets, facts);
}

fn templates(report: &Report<'_>, workload: Workload<'_>, facts: &Facts<'_>) {
    let check = report.check(&JOB_NAME);
    let strictness = if facts.no_api_server { Strictness::UnknownFields } else { Strictness::Types };
    let claim_volumes = SmallSet::from_keys(workload.kind.claim_volumes(workload));
    for set in workload.pod_sets().filter(|set| set.pod.exists()) {
        if set.pod_metadata.exists() {
            schema::check(report, set.pod_metadata, &METADATA, strictness);
        }
        schema::check(report, set.pod, &POD_SPEC, strictness);
        metadata::template(check, set.pod_metadata, |_| false);
        container::variables::in_pods(check, set);
        pod::check(check, set, &claim_volumes);
        restart_policy(check, set);
        jobset::exclusive::check(check, set);
    }
}

fn restart_policy(check: Check<'_>, set: PodSet<'_>) {
    let field = set.pod.get("restartPolicy");
    if let Some(job) = JobTemplate::for_set(set) {
        job::restart_policy(check.under(&JOB_RESTART_POLICY), job);
    } else if set.workload.kind.keeps_pods_running() {
        let (check, kind) = (check.under(&POD_SETTINGS), set.workload.kind.api().name);
        if set.restart_policy != "Always" {
            check.fail(field, format_args!("must be Always for the pods of a {kind}"), "remove it");
        }
        if let Some(deadline) = set.pod.get("activeDeadlineSeconds").present() {
            check.fail(deadline, format_args!("is not allowed for the pods of a {kind}"), "remove it");
        }
    } else {
        check.under(&POD_SETTINGS).optional_one_of(field, &["Always", "OnFailure", "Never"]);
    }
}

fn name_length(check: Check<'_>, workload: Workload<'_>) {
    let Some(NameLimit { name, what, most }) = workload.kind.name_limit(workload) else { return };
    if let excess @ 1.. = name.len().saturating_sub(most) {
        let problem =
            format_args!("gives {what} of {} characters, and the job cannot start with more than {most}", name.len());
        let fix = format!("remove {}", counted(excess, "character"));
        check.about(&name).fail(workload.name_field(), problem, fix);
    }
}

fn report_gap(check: Check<'_>, object: Field<'_>, gap: &ExpansionFailure) {
    match gap {
        ExpansionFailure::Missing { field, kind, name } => {
            let details = Details { stage: Some(Stage::Creation), object: Some((kind, name)) };
            let problem = format_args!("the {kind} {} does not exist, so no pod will start", Quoted(name));
            check
                .about(name)
                .fail_with(details, object.follow(field), problem, || Fix::advice("create it, or correct the name"));
        }
        ExpansionFailure::Unknown { field, kind, name } => {
            let problem = format_args!("jobgate cannot see the {kind} {}, so the pods were not checked", Quoted(name));
            not_judged::report(check.note(""), object.follow(field), problem, "check its file too, or use --live");
        }
        ExpansionFailure::Unsupported { field } => {
            let problem = "jobgate does not know what this field does to the pods, so they were not checked";
            let fix =
                "if some pods do not start, run `jobgate why` on the object that the job made, such as its JobSet";
            not_judged::report(check.note(""), object.follow(field), problem, fix);
        }
        ExpansionFailure::TooMany { field, what } => {
            let problem = format_args!("the job has too many {what}, so its pods were not checked");
            not_judged::report(check, object.follow(field), problem, "run `jobgate why` if some pods do not start");
        }
    }
}
