//! Rules for a write to `pods/ephemeralcontainers`, by `kubectl debug` or by a reconciler.

pub mod policy;

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display};
use std::sync::Arc;

use super::preflight::kubelet::PREFLIGHT_KUBELET;
use super::{Report, preflight};
use crate::api::ephemeral_job::{EphemeralJob, is_pod_default};
use crate::api::marker;
use crate::api::pod::Pod;
use crate::api::review::Request;
use crate::api::semantic_eq::typed_differences;
use crate::document::{Field, SmallSet};
use crate::ephemeral::{free_name, targets};
use crate::facts::Facts;
use crate::facts::ephemeral_job::StoredJobs;
use crate::policy::Settings;
use crate::text::words::{Plain, Quoted};

rules! {
    /// A new ephemeral container must not have the same name as any other container in the pod.
    DEBUG_DUPLICATE_NAME: "debug/duplicate-name", Enforce, needs Nothing, in Debugged {
        fails: "ephemeralContainers: [{name: app, image: busybox}]",
        at: "[0].name",
        passes: "ephemeralContainers: [{name: shell, image: busybox}]",
    }

    /// The request adds no container. This happens when kubectl debug reuses a name: it exits with 0 and nothing runs.
    DEBUG_NO_OP: "debug/no-op", Warn, needs Nothing, in Debugged {
        before: "ephemeralContainers: [{name: shell, image: busybox}]",
        fails: "ephemeralContainers: [{name: shell, image: busybox}]",
        at: "ephemeralContainers",
        passes: "ephemeralContainers: [{name: shell, image: busybox}, {name: shell-2, image: alpine}]",
    }

    /// Only a trusted reconciler may say that a container belongs to a job.
    DEBUG_FORGED_MARKER: "debug/forged-marker", Enforce, needs Nothing, in Debugged {
        fails: "ephemeralContainers: [{name: shell, image: busybox, env: [{name: JOBGATE_OWNER_NAME, value: x}]}]",
        at: "env[0].name",
        passes: "ephemeralContainers: [{name: shell, image: busybox}]",
    }

    /// A container that you add by hand must not use a name that an unfinished job has reserved on that pod.
    DEBUG_RESERVED_NAME: "debug/reserved-name", Enforce, needs Cluster, in Debugged {
        given: "[{kind: EphemeralJob, metadata: {name: other}, spec: {selector: {matchLabels: {app: shop}}, template: {ephemeralContainers: [{name: trace}]}}}]",
        fails: "ephemeralContainers: [{name: trace, image: busybox}]",
        at: "[0].name",
        passes: "ephemeralContainers: [{name: shell, image: busybox}]",
    }
}

/// A container that the request adds.
pub struct Addition<'a> {
    pub container: Field<'a>,
    pub origin: Origin<'a>,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Hand,
    Job(&'a EphemeralJob),
    /// A trusted reconciler gave this uid, of a job that is not known here.
    UnknownJob(&'a str),
}

/// One request, sorted into what it adds and what was there.
pub struct DebugRequest<'a> {
    /// The stored pod. The API server ignores what the request says outside the container list.
    pub pod: Pod,
    pub additions: Vec<Addition<'a>>,
    list: Field<'a>,
    stored: Field<'a>,
    claims: Claims<'a>,
}

/// For each container name, the unfinished jobs that would give it to this pod.
type Claims<'a> = HashMap<&'a str, Vec<&'a EphemeralJob>>;

fn list_of(pod: Field<'_>) -> Field<'_> {
    pod.get("spec").get("ephemeralContainers")
}

/// The containers whose names are new. Patches prepend and append, so position says nothing.
fn new_containers<'a>(request: &Request<'a>) -> impl Iterator<Item = Field<'a>> + use<'a> {
    let stored = list_of(request.old.unwrap_or(request.object)).by_name();
    list_of(request.object).items().filter(move |container| !stored.contains(container.get("name").text()))
}

/// The jobs that a write is judged against. The watch's will do unless a name has to be traced to a job.
pub fn jobs(request: &Request<'_>, settings: &Settings, facts: &Facts<'_>, is_validating: bool) -> StoredJobs {
    let known = StoredJobs::last_seen(facts, request.namespace);
    let uids: HashSet<&str> = known.all.iter().map(|job| job.uid.as_str()).collect();
    let is_trusted = settings.trusts(request.username());
    let is_settled = |container| match marker::read(container, marker::JOB_ID) {
        // A job's name and creator never change.
        Some(uid) if is_trusted => uids.contains(uid),
        _ => !is_trusted && !is_validating,
    };
    if new_containers(request).all(is_settled) { known } else { StoredJobs::afresh(facts, request.namespace) }
}

impl<'a> DebugRequest<'a> {
    pub fn read(request: &Request<'a>, settings: &Settings, jobs: &'a [Arc<EphemeralJob>]) -> Self {
        let old = request.old.unwrap_or(request.object);
        let pod = Pod::read_in(request.namespace, old);
        let is_trusted = settings.trusts(request.username());
        let claims = claims(&pod, jobs);
        let by_uid: HashMap<&str, &EphemeralJob> = jobs.iter().map(|job| (job.uid.as_str(), job.as_ref())).collect();
        let addition = |container| {
            let origin = if is_trusted { origin(container, &by_uid, &claims) } else { Origin::Hand };
            Addition { container, origin }
        };
        let additions = new_containers(request).map(addition).collect();
        Self { pod, additions, list: list_of(request.object), stored: list_of(old), claims }
    }

    /// The search for a free name is made only if the advice is shown.
    fn rename(&self, name: &str) -> impl Display {
        fmt::from_fn(move |f| {
            let listed = self.list.by_name();
            let is_taken = |name: &str| {
                listed.contains(name) || self.pod.owner_of(name).is_some() || self.claims.contains_key(name)
            };
            write!(f, "choose another name, such as \"{}\"", free_name(name, is_taken))
        })
    }
}

fn claims<'a>(pod: &Pod, jobs: &'a [Arc<EphemeralJob>]) -> Claims<'a> {
    let mut claims = Claims::new();
    for job in jobs.iter().filter(|job| job.claims_names() && targets::matches(job, pod)) {
        for container in &job.containers {
            claims.entry(&container.name).or_default().push(job);
        }
    }
    claims
}

/// The job that a trusted reconciler adds this container for.
fn origin<'a>(container: Field<'a>, by_uid: &HashMap<&str, &'a EphemeralJob>, claims: &Claims<'a>) -> Origin<'a> {
    if let Some(uid) = marker::read(container, marker::JOB_ID).filter(|uid| !uid.is_empty()) {
        return by_uid.get(uid).map_or(Origin::UnknownJob(uid), |job| Origin::Job(job));
    }
    let (name, image) = (container.get("name").text(), container.get("image").text());
    let has_other_image = |job: &EphemeralJob| job.container(name).is_some_and(|own| own.image != image);
    let claimants = claims.get(name).into_iter().flatten().copied();
    claimants.min_by_key(|job| (has_other_image(job), job.created, &job.name)).map_or(Origin::Hand, Origin::Job)
}

fn is_untouched<'a>(container: Field<'a>, stored: Field<'a>) -> bool {
    let mut is_same = true;
    typed_differences(container, stored, is_pod_default, &mut |_, _| is_same = false);
    is_same
}

/// What both webhooks check. Only the mutating one can see a duplicate name: Kubernetes' own validation, with
/// its less helpful message, runs between the two.
pub fn names_and_markers(report: &Report<'_>, request: &Request<'_>, write: &DebugRequest<'_>) {
    let (stored, mut seen) = (write.stored.by_name(), SmallSet::new());
    let mut is_unchanged = write.list.len() == write.stored.len();
    for container in write.list.items() {
        let field = container.get("name");
        let name = field.text();
        let is_repeated = seen.claim(name, ()).is_some();
        if !is_repeated && stored.get(name).is_some_and(|before| is_untouched(container, before)) {
            continue;
        }
        is_unchanged = false;
        if let Some(owner) = write.pod.owner_of(name).or(is_repeated.then_some("another container of this request")) {
            let problem = format_args!("the name {} is already in use: it belongs to {}", Quoted(name), Plain(owner));
            report.check(&DEBUG_DUPLICATE_NAME).about(name).fail(field, problem, write.rename(name));
        }
    }
    if report.settings.trusts(request.username()) {
        return;
    }
    if is_unchanged {
        let fix = "if you meant to start a container, choose another name: this one is already in use in the pod";
        report.check(&DEBUG_NO_OP).fail(write.list, "has no new container, so nothing new will run", fix);
    }
    for name in write.additions.iter().flat_map(|addition| addition.container.get("env").each("name")) {
        if marker::claims_ownership(name.text()) {
            let problem = format_args!("{} may be set only by a trusted reconciler", Quoted(name.text()));
            report.check(&DEBUG_FORGED_MARKER).about(name.text()).fail(name, problem, "remove it");
        }
    }
}

/// What Pod Security is about to say of the containers added by hand.
pub fn pod_security(report: &Report<'_>, write: &DebugRequest<'_>, facts: &Facts<'_>) {
    for addition in write.additions.iter().filter(|addition| matches!(addition.origin, Origin::Hand)) {
        preflight::debug::before_pod_security(report, addition.container, &write.pod, facts);
    }
}

/// What applies to containers added by hand. A job's were judged when the job was created.
pub fn by_hand(report: &Report<'_>, request: &Request<'_>, write: &DebugRequest<'_>, jobs_may_be_stale: bool) {
    let policy = policy::binding(report, request);
    let reserved = report.check(&DEBUG_RESERVED_NAME).unless_stale(jobs_may_be_stale);
    let requester = marker::escape(request.username());
    for addition in write.additions.iter().filter(|addition| matches!(addition.origin, Origin::Hand)) {
        let field = addition.container.get("name");
        if let Some(job) = write.claims.get(field.text()).and_then(|jobs| jobs.first()) {
            let problem = format_args!(
                "EphemeralJob {} is about to use the name {} on this pod",
                Plain(&job.name),
                Quoted(field.text())
            );
            reserved.about(field.text()).fail(field, problem, write.rename(field.text()));
        }
        // The mutating webhook overwrites this, unless the call to it failed.
        let is_forged = |variable: &Field<'_>| {
            variable.get("name").text() == marker::REQUESTED_BY && variable.get("value").text() != requester
        };
        for variable in addition.container.get("env").items().filter(is_forged) {
            report.check(&DEBUG_FORGED_MARKER).fail(
                variable,
                "says that another user requested this container",
                "remove it",
            );
        }
        too_late(report, addition.container, &write.pod);
        preflight::debug::on_the_node(report, addition.container, &write.pod);
        if let Some(policy) = policy {
            policy::container(report, policy, addition.container);
            policy::cap(report, policy, write.list, write.list.len(), "the pod");
        }
    }
}

/// The API server takes the container all the same, and `kubectl debug -it` then waits for it.
fn too_late(report: &Report<'_>, container: Field<'_>, pod: &Pod) {
    let (state, fix) = if pod.is_finished {
        ("has finished", "debug a copy of the pod, with kubectl debug --copy-to")
    } else if pod.is_deleting {
        ("is being deleted", "debug another pod")
    } else {
        return;
    };
    let problem = format_args!("the pod {state}, so this container will never start");
    report.check(&PREFLIGHT_KUBELET).fail(container, problem, fix);
}
