//! Why a job is suspended, or left to a controller that does nothing.

use super::answer::{Cause, CauseKind, Evidence, State};
use super::case::Case;
use super::gang::Stage;
use super::holders::Pool;
use super::records::QueueEntry;
use crate::facts::local_queue::LocalQueue;
use crate::text::words::Quoted;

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

pub fn suspended(case: &mut Case<'_>) {
    let workload = case.gang.workload;
    let cause = match case.gang.queue_entry {
        Some(entry) => in_the_queue(case, entry),
        None if workload.queue_label().is_empty() && !workload.is_queued_by_its_owner() => {
            let cause = Cause::new(
                CauseKind::Held,
                State::Stuck,
                "it is suspended, and in no queue that would resume it",
                "set spec.suspend to false",
            );
            Some(cause.at(workload.spec.get("suspend")))
        }
        None => Some(not_in_the_queue(case)),
    };
    if let Some(cause) = cause {
        case.add(cause, None, Stage::Queue);
    }
}

fn not_in_the_queue(case: &Case<'_>) -> Cause {
    let complaint = case.gang.namespace.events_of(case.gang.uid).first().map(|event| event.evidence());
    let (state, message, fix) = if case.inquiry.records.unread.has("workloads") {
        (State::Waiting, "Kueue has not admitted it", "ask somebody who may read its Workload")
    } else {
        let state =
            if complaint.is_some() || case.has_had_time(case.gang.created) { State::Stuck } else { State::Starting };
        (
            state,
            "Kueue has made no Workload for it",
            "see that Kueue is running, and manages this kind and this namespace",
        )
    };
    Cause::new(CauseKind::Kueue, state, message, fix).at(case.gang.workload.queue_label()).seen(complaint)
}

fn in_the_queue(case: &Case<'_>, entry: &QueueEntry) -> Option<Cause> {
    let cause = |state: State, message: &str, fix: &str| Cause::new(CauseKind::Kueue, state, message, fix);
    let eviction = entry.eviction.as_ref().map(|condition| condition.evidence("Workload", &entry.name));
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
    let evidence = reservation.map(|condition| condition.evidence("Workload", &entry.name)).into_iter().chain(eviction);
    let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    if has_any(&HOPELESS) && !has_any(&BUSY) {
        let fix = "change the job or its queue to meet what Kueue says, or use another queue";
        return Some(
            cause(State::Stuck, "Kueue cannot admit it", fix).at(case.gang.workload.queue_label()).seen(evidence),
        );
    }
    let message = match holders(case, entry, said) {
        _ if case.foreseen.has(CauseKind::Kueue) => "Kueue has not admitted it".to_owned(),
        Some(holders) => format!("it waits in the queue {} for {holders}", Quoted(&entry.local_queue)),
        None => format!("it waits its turn in the queue {}", Quoted(&entry.local_queue)),
    };
    Some(cause(State::Waiting, &message, "wait, raise its priority, or use another queue").seen(evidence))
}

/// The resource that is short, and the jobs that have it in the same ClusterQueue.
fn holders(case: &Case<'_>, entry: &QueueEntry, said: &str) -> Option<String> {
    let resource = said.split_once("unused quota for ")?.1.split(' ').next()?;
    let queue = &case.facts.get::<LocalQueue>(case.namespace, &entry.local_queue).present()?.cluster_queue;
    let list_shares = || {
        let mut shares = Vec::new();
        for (name, namespace) in &case.inquiry.records.namespaces {
            for other in namespace.queue_entries.values().filter(|other| other.cluster_queue.as_ref() == Some(queue)) {
                shares.extend(other.quota.get(resource).map(|amount| ((name.as_str(), other.owner.as_str()), *amount)));
            }
        }
        shares
    };
    let pool = Pool::ClusterQueue(queue.clone());
    let holders = case.inquiry.holders.describe(pool, resource, (case.namespace, &entry.owner), list_shares);
    Some(holders.map_or(resource.to_owned(), |holders| format!("{resource}, {holders}")))
}

/// Its Jobs and pods are another controller's to make, perhaps in another cluster, so only its status can be seen.
pub fn managed_elsewhere(case: &mut Case<'_>) -> State {
    let (status, manager) = (case.gang.object.get("status"), case.gang.workload.spec.get("managedBy"));
    let mut counts = status.get("replicatedJobsStatus").items().chain([status]);
    if counts.any(|counts| counts.get("active").int().is_some_and(|active| active > 0)) {
        return State::Running;
    }
    if status.is_empty() && case.has_had_time(case.gang.created) {
        let message = format!("it is handed to the controller {}, which has not touched it", Quoted(manager.text()));
        let cause = Cause::new(
            CauseKind::Held,
            State::Stuck,
            message,
            "run that controller, or make the job again without managedBy",
        );
        case.add(cause.at(manager), None, Stage::Creation);
    }
    State::Starting
}
