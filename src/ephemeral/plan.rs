//! The reconciler's decisions: from a job, its pods, their nodes and the time, to what should happen next.
//!
//! A target is written into the status before its pod is touched. That write is a compare-and-swap, so a leader
//! that dies at any point, or one that has lost its Lease without knowing, cannot make the job exceed its limits.

use std::collections::{HashMap, HashSet};

use super::runs::{self, DepartedPod, time_of};
use super::targets::{self, Reason, Selection, TargetInputs};
use super::{by_node, ledger};
use crate::api::Timestamp;
use crate::api::ephemeral_job::EphemeralJob;
use crate::api::ephemeral_job_status::{Run, RunState, Status, condition, stored_time};
use crate::api::pod::Pod;
use crate::api::pod_status::ContainerState;
use crate::text::words::{Plain, counted, some_of};

/// Records in flight cannot be folded, and must fit in the status.
const MAX_IN_FLIGHT: usize = 1000;
/// So many refusals, or failures to start with no success, stop a job however wide it is.
const MAX_SETBACKS: usize = 200;

pub struct Input<'a> {
    pub job: &'a EphemeralJob,
    pub status: &'a Status,
    pub inputs: &'a TargetInputs,
    pub departed: &'a [DepartedPod],
    /// What the API server said to each patch that it refused, by pod uid.
    pub refusals: &'a HashMap<String, String>,
    /// What the API server says while the reconciler lacks the right to add containers.
    pub missing_right: Option<&'a str>,
    /// Why the job may not run at all, as a reason and a message.
    pub fault: Option<(&'static str, String)>,
    /// The CRD drops run records.
    pub is_pruned: bool,
}

pub struct Plan<'a> {
    pub status: Status,
    /// Pods to add the containers to, once the status is stored.
    pub inject: Vec<&'a Pod>,
    pub events: Vec<Event>,
    /// The status is worth a write now. Otherwise it can wait to gather more changes.
    pub is_urgent: bool,
    /// When time alone changes something: the deadline, or the end of the TTL.
    pub wake_at: Option<Timestamp>,
    pub delete: bool,
}

#[derive(Debug, PartialEq)]
pub struct Event {
    pub is_warning: bool,
    pub reason: String,
    pub message: String,
}

pub fn plan<'a>(input: &Input<'a>) -> Plan<'a> {
    let Input { job, status: before, inputs, .. } = *input;
    let mut status = before.clone();
    let now = inputs.now;
    let mut picked = 0;
    match &input.fault {
        // Containers cannot be stopped, so those still running at the end get their results recorded.
        _ if before.is_finished() && before.runs.is_empty() => {}
        _ if before.is_finished() => follow(&mut status, input),
        Some(fault) => {
            if !before.runs.is_empty() {
                follow(&mut status, input);
            }
            status.phase = "Error".to_owned();
            status.set(condition::ERROR, Some(fault.clone()), now);
        }
        None => picked = progress(&mut status, input),
    }

    let is_active = !status.is_finished() && input.fault.is_none();
    let pending: HashSet<&str> =
        status.runs.iter().filter(|run| run.state == RunState::NotStarted).map(|run| run.uid.as_str()).collect();
    let is_due = |pod: &&Pod| is_active && !job.is_paused && pending.contains(&*pod.uid) && !targets::holds(job, pod);
    let inject = inputs.pods.iter().map(AsRef::as_ref).filter(is_due).collect();

    let ended_at = time_of(&status.completion_time).or(time_of(&status.start_time)).or(job.created);
    let finished = if status.is_finished() { ended_at } else { None };
    let expiry = finished.and_then(|finished| finished.checked_add(job.ttl).ok());
    let is_idle = in_flight(&status) == picked;
    Plan {
        inject,
        events: events(before, &status),
        is_urgent: status.phase != before.phase || (picked > 0 && (is_idle || picked * 4 >= job.parallelism)),
        wake_at: if is_active { deadline(job, &status) } else { expiry },
        delete: before.is_finished() && expiry.is_some_and(|expiry| expiry <= now),
        status,
    }
}

fn deadline(job: &EphemeralJob, status: &Status) -> Option<Timestamp> {
    time_of(&status.start_time)?.checked_add(job.deadline?).ok()
}

fn in_flight(status: &Status) -> usize {
    status.runs.iter().filter(|run| !run.state.is_final()).count()
}

fn follow(status: &mut Status, input: &Input<'_>) {
    let pruned =
        ("CRDHasNoRuns", "The installed CRD has no status.runs, so the run records are kept in a condition".to_owned());
    status.set(condition::RUNS_PRUNED, input.is_pruned.then_some(pruned), input.inputs.now);
    for run in status.runs.iter_mut().filter(|run| run.state == RunState::NotStarted) {
        if let Some(message) = input.refusals.get(&run.uid) {
            run.refuse(message);
        }
    }
    ledger::unpack(status);
    runs::update(status, input.job, &input.inputs.pods, input.departed, input.inputs.now);
    runs::tally(status);
    write_off_untraced(status, input);
}

/// An earlier leader may have left counts and no records. Targets that it counted and that no pod now shows may have
/// been entered, so they must use up `replicas`.
fn write_off_untraced(status: &mut Status, input: &Input<'_>) {
    let before = input.status;
    let lost_its_records = before.runs.is_empty() && before.holding(condition::RUNS_PRUNED).is_some();
    let untraced = before.targets().saturating_sub(status.targets());
    if lost_its_records && untraced > 0 && input.job.replicas.is_some() {
        status.folded.failed = status.folded.failed.saturating_add(untraced);
        runs::tally(status);
        let message = format!(
            "Pods that were picked, but have no record and cannot be found: {untraced}. They count as \
             failed, and towards replicas"
        );
        status.set(condition::RESULTS_LOST, Some(("NoRecords", message)), input.inputs.now);
    }
}

/// One step of a job that is under way. Returns how many targets it picked.
fn progress(status: &mut Status, input: &Input<'_>) -> usize {
    let job = input.job;
    let now = input.inputs.now;
    status.start_time.get_or_insert(stored_time(now));
    status.set(condition::INITIALIZED, Some(("Started", "The job has started".to_owned())), now);
    status.set(condition::ERROR, None, now);
    follow(status, input);

    let selection = targets::select(job, input.inputs);
    let is_live = |reason: &Reason| !matches!(reason, Reason::Deleting | Reason::Finished);
    let matched = selection.chosen.len() + selection.left_out.iter().filter(|(_, reason)| is_live(reason)).count();
    status.matched = matched.try_into().unwrap_or(i32::MAX);
    let queue = queue(status, job, &selection);
    let (slots, halt) = capacity(status, job);
    let slots = slots.saturating_sub(lingering(status, job, &selection));
    let has_begun = !status.runs.is_empty() || !status.folded.is_none();
    let is_empty = !has_begun && queue.is_empty();
    status.set(condition::MATCHED_EMPTY, is_empty.then(|| why_empty(&selection)), now);
    let not_permitted = input.missing_right.map(|message| ("NotPermitted".to_owned(), message.to_owned()));
    let (reason, message) = not_permitted.or_else(|| why_blocked(status)).unzip();
    status.set(condition::CONTAINERS_WAITING, reason.as_deref().zip(message), now);

    if has_begun && in_flight(status) == 0 && (queue.is_empty() || halt.is_some()) {
        let outcome = format!("{} succeeded and {} failed", status.succeeded, status.failed);
        let replaced = by_node::replaced(job, &status.runs);
        match halt {
            Some((reason, why)) if !queue.is_empty() => {
                let message = format!("Stopped with {} left: {why}", counted(queue.len(), "pod"));
                finish(status, "Failed", reason, message, now);
            }
            _ if status.failed > replaced => finish(status, "Failed", "TargetsFailed", outcome, now),
            _ => finish(status, "Succeeded", "Completed", outcome, now),
        }
        return 0;
    }
    if deadline(job, status).is_some_and(|deadline| deadline <= now) {
        let message = format!(
            "The deadline passed with {} in progress and {} not started",
            counted(in_flight(status), "pod"),
            queue.len()
        );
        finish(status, "Failed", "DeadlineExceeded", message, now);
        return 0;
    }

    let picked = if job.is_paused || halt.is_some() { 0 } else { slots.min(queue.len()) };
    status.runs.extend(queue.into_iter().take(picked).map(Run::assigned));
    runs::tally(status);
    let is_moving = status.running > 0
        || (status.succeeded.saturating_add(status.failed) > 0
            && status.holding(condition::CONTAINERS_WAITING).is_none());
    status.phase = if job.is_paused {
        "Paused"
    } else if is_moving {
        "Running"
    } else {
        "Waiting"
    }
    .to_owned();
    picked
}

/// The pods still to enter, in order. `replicas` counts every pod ever entered, so churn cannot raise the total.
pub fn queue<'a>(status: &Status, job: &EphemeralJob, selection: &Selection<'a>) -> Vec<&'a Pod> {
    let recorded: HashSet<&str> = status.runs.iter().map(|run| run.uid.as_str()).collect();
    let folded = usize::try_from(status.folded.succeeded.saturating_add(status.folded.failed)).unwrap_or(0);
    let entered = status.runs.iter().filter(|run| !run.was_refused()).count() + folded;
    let is_reserve = |reason: &Reason| matches!(reason, Reason::OverReplicas | Reason::SameNode);
    let reserves = selection.left_out.iter().filter(|(_, reason)| is_reserve(reason)).map(|(pod, _)| pod);
    let mut taken_nodes: HashSet<&str> =
        status.runs.iter().filter(|run| !run.frees_its_node()).map(|run| run.node.as_str()).collect();
    // A run that has been folded shows only in its pod.
    let unrecorded = selection.chosen.iter().filter(|pod| targets::holds(job, pod) && !recorded.contains(&*pod.uid));
    taken_nodes.extend(unrecorded.map(|pod| &*pod.node));
    let untouched = selection
        .chosen
        .iter()
        .chain(reserves)
        .filter(|pod| !recorded.contains(&*pod.uid) && !targets::holds(job, pod))
        .filter(|pod| !job.is_per_node || taken_nodes.insert(&pod.node));
    untouched.copied().take(job.replicas.map_or(usize::MAX, |replicas| replicas.saturating_sub(entered))).collect()
}

/// How many more pods may be in flight, and why the job should go no further, if it should not.
fn capacity(status: &Status, job: &EphemeralJob) -> (usize, Option<(&'static str, String)>) {
    // Until one pod shows that the template works, a failure to start keeps its slot: a typo must not spread.
    let is_proven = status.folded.succeeded > 0 || status.runs.iter().any(Run::proves_the_template);
    let suspects: Vec<&Run> = status.runs.iter().filter(|run| !is_proven && run.failed_to_start()).collect();
    let width = job.parallelism.min(MAX_IN_FLIGHT);
    let halt = match suspects.first().and_then(|run| run.reason.as_deref()) {
        Some(reason) if suspects.len() >= width.min(MAX_SETBACKS) => {
            Some(("FirstBatchFailed", format!("every pod of the first batch failed to start ({reason})")))
        }
        _ if status.runs.iter().filter(|run| run.was_refused()).count() >= MAX_SETBACKS => {
            Some(("TooManyRefusals", format!("{MAX_SETBACKS} pods refused the containers")))
        }
        _ => None,
    };
    (width.saturating_sub(in_flight(status) + suspects.len()), halt)
}

/// Pods that have failed while another of the job's containers runs on. They keep their slots.
fn lingering(status: &Status, job: &EphemeralJob, selection: &Selection<'_>) -> usize {
    let open: HashSet<&str> =
        status.runs.iter().filter(|run| !run.state.is_final()).map(|run| run.uid.as_str()).collect();
    let is_running = |pod: &Pod| {
        !pod.is_finished
            && pod.containers_of(&job.uid).any(|container| matches!(container.state, ContainerState::Running { .. }))
    };
    selection.chosen.iter().filter(|pod| is_running(pod) && !open.contains(&*pod.uid)).count()
}

fn finish(status: &mut Status, phase: &str, reason: &str, message: String, now: Timestamp) {
    status.phase = phase.to_owned();
    status.completion_time = Some(stored_time(now));
    status.set(if phase == "Failed" { condition::FAILED } else { condition::SUCCEEDED }, Some((reason, message)), now);
}

fn why_empty(selection: &Selection<'_>) -> (&'static str, String) {
    match selection.left_out.len() {
        0 => ("NoMatchingPod", "The selector matches no pod".to_owned()),
        _ => ("AllLeftOut", format!("Every matching pod is left out: {}", selection.why_left_out())),
    }
}

fn why_blocked(status: &Status) -> Option<(String, String)> {
    let blocked = || status.runs.iter().filter(|run| run.is_blocked());
    let first = blocked().next()?;
    Some((
        first.reason.clone()?,
        format!("Waiting on {}: {}", some_of(blocked().map(|run| run.pod.as_str())), first.describe(", ")),
    ))
}

/// One event for each condition that has come true, and one for all new failures.
fn events(before: &Status, after: &Status) -> Vec<Event> {
    let mut events = Vec::new();
    let failed_before: HashSet<&str> =
        before.runs.iter().filter(|run| run.state == RunState::Failed).map(|run| run.uid.as_str()).collect();
    let failures =
        || after.runs.iter().filter(|run| run.state == RunState::Failed && !failed_before.contains(run.uid.as_str()));
    if after.failed > before.failed
        && let Some(first) = failures().next()
    {
        let message = format!(
            "Failed on {}. On {}: {}",
            some_of(failures().map(|run| run.pod.as_str())),
            Plain(&first.pod),
            first.describe(", ")
        );
        events.push(Event { is_warning: true, reason: "TargetFailed".to_owned(), message });
    }
    let held_before: HashSet<&str> =
        before.conditions.iter().filter(|old| old.status == "True").map(|old| old.kind.as_str()).collect();
    for new in after.conditions.iter().filter(|new| new.status == "True" && !held_before.contains(new.kind.as_str())) {
        let is_warning =
            ![condition::INITIALIZED, condition::SUCCEEDED, condition::RUNS_PRUNED].contains(&new.kind.as_str());
        events.push(Event { is_warning, reason: new.reason.clone(), message: new.message.clone() });
    }
    events
}

#[cfg(test)]
mod tests;
