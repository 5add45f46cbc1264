//! Rules for an EphemeralJob.

pub mod live;
pub mod names;
pub mod stored;
pub mod update;

use super::debug::policy;
use super::{Check, NOT_NEGATIVE, POSITIVE, Report, container, metadata, schema};
use crate::api::ephemeral_job::{FORBIDDEN_FIELDS, annotation, containers, node_conditions};
use crate::api::marker;
use crate::api::review::Request;
use crate::api::schema::EPHEMERAL_JOB;
use crate::api::semantic_eq::is_blank;
use crate::document::{Field, SmallSet};
use crate::ephemeral::free_name;
use crate::facts::{Answer, Facts, Right};
use crate::finding::Mode;
use crate::policy::Settings;
use crate::rules::container::CONTAINER_NAME;
use crate::text::format::{DNS_LABEL, LABEL_VALUE};
use crate::text::spelling::misspelt;
use crate::text::words::{Plain, Quoted};

rules! {
    /// The selector must be set, valid and not empty. An empty selector would match every pod in the namespace.
    EJOB_SELECTOR: "ephemeraljob/selector", Enforce, needs Nothing, in Ejob {
        fails: "spec: {selector: {matchExpressions: [{key: tier, operator: In}]}}",
        at: "values",
        passes: "spec: {selector: {matchExpressions: [{key: tier, operator: In, values: [web]}]}}",
    }

    /// Replicas, parallelism and the deadline must be positive. The TTL must not be negative.
    EJOB_COUNTS: "ephemeraljob/counts", Enforce, needs Nothing, in Ejob {
        fails: "spec: {parallelism: 0}",
        at: "spec.parallelism",
        passes: "spec: {paused: true}",
    }

    /// The template must have at least one container.
    EJOB_CONTAINERS: "ephemeraljob/containers", Enforce, needs Nothing, in Ejob {
        fails: "spec: {template: {ephemeralContainers: []}}",
        at: "ephemeralContainers",
        passes: "spec: {template: {ephemeralContainers: [{name: a, image: busybox}]}}",
    }

    /// Container names must be unique. A pod cannot have two containers with the same name.
    EJOB_DUPLICATE_NAME: "ephemeraljob/duplicate-name", Enforce, needs Nothing, in Ejob {
        fails: "spec: {template: {ephemeralContainers: [{name: a, image: busybox}, {name: a, image: alpine}]}}",
        at: "[1].name",
        passes: "spec: {template: {ephemeralContainers: [{name: a, image: busybox}, {name: b, image: alpine}]}}",
    }

    /// An ephemeral container cannot have ports, probes, lifecycle, resources, a resize or restart policy, or subPath.
    EJOB_FORBIDDEN_FIELD: "ephemeraljob/forbidden-field", Enforce, needs Nothing, in Ephemeral {
        fails: "resources: {limits: {memory: 1Gi}}",
        at: "resources",
        passes: "resources: {}",
    }

    /// The template must not set the variables that say who owns a container. jobgate adds those itself.
    EJOB_RESERVED_ENV: "ephemeraljob/reserved-env", Enforce, needs Nothing, in Ephemeral {
        fails: "env: [{name: KRUISE_EJOB_ID, value: x}]",
        at: "env[0].name",
        passes: "env: [{name: TICKET, value: x}]",
    }

    /// The jobgate.dev annotations that choose the target pods must be valid.
    EJOB_TARGETING: "ephemeraljob/targeting", Enforce, needs Nothing, in Ejob {
        fails: "metadata: {annotations: {jobgate.dev/order: latest}}",
        at: "[jobgate.dev/order]",
        passes: "metadata: {annotations: {jobgate.dev/order: newest}}",
    }

    /// To create a job or let it reach more pods, you need permission to patch pods/ephemeralcontainers. Otherwise you
    /// could use the controller's permission. To report a node condition, you also need permission to patch
    /// nodes/status.
    EJOB_RIGHTS: "ephemeraljob/rights", Enforce, needs Cluster, in Ejob {
        when: "the requester may not patch pods/ephemeralcontainers",
        fails: "spec: {replicas: 1}",
        at: "spec",
        passes: "spec: {replicas: 1}",
    }
}

pub fn check(report: &Report<'_>, request: &Request<'_>, facts: &Facts<'_>) {
    report.judge_changes(request.object, request.old, |job| spec(report, job));
    let at = request.object.get("spec");
    if let Some(old) = request.old {
        let is_trusted = report.settings.trusts(request.username());
        if !is_trusted && update::widens(request.object, old) {
            lacks_the_right(report.check(&EJOB_RIGHTS), at, request, facts);
        }
        return update::check(report, request.object, old, is_trusted);
    }
    if let Some(policy) = policy::binding(report, request) {
        let list = containers(request.object);
        list.items().for_each(|container| policy::container(report, policy, container));
        policy::cap(report, policy, list, list.len(), "each pod");
    }
    // Whoever may not enter the pods is not told about them either.
    let is_refused = lacks_the_right(report.check(&EJOB_RIGHTS), at, request, facts);
    if !is_refused || report.mode(&EJOB_RIGHTS) != Mode::Enforce {
        live::check(report, request, facts, || has_valid_selector(request.object));
    }
}

/// A controller acts on what the status says, so writing it can revive a job, reset its counts or choose its pods.
pub fn status(report: &Report<'_>, request: &Request<'_>, facts: &Facts<'_>) {
    if !report.settings.trusts(request.username()) {
        lacks_the_right(report.check(&EJOB_RIGHTS), request.object.get("status"), request, facts);
    }
}

/// Everything that can be judged from the object alone.
pub fn spec(report: &Report<'_>, job: Field<'_>) {
    schema::check(report, job, &EPHEMERAL_JOB, schema::Strictness::UnknownFields);
    let (spec, check) = (job.get("spec"), report.check(&EJOB_COUNTS));
    metadata::own(check, job.get("metadata"));
    metadata::annotations::check_ephemeral_job(check, job.get("metadata"));
    for key in ["replicas", "parallelism", "activeDeadlineSeconds"] {
        check.range(spec.get(key), POSITIVE);
    }
    check.range(spec.get("ttlSecondsAfterFinished"), NOT_NEGATIVE);
    selector(check.under(&EJOB_SELECTOR), spec.get("selector"));
    targeting(check.under(&EJOB_TARGETING), job.get("metadata").get("annotations"));

    let list = containers(job);
    if list.is_empty() {
        check.under(&EJOB_CONTAINERS).fail(
            list,
            "has no container to add",
            "list one in spec.template.ephemeralContainers",
        );
    }
    unique_names(check.under(&EJOB_DUPLICATE_NAME), list);
    list.items().for_each(|item| ephemeral_container(check, item));
}

fn selector(check: Check<'_>, selector: Field<'_>) {
    if selector.get("matchLabels").fields().next().is_none() && selector.get("matchExpressions").is_empty() {
        check.fail(selector, "does not select any pods", "put the pods' labels in spec.selector.matchLabels");
    }
    metadata::selector(check, selector);
}

fn targeting(check: Check<'_>, annotations: Field<'_>) {
    for field in annotations.fields().filter(|field| field.key().starts_with("jobgate.dev/")) {
        match field.key() {
            annotation::REVISION => check.exactly_one_of(field, &["current", "all"]),
            annotation::ORDER => check.exactly_one_of(field, &["oldest", "newest"]),
            annotation::PER => check.exactly_one_of(field, &["node", "pod"]),
            annotation::REPORT_NODE_CONDITION if field.text().contains('/') => {
                check.fail(
                    field,
                    "must not have a prefix",
                    "write only the name; jobgate adds the prefix jobgate.dev/",
                );
            }
            annotation::REPORT_NODE_CONDITION => check.named(field, &LABEL_VALUE),
            annotation::NODE_CONDITIONS => {
                let mut seen = SmallSet::new();
                for condition in node_conditions(field.text()) {
                    match condition {
                        Ok((kind, _)) if seen.claim(kind, ()).is_some() => {
                            check.about(kind).fail(
                                field,
                                format_args!("names {} twice", Quoted(kind)),
                                "keep only one",
                            );
                        }
                        Ok(("Ready", "False" | "Unknown")) => check.fail(
                            field,
                            "selects nodes that are not Ready, but the job always skips those",
                            "remove that entry",
                        ),
                        Ok(_) => {}
                        Err(entry) => check.about(entry).fail(
                            field,
                            format_args!("{} is not a condition", Quoted(entry)),
                            "write Type=True, Type=False or Type=Unknown, separated by commas",
                        ),
                    }
                }
            }
            key => {
                if let Some(meant) = misspelt(key, annotation::TARGETING) {
                    check.fail(field, "is not a known annotation", format_args!("did you mean {meant}?"));
                }
            }
        }
    }
}

fn unique_names(check: Check<'_>, list: Field<'_>) {
    let (all, mut seen) = (list.by_name(), SmallSet::new());
    for name in list.each("name").filter(|name| !name.is_empty() && seen.claim(name.text(), ()).is_some()) {
        let fix = std::fmt::from_fn(|f| {
            write!(f, "rename it, for example to \"{}\"", free_name(name.text(), |other| all.contains(other)))
        });
        check.about(name.text()).fail(
            name,
            format_args!("{} is the name of an earlier container", Quoted(name.text())),
            fix,
        );
    }
}

fn ephemeral_container(check: Check<'_>, item: Field<'_>) {
    container::common(check, item, None);
    container::variables::in_ephemeral_container(check, item);
    check.under(&CONTAINER_NAME).optional(item.get("targetContainerName"), &DNS_LABEL);

    // Typed clients write `resources: {}`; an empty probe or hook is a mistake all the same.
    let is_asked_for =
        |field: &Field<'_>| !is_blank(*field) || field.key().ends_with("Probe") || field.key() == "lifecycle";
    let sub_paths = item.get("volumeMounts").items().flat_map(|mount| [mount.get("subPath"), mount.get("subPathExpr")]);
    for field in
        item.fields().filter(|field| FORBIDDEN_FIELDS.contains(&field.key())).chain(sub_paths).filter(is_asked_for)
    {
        check.under(&EJOB_FORBIDDEN_FIELD).forbidden(field, "on an ephemeral container");
    }
    for name in item.get("env").each("name") {
        if marker::claims_ownership(name.text()) || name.text() == marker::REQUESTED_BY {
            check.under(&EJOB_RESERVED_ENV).about(name.text()).fail(
                name,
                format_args!("{} is set by jobgate", Quoted(name.text())),
                "remove it",
            );
        }
    }
}

/// Reports each right that the job would lend the requester. Returns whether it is certain that they may not enter pods.
fn lacks_the_right(check: Check<'_>, at: Field<'_>, request: &Request<'_>, facts: &Facts<'_>) -> bool {
    if check.is_off() {
        return false;
    }
    let reported = request.object.get("metadata").get("annotations").get(annotation::REPORT_NODE_CONDITION);
    if reported.exists() {
        // With no namespace, so that a RoleBinding does not count.
        lacks(check, reported, Right::MARK_NODES, "", request, facts);
    }
    lacks(check, at, Right::ENTER_PODS, request.namespace, request, facts)
}

fn lacks(
    check: Check<'_>,
    at: Field<'_>,
    right: Right,
    namespace: &str,
    request: &Request<'_>,
    facts: &Facts<'_>,
) -> bool {
    let Right { verb, resource, subresource } = right;
    let (user, place) =
        (Plain(request.username()), Plain(if namespace.is_empty() { "the cluster" } else { namespace }));
    let answer = facts.requester_has(right, namespace);
    match answer {
        Answer::Absent => check.fail(
            at,
            format_args!(
                "{user} is not allowed to {verb} {resource}/{subresource} in {place}, and this job needs that \
                 permission"
            ),
            "ask an administrator for that permission",
        ),
        Answer::Unknown(Some(why)) => {
            check.fail(at, format_args!("the permissions of {user} could not be checked: {}", Plain(why)), "try again")
        }
        Answer::Present(()) | Answer::Unknown(None) => {}
    }
    answer.is_absent()
}

/// Whether the selector is fit to list pods with, whatever mode its rule is in.
fn has_valid_selector(job: Field<'_>) -> bool {
    let defaults = Settings::default();
    let report = Report::new(&defaults, "", None);
    selector(report.check(&EJOB_SELECTOR), job.get("spec").get("selector"));
    !report.has_denials()
}

#[cfg(test)]
mod tests;
