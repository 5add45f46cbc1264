//! The walk through one job, from its queue down to its containers.

use std::collections::BTreeMap;

use super::context::Context;
use super::diagnoser::Diagnoser;
use super::diagnosis::{Cause, Diagnosis, DoomedClaim, Evidence, Holdings, PodCounts, State};
use super::predictions::Predictions;
use super::stages::{crash, creation, dependency, queue, scheduling, startup};
use crate::api::Quantity;
use crate::finding::{CauseKind, Stage};
use crate::rules::{self, Report};
use crate::workload::{LiveSet, LiveWorkload, Outcome, Workload, progress};

pub fn diagnose<'a>(workload: Workload<'a>, namespace: &'a str, context: &'a Context<'a>) -> Diagnosis {
    let facts = &context.facts;
    let job = LiveWorkload::find(workload, namespace, facts);
    let lifecycle = workload.lifecycle();
    let report = Report::with_modes(context.settings.modes_in(namespace, facts), namespace, facts.kubernetes);
    if lifecycle.outcome.is_none() && job.sets.iter().any(|set| set.stage() != Stage::Running) {
        rules::predict_blockers(&report, workload, facts);
    }
    let predictions = Predictions::new(report.finish().listed, &job);
    let mut diagnoser = Diagnoser { context, facts, namespace, job: &job, predictions, causes: Vec::new() };

    let (state, causes) = match lifecycle.outcome {
        Some(Outcome::Succeeded) => (State::Succeeded, Vec::new()),
        Some(Outcome::Failed) => {
            crash::explain(&mut diagnoser, true);
            (State::Failed, diagnoser.causes.into_iter().map(|(_, cause)| cause).collect())
        }
        None => {
            let at_best = walk(&mut diagnoser);
            conclude(diagnoser, at_best)
        }
    };
    Diagnosis {
        object: workload.title(),
        namespace: namespace.to_owned(),
        state,
        causes,
        pods: pod_counts(&job),
        holds: holdings(&job),
        restarts: lifecycle.restarts,
        claims_deleted_with_it: claims_deleted_with(workload),
        created_at: job.created,
    }
}

/// Collects the causes, and returns the state that the job is in if none of them matters.
fn walk(diagnoser: &mut Diagnoser<'_>) -> State {
    let job = diagnoser.job;
    if job.workload.is_suspended() {
        queue::suspended(diagnoser);
        return State::Starting;
    }
    if job.workload.runs_elsewhere() {
        return queue::managed_elsewhere(diagnoser);
    }
    if !diagnoser.sees_pods() {
        return by_status_alone(diagnoser);
    }
    for set in job.due_sets() {
        creation::explain(diagnoser, set);
        scheduling::explain(diagnoser, set);
        startup::explain(diagnoser, set);
    }
    crash::explain(diagnoser, false);
    for set in &job.sets {
        dependency::explain(diagnoser, set);
    }

    let counts = pod_counts(job);
    let is_enough = counts.running == counts.wanted || (counts.running > 0 && !job.workload.is_gang());
    if is_enough { State::Running } else { State::Starting }
}

/// With no sight of the pods, what the rules foresee is all that there is, and only if the job is not seen to run.
fn by_status_alone(diagnoser: &mut Diagnoser<'_>) -> State {
    let sets = progress::by_set(diagnoser.job.workload);
    if sets.iter().any(|progress| progress.ready_or_done() < progress.set.replicas.value) {
        return State::Starting;
    }
    diagnoser.predictions = Predictions::new(Vec::new(), diagnoser.job);
    State::Running
}

fn conclude(mut diagnoser: Diagnoser<'_>, at_best: State) -> (State, Vec<Cause>) {
    let is_explained = diagnoser.causes.iter().any(|(_, cause)| cause.state <= State::Waiting);
    let unexplained = unexplained(&diagnoser).filter(|_| at_best == State::Starting);
    diagnoser.causes.extend(diagnoser.predictions.into_causes(is_explained));
    if diagnoser.causes.iter().all(|(_, cause)| cause.kind == CauseKind::Dependency && cause.state > State::Waiting) {
        diagnoser.causes.extend(unexplained.map(|cause| (Stage::Running, cause)));
    }
    // What was seen comes before what is only foreseen, and an earlier stage before a later.
    diagnoser.causes.sort_by_key(|(stage, cause)| {
        (cause.state, cause.evidence.is_empty() && *stage > Stage::Queue, *stage, cause.kind)
    });
    let causes: Vec<Cause> = diagnoser.causes.into_iter().map(|(_, cause)| cause).collect();
    // A Job's pods may take turns, so one that has some running is not waiting.
    let takes_turns = at_best == State::Running && !diagnoser.job.workload.is_gang();
    let worst = causes.iter().map(|cause| cause.state).filter(|state| !takes_turns || *state == State::Stuck).min();
    (worst.map_or(at_best, |worst| worst.min(at_best)), causes)
}

/// Nothing has moved for a long time. An image may take that long to pull, so pods that have a node get the doubt.
fn unexplained(diagnoser: &Diagnoser<'_>) -> Option<Cause> {
    let job = diagnoser.job;
    let jobs = job.jobs().map(|live| live.job.created);
    let admitted = job.queue_entry.and_then(|entry| entry.reservation.as_ref()?.since);
    let last_move = job.pods().map(|pod| pod.created).chain(jobs).chain([job.created, admitted]).max().flatten();
    let has_no_node = job.due_sets().any(|set| set.stage() < Stage::Startup);
    let mut uids = job.pods().map(|pod| pod.uid.as_str()).chain([job.uid]);
    let complaints = uids.find_map(|uid| diagnoser.events_about(uid).first().copied().map(Evidence::from_event));
    let is_seen = diagnoser.sees_pods() && !job.workload.runs_elsewhere();
    let state = if has_no_node && is_seen { State::Stuck } else { State::Starting };
    let message = "not all of its pods run, and nothing says why";
    diagnoser.is_long_past(last_move).then(|| {
        Cause::new(CauseKind::Unknown, state, message, "see its controller's log and its pods' nodes").seen(complaints)
    })
}

fn pod_counts(job: &LiveWorkload<'_>) -> PodCounts {
    let count = |pods: usize| i64::try_from(pods).unwrap_or(i64::MAX);
    let live = job.pods().filter(|pod| pod.is_live());
    let missing = job.due_sets().map(LiveSet::missing_pods).fold(0, i64::saturating_add);
    PodCounts {
        wanted: missing.saturating_add(count(live.clone().count())),
        running: count(live.filter(|pod| pod.status.is_running()).count()),
    }
}

fn holdings(job: &LiveWorkload<'_>) -> Holdings {
    let mut accelerators: BTreeMap<&str, Quantity> = BTreeMap::new();
    let requests = job.pods().filter(|pod| pod.holds_a_node()).flat_map(|pod| pod.requests.iter());
    for (resource, amount) in requests.filter(|(resource, _)| resource.contains('/')) {
        let sum = accelerators.entry(resource).or_default();
        *sum = *sum + amount;
    }
    let quota = job.queue_entry.into_iter().flat_map(|entry| &entry.quota);
    Holdings {
        accelerators: accelerators.into_iter().map(|(resource, sum)| (resource.to_owned(), sum.to_string())).collect(),
        kueue_quota: quota.map(|(resource, sum)| (resource.clone(), sum.to_string())).collect(),
    }
}

fn claims_deleted_with(workload: Workload<'_>) -> Vec<DoomedClaim> {
    let claims = workload.claims().into_iter();
    claims.filter_map(|claim| Some(DoomedClaim { field: claim.retention_path?, name: claim.name })).collect()
}
