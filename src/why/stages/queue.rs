//! Why a job is suspended, or left to a controller that does nothing.

use crate::api::kueue;
use crate::facts::kueue_workload::KueueWorkload;
use crate::facts::local_queue::LocalQueue;
use crate::finding::{CauseKind, Stage};
use crate::text::words::Quoted;
use crate::why::diagnoser::Diagnoser;
use crate::why::diagnosis::{Cause, Evidence, State};
use crate::why::holders::Pool;
use crate::workload::progress;

/// What Kueue says when a job would fit once others finish. Anything else that it says needs somebody to act.
const BUSY: [&str; 7] = [
    "insufficient unused quota",
    "allows to fit",
    "allow to fit",
    "Pending the preemption",
    "Workload no longer fits",
    "waiting for all admitted workloads",
    "overlapping preemption targets",
];
/// What Kueue says when no amount of waiting helps.
const HOPELESS: [&str; 14] = [
    "maximum capacity",
    "unavailable in ClusterQueue",
    "doesn't match",
    "untolerated taint",
    "is inactive",
    "doesn't exist",
    "not found",
    "is stopped",
    "does not support",
    "supports only",
    "does not contain",
    "no topology domains",
    "LimitRange",
    "validation failed",
];

pub fn suspended(diagnoser: &mut Diagnoser<'_>) {
    let workload = diagnoser.job.workload;
    let cause = match diagnoser.job.queue_entry {
        Some(entry) => in_the_queue(diagnoser, entry),
        None if workload.queue_label().is_empty() && !workload.is_queued_by_its_owner() => {
            let cause = Cause::new(
                CauseKind::Held,
                State::Stuck,
                "it is suspended, and in no queue that would resume it",
                "set spec.suspend to false",
            );
            Some(cause.at(workload.suspend_field()))
        }
        None => Some(not_in_the_queue(diagnoser)),
    };
    if let Some(cause) = cause {
        diagnoser.add(cause, None, Stage::Queue);
    }
}

fn not_in_the_queue(diagnoser: &Diagnoser<'_>) -> Cause {
    let complaint = diagnoser.events_about(diagnoser.job.uid).first().map(|event| Evidence::from_event(event));
    let (state, message, fix) = if diagnoser.facts.could_not_read(kueue::WORKLOAD) {
        (State::Waiting, "Kueue has not admitted it", "ask somebody who may read its Workload")
    } else {
        let state = if complaint.is_some() || diagnoser.has_had_time(diagnoser.job.created) {
            State::Stuck
        } else {
            State::Starting
        };
        (
            state,
            "Kueue has made no Workload for it",
            "see that Kueue is running, and manages this kind and this namespace",
        )
    };
    Cause::new(CauseKind::Kueue, state, message, fix).at(diagnoser.job.workload.queue_label()).seen(complaint)
}

fn in_the_queue(diagnoser: &Diagnoser<'_>, entry: &KueueWorkload) -> Option<Cause> {
    let cause = |state: State, message: &str, fix: &str| Cause::new(CauseKind::Kueue, state, message, fix);
    let eviction =
        entry.eviction.as_ref().map(|condition| Evidence::from_condition("Workload", &entry.name, condition));
    if entry.is_deactivated || entry.is_finished {
        let fix = format!(
            "mend what led to that, then set spec.active to true on Workload/{}, or make the job again",
            entry.name
        );
        return Some(cause(State::Stuck, "Kueue will not consider its Workload again", &fix).seen(eviction));
    }
    if entry.is_admitted && eviction.is_none() {
        return None;
    }
    let reservation = entry.reservation.as_ref();
    let is_reserved = reservation.is_some_and(|condition| condition.is_true);
    if let Some(check) = entry.open_checks.iter().find(|check| check.is_rejected || is_reserved) {
        let (state, verb) =
            if check.is_rejected { (State::Stuck, "rejected it") } else { (State::Waiting, "has yet to pass it") };
        let said = (!check.message.is_empty()).then(|| Evidence::new("Workload", &entry.name, &check.message));
        return Some(
            cause(state, &format!("the admission check {} {verb}", Quoted(&check.name)), "see that check's controller")
                .seen(said),
        );
    }

    let said = reservation.map_or("", |condition| &condition.message);
    let evidence = reservation
        .map(|condition| Evidence::from_condition("Workload", &entry.name, condition))
        .into_iter()
        .chain(eviction);
    let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    if has_any(&HOPELESS) && !has_any(&BUSY) {
        let fix = "change the job or its queue to meet what Kueue says, or use another queue";
        return Some(
            cause(State::Stuck, "Kueue cannot admit it", fix).at(diagnoser.job.workload.queue_label()).seen(evidence),
        );
    }
    let message = match holders(diagnoser, entry, said) {
        _ if diagnoser.predictions.has(CauseKind::Kueue) => "Kueue has not admitted it".to_owned(),
        Some(holders) => format!("it waits in the queue {} for {holders}", Quoted(&entry.local_queue)),
        None => format!("it waits its turn in the queue {}", Quoted(&entry.local_queue)),
    };
    Some(cause(State::Waiting, &message, "wait, raise its priority, or use another queue").seen(evidence))
}

/// The resource that is short, and the jobs that have it in the same ClusterQueue.
fn holders(diagnoser: &Diagnoser<'_>, entry: &KueueWorkload, said: &str) -> Option<String> {
    let resource = said.split_once("unused quota for ")?.1.split(' ').next()?;
    let queue = &diagnoser.facts.get::<LocalQueue>(diagnoser.namespace, &entry.local_queue).present()?.cluster_queue;
    let list_shares = || {
        let mut shares = Vec::new();
        for (namespace, other) in diagnoser.facts.everywhere::<KueueWorkload>() {
            let amount = other.quota.get(resource).filter(|_| other.cluster_queue.as_ref() == Some(queue));
            shares.extend(amount.map(|amount| ((namespace, other.job_title()), *amount)));
        }
        shares
    };
    let pool = Pool::ClusterQueue(queue.clone());
    let holders =
        diagnoser.context.holders.describe(pool, resource, (diagnoser.namespace, &entry.job_title()), list_shares);
    Some(holders.map_or(resource.to_owned(), |holders| format!("{resource}, {holders}")))
}

/// Its Jobs and pods are another controller's to make, perhaps in another cluster, so only its status can be seen.
pub fn managed_elsewhere(diagnoser: &mut Diagnoser<'_>) -> State {
    let (status, manager) = (diagnoser.job.workload.status(), diagnoser.job.workload.manager_field());
    if progress::is_active(&progress::by_set(diagnoser.job.workload)) {
        return State::Running;
    }
    if status.is_empty() && diagnoser.has_had_time(diagnoser.job.created) {
        let message = format!("it is handed to the controller {}, which has not touched it", Quoted(manager.text()));
        let cause = Cause::new(
            CauseKind::Held,
            State::Stuck,
            message,
            "run that controller, or make the job again without managedBy",
        );
        diagnoser.add(cause.at(manager), None, Stage::Creation);
    }
    State::Starting
}
