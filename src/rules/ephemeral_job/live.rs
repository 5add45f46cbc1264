//! A new job against the pods that it selects and the other jobs in its namespace.

use std::sync::Arc;

use super::names::Names;
use crate::api::ephemeral_job::{EphemeralJob, annotation, containers};
use crate::api::pod::Pod;
use crate::api::review::Request;
use crate::document::Field;
use crate::ephemeral::target_inputs;
use crate::ephemeral::targets::{self, Reason, TargetInputs};
use crate::facts::ephemeral_job::StoredJobs;
use crate::facts::lease::KruiseLease;
use crate::facts::{Answer, Facts};
use crate::finding::Mode;
use crate::rules::debug::policy;
use crate::rules::ephemeral_job::names::{EJOB_MISSING_TARGET, EJOB_NAME_CLAIMED, EJOB_NAME_CLASH};
use crate::rules::{Check, Report, preflight};
use crate::text::words::{Plain, counted};

rules! {
    /// The selector should match at least one pod, and at least as many as replicas.
    EJOB_FEW_MATCHES: "ephemeraljob/few-matches", Warn, needs Cluster, in Ejob {
        given: "[{kind: Pod, metadata: {name: shop-0, labels: {app: shop}}, spec: {nodeName: n1, containers: [{name: app}]}}]",
        fails: "spec: {replicas: 5}",
        at: "spec.replicas",
        passes: "spec: {replicas: 1}",
    }

    /// A dry run says how many pods the job will run in, and why the others are left out. This never denies.
    EJOB_PREVIEW: "ephemeraljob/preview", Warn, needs Cluster, in Ejob {
        given: "[{kind: Pod, metadata: {name: shop-0, labels: {app: shop}}, spec: {nodeName: n1, containers: [{name: app}]}}]",
        when: "the request is a dry run",
        fails: "spec: {replicas: 1}",
        at: "spec.selector",
        passes: "spec: {replicas: 1}",
    }

    /// The pods could not be listed in time, so the checks against them did not run.
    EJOB_LOOKUP: "ephemeraljob/lookup-failed", Warn, needs Cluster, in Ejob {
        when: "the API server does not list the pods in time",
        fails: "spec: {replicas: 1}",
        at: "spec.selector",
        passes: "spec: {replicas: 1}",
    }

    /// Kruise's controller ignores the targeting annotations and node health.
    EJOB_KRUISE_IGNORES: "ephemeraljob/kruise-ignores", Warn, needs Cluster, in Ejob {
        when: "Kruise's manager holds its Lease",
        fails: "metadata: {annotations: {jobgate.dev/order: newest}}",
        at: "[jobgate.dev/order]",
        passes: "metadata: {annotations: {}}",
    }
}

pub(super) fn check(
    report: &Report<'_>,
    request: &Request<'_>,
    facts: &Facts<'_>,
    has_valid_selector: impl FnOnce() -> bool,
) {
    if facts.knows_nothing() {
        return preflight::debug::job(report, containers(request.object), &[], facts);
    }
    let job = EphemeralJob::read_in(request.namespace, request.object);
    kruise_ignores(report, request, &job, facts);
    if !has_valid_selector() {
        return preflight::debug::job(report, containers(request.object), &[], facts);
    }
    let others = StoredJobs::afresh(facts, request.namespace);
    // Only a dry run says which pods are left out, and so is worth listing their nodes and revisions for.
    match target_inputs::from_facts(&job, facts, request.is_dry_run, report.settings) {
        Answer::Present(inputs) => return against_pods(report, request, job, &others, &inputs, facts),
        Answer::Unknown(Some(why)) => report.check(&EJOB_LOOKUP).fail(
            request.object.get("spec").get("selector"),
            format_args!("was not checked against the live pods: {}", Plain(why)),
            "run `jobgate status` on the job to see which pods it runs in",
        ),
        Answer::Absent | Answer::Unknown(None) => {}
    }
    preflight::debug::job(report, containers(request.object), &[], facts);
}

fn kruise_ignores(report: &Report<'_>, request: &Request<'_>, job: &EphemeralJob, facts: &Facts<'_>) {
    if !job.current_revision_only && !job.newest_first && job.node_conditions.is_empty() && !job.is_about_nodes() {
        return;
    }
    let name = &report.settings.kruise_lease;
    let lease = facts.get::<KruiseLease>(&name.namespace, &name.name).present();
    if lease.and_then(|lease| lease.recent_holder(facts.now)).is_none() {
        return;
    }
    let annotations = request.object.get("metadata").get("annotations");
    for field in annotation::TARGETING.into_iter().filter_map(|key| annotations.get(key).present()) {
        let problem =
            "is ignored, because Kruise's controller runs this cluster's jobs; it does not check node health either";
        report.check(&EJOB_KRUISE_IGNORES).fail(field, problem, "use the selector to choose the pods instead");
    }
    for field in annotation::BY_NODE.into_iter().filter_map(|key| annotations.get(key).present()) {
        let problem = "is ignored, because Kruise's controller runs this cluster's jobs";
        report.check(&EJOB_KRUISE_IGNORES).fail(field, problem, "remove it, or run jobs with jobgate's reconciler");
    }
}

fn against_pods(
    report: &Report<'_>,
    request: &Request<'_>,
    mut job: EphemeralJob,
    others: &StoredJobs,
    inputs: &TargetInputs,
    facts: &Facts<'_>,
) {
    // A manifest has no uid. If the job is also stored, its own containers are no clash.
    if let Some(stored) =
        others.all.iter().find(|stored| job.uid.is_empty() && stored.name == job.name && !stored.uid.is_empty())
    {
        job.uid.clone_from(&stored.uid);
    }
    if job.is_over {
        return;
    }
    let is_selected = |pod: &&Pod| targets::matches(&job, pod) && !pod.is_finished && !pod.is_deleting;
    let mut selected: Vec<&Pod> = inputs.pods.iter().map(Arc::as_ref).filter(is_selected).collect();
    selected.sort_by_key(|pod| &pod.name);
    let rivals: Vec<&EphemeralJob> =
        others.all.iter().map(Arc::as_ref).filter(|other| other.claims_names() && other.name != job.name).collect();

    let (spec, list) = (request.object.get("spec"), containers(request.object));
    let names = Names::collect(&job, &selected, &rivals);
    let claimed = report.check(&EJOB_NAME_CLAIMED).unless_stale(others.may_be_stale);
    for container in list.items() {
        names.is_free(container.get("name"), report.check(&EJOB_NAME_CLASH), claimed);
        names.are_in_pods(container, report.check(&EJOB_MISSING_TARGET));
    }
    let fullest = selected.iter().filter(|pod| !targets::holds(&job, pod)).max_by_key(|pod| pod.ephemeral.len());
    if let Some((policy, pod)) = policy::binding(report, request).zip(fullest.filter(|pod| !pod.ephemeral.is_empty())) {
        policy::cap(report, policy, list, pod.ephemeral.len() + list.len(), &format!("pod {}", Plain(&pod.name)));
    }
    preflight::debug::job(report, list, &selected, facts);

    let few = report.check(&EJOB_FEW_MATCHES);
    if selected.is_empty() {
        no_match(report, spec.get("selector"));
    } else if let Some(replicas) = job.replicas.filter(|replicas| *replicas > selected.len()) {
        let problem = format_args!("is {replicas}, but the selector matches {}", counted(selected.len(), "pod"));
        few.fail(spec.get("replicas"), problem, "lower or remove it");
    }
    if !report.has_denials() && (request.is_dry_run || inputs.nodes.is_some()) {
        preview(report.check(&EJOB_PREVIEW).warning(""), request, &job, inputs);
    }
}

/// A job that is denied will not wait for anything.
fn no_match(report: &Report<'_>, selector: Field<'_>) {
    let (few, problem) = (report.check(&EJOB_FEW_MATCHES), "matches no running pod");
    if report.mode(&EJOB_FEW_MATCHES) == Mode::Enforce {
        few.fail(selector, problem, "check the labels and the namespace");
    } else if !report.has_denials() {
        few.fail(selector, problem, "check the labels and the namespace; the job will wait for a matching pod");
    }
}

/// Where it was not asked for with a dry run, only if a node keeps a pod out.
fn preview(check: Check<'_>, request: &Request<'_>, job: &EphemeralJob, inputs: &TargetInputs) {
    let (selector, selection) = (request.object.get("spec").get("selector"), targets::select(job, inputs));
    let is_about_a_node = |reason: &Reason| matches!(reason, Reason::NodeNotReady | Reason::NodeCondition { .. });
    if !request.is_dry_run && !selection.left_out.iter().any(|(_, reason)| is_about_a_node(reason)) {
        return;
    }
    let entering = format_args!("the job will run in {}", counted(selection.chosen.len(), "pod"));
    match selection.left_out.len() {
        0 => check.fail(selector, entering, "none is left out"),
        _ => check.fail(selector, entering, format_args!("left out: {}", selection.why_left_out())),
    }
}
