//! Why an EphemeralJob is not getting through its pods. It goes by the pods, so it works under Kruise too.

use std::collections::BTreeMap;

use super::context::Context;
use super::diagnosis::{Diagnosis, Evidence, Holdings, LogSource, PodCounts, State};
use super::observation::Observation;
use super::patience::{self, Patience};
use super::stages::startup;
use crate::api::ephemeral_job::{EphemeralJob, KIND};
use crate::api::ephemeral_job_status::{Run, RunState, condition};
use crate::api::node::NodeHealth;
use crate::api::window::Window;
use crate::api::{kinds, timestamp};
use crate::document::Field;
use crate::ephemeral::outcome::{EphemeralJobOutcome, StoredStatus};
use crate::ephemeral::runs::POD_DELETED;
use crate::ephemeral::targets::TargetInputs;
use crate::facts::node_readiness::NodeReadiness;
use crate::finding::{CauseKind, Stage};
use crate::text::words::{Quoted, counted};
use crate::workload::Origins;

pub fn diagnose(object: Field<'_>, namespace: &str, context: &Context<'_>) -> Diagnosis {
    let facts = &context.facts;
    let job = EphemeralJob::read_in(namespace, object);
    let inputs = TargetInputs {
        now: context.clock.now,
        max_heartbeat_age: context.settings.max_heartbeat_age(),
        pods: facts.last_seen(namespace),
        nodes: facts.is_complete::<NodeHealth>("").then(|| facts.last_seen("")),
        ..TargetInputs::default()
    };
    let outcome = EphemeralJobOutcome::new(&job, StoredStatus::read(object), &inputs, &Window::default());
    let created_at = timestamp(object.get("metadata").get("creationTimestamp"));

    let sees_pods = !facts.could_not_read(kinds::POD);
    let times = outcome.runs.iter().flat_map(|run| [&run.started_at, &run.finished_at]);
    let last_change = times.filter_map(|time| Some(time.as_ref()?.0)).max().max(created_at);
    let has_run_out = |patience| context.clock.has_run_out(patience, last_change);
    // Among pods that could not be read, every open run looks like one whose pod was deleted.
    let known_runs = outcome.runs.iter().filter(|run| sees_pods || run.reason.as_deref() != Some(POD_DELETED));
    let mut causes = run_observations(known_runs, object, has_run_out);
    if !outcome.is_final() {
        causes.extend(on_a_dead_node(&outcome, context));
        let is_untouched = object.get("status").is_empty()
            && outcome.runs.is_empty()
            && context.clock.has_run_out(patience::CONTROLLER, created_at);
        causes.extend(job_observation(&outcome, object, is_untouched, sees_pods));
    }
    causes.sort_by_key(|cause| (cause.state, cause.kind));
    let at_best = if outcome.running > 0 || outcome.succeeded > 0 { State::Running } else { State::Starting };
    let state = match outcome.is_final() {
        true if outcome.has_failed() => State::Failed,
        true => State::Succeeded,
        false => causes.first().map_or(at_best, |cause| cause.state.min(at_best)),
    };
    if state == State::Failed && causes.is_empty() {
        let cause =
            Observation::new(CauseKind::Unknown, Stage::Startup, state, "it ended before every pod had succeeded")
                .fix("read its conditions with kubectl describe, and create a new job");
        causes.push(cause.seen(said(&outcome, condition::FAILED)));
    }
    let left = outcome.targets - i64::from(outcome.succeeded) - i64::from(outcome.failed);
    Diagnosis {
        object: format!("{KIND}/{}", job.name),
        namespace: job.namespace,
        state,
        causes: causes.into_iter().map(|observation| observation.into_cause(&Origins::default())).collect(),
        attempts: Vec::new(),
        pods: PodCounts { wanted: left.max(0), running: outcome.running.into() },
        holds: Holdings::default(),
        restarts: 0,
        claims_deleted_with_it: Vec::new(),
        created_at,
    }
}

fn said(outcome: &EphemeralJobOutcome, kind: &str) -> Option<Evidence> {
    let found = outcome.conditions.iter().find(|condition| condition.kind == kind && condition.status == "True")?;
    Some(Evidence::new(KIND, &outcome.name, &format!("{}: {}", found.reason, found.message)))
}

fn job_observation(
    outcome: &EphemeralJobOutcome,
    object: Field<'_>,
    is_untouched: bool,
    sees_pods: bool,
) -> Option<Observation> {
    let (spec, stuck) = (object.get("spec"), |kind, message, fix| {
        Observation::new(kind, Stage::Startup, State::Stuck, message).fix(fix)
    });
    let has_blocked_runs = outcome.runs.iter().any(|run| fault_of(run).is_some());
    if let Some(error) = said(outcome, condition::ERROR) {
        Some(
            stuck(CauseKind::Invalid, "its controller cannot run it", "correct it as the condition says").seen([error]),
        )
    } else if spec.get("paused").is_true() {
        Some(stuck(CauseKind::Held, "it is paused", "set spec.paused to false").at(spec.get("paused")))
    } else if is_untouched {
        Some(stuck(
            CauseKind::Held,
            "no controller has started on it",
            "ask an admin to run Kruise, or to install jobgate with reconciler.enabled=true",
        ))
    } else if let Some(refusal) = said(outcome, condition::CONTAINERS_WAITING).filter(|_| !has_blocked_runs) {
        Some(
            stuck(CauseKind::Policy, "it is not allowed to add containers to its pods", "fix what the condition names")
                .seen([refusal]),
        )
    } else if outcome.targets > 0 || !sees_pods {
        None
    } else if let Some(first) = outcome.left_out.first() {
        let message = format!(
            "it selects {}, and none of them can take its containers yet",
            counted(outcome.left_out.len(), "pod")
        );
        let cause = Observation::new(CauseKind::Dependency, Stage::Startup, State::Waiting, message)
            .fix("wait for them, or select others");
        Some(cause.at(spec.get("selector")).seen([Evidence::new("Pod", &first.pod, &first.reason)]))
    } else {
        Some(
            stuck(CauseKind::Reference, "its selector matches no pod", "correct the selector, or start the pods")
                .at(spec.get("selector")),
        )
    }
}

fn fault_of(run: &Run) -> Option<CauseKind> {
    let (reason, message) = (run.reason.as_deref().unwrap_or_default(), run.message.as_deref().unwrap_or_default());
    match run.state {
        RunState::Succeeded => None,
        _ if message.contains("violates PodSecurity") => Some(CauseKind::PodSecurity),
        _ if message.contains("denied") && message.contains("request") || message.contains("is forbidden") => {
            Some(CauseKind::Policy)
        }
        RunState::NotStarted | RunState::Running => startup::classify(reason, message),
        RunState::Failed => startup::classify(reason, message).or(Some(CauseKind::Crash)),
    }
}

/// `None` for a fault that will not pass by itself.
fn patience_with(run: &Run, fault: CauseKind) -> Option<Patience> {
    let (reason, message) = (run.reason.as_deref().unwrap_or_default(), run.message.as_deref().unwrap_or_default());
    match fault {
        CauseKind::Image => startup::pull_patience(reason, &message.to_lowercase()),
        CauseKind::Reference => Some(patience::MISSING_OBJECT),
        _ => None,
    }
}

fn on_a_dead_node(outcome: &EphemeralJobOutcome, context: &Context<'_>) -> Option<Observation> {
    let mut open = outcome.runs.iter().filter(|run| !run.state.is_final());
    let (run, node) = open.find_map(|run| {
        Some((run, context.facts.get::<NodeReadiness>("", &run.node).present().filter(|node| node.is_down())?))
    })?;
    let has_lasted = context.clock.has_run_out(patience::DEAD_NODE, node.down_since());
    let message = format!("it waits for the pod {}, whose node {} is down", run.pod, run.node);
    let state = if has_lasted { State::Stuck } else { State::Starting };
    let cause = Observation::new(CauseKind::NodeFailure, Stage::Startup, state, message);
    Some(cause.fix(format!("ask an admin to repair or remove {}", run.node)))
}

/// One cause for each kind of fault, however many pods have it.
fn run_observations<'r>(
    runs: impl Iterator<Item = &'r Run>,
    object: Field<'_>,
    has_run_out: impl Fn(Patience) -> bool,
) -> Vec<Observation> {
    let mut by_fault: BTreeMap<CauseKind, Vec<&Run>> = BTreeMap::new();
    for run in runs {
        if let Some(kind) = fault_of(run) {
            by_fault.entry(kind).or_default().push(run);
        }
    }
    let containers = object.get("spec").get("template").get("ephemeralContainers");
    let mut causes = Vec::new();
    for (kind, runs) in by_fault {
        let Some(first) = runs.iter().min_by_key(|run| run.finished_at.as_ref().map(|time| time.0)) else { continue };
        let is_its_own =
            |container: &Field<'_>| first.container.as_deref().is_none_or(|name| container.get("name").text() == name);
        let container = containers.items().find(is_its_own).unwrap_or(containers);
        let (what, at, fix) = match kind {
            CauseKind::Image => (
                "cannot pull its image",
                container.get("image"),
                "create a new job with an image that can be pulled, and new container names",
            ),
            CauseKind::Crash if first.exit_code.is_none() => {
                ("did not finish", container, "create a new job to try again")
            }
            CauseKind::Crash => ("failed", container, "read the log with jobgate logs"),
            CauseKind::PodSecurity | CauseKind::Policy => {
                ("was refused", container, "create a new job that meets what the refusal says")
            }
            _ => ("cannot be created", container, "fix what the kubelet names"),
        };
        let message = format!(
            "the container {} {what} in {}, first in {}",
            Quoted(container.get("name").text()),
            counted(runs.len(), "pod"),
            first.pod
        );
        // A pod that failed is done with. One that is blocked keeps the job from ending.
        let state_of = |run: &&Run| match patience_with(run, kind) {
            _ if run.state.is_final() => State::Running,
            Some(patience) if !has_run_out(patience) => State::Starting,
            _ => State::Stuck,
        };
        let state = runs.iter().map(state_of).min().unwrap_or(State::Running);
        let said = Evidence::new("Pod", &first.pod, &first.describe(": "));
        let mut cause = Observation::new(kind, Stage::Startup, state, message).fix(fix).at(at).seen([said]);
        let has_run = first.container.clone().filter(|_| first.exit_code.is_some());
        cause.log_sources.extend(has_run.map(|container| LogSource {
            pod: first.pod.clone(),
            container,
            is_previous: false,
        }));
        causes.push(cause);
    }
    causes
}
