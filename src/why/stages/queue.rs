//! Why a job is suspended.

use crate::api::condition::Condition;
use crate::api::kueue;
use crate::facts::cluster_queue::ClusterQueue;
use crate::facts::kueue_workload::{KueueWorkload, READY_TIMEOUT};
use crate::facts::local_queue::LocalQueue;
use crate::finding::{CauseKind, Stage};
use crate::text::words::{Quoted, ordinal, times};
use crate::why::diagnoser::Diagnoser;
use crate::why::diagnosis::{Evidence, State};
use crate::why::holders::Pool;
use crate::why::observation::Observation;
use crate::why::patience;

/// After this many evictions for pods that were not ready, another try is unlikely to differ.
const MAX_READY_TIMEOUTS: i64 = 3;

/// What Kueue makes of a job that it has not admitted.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    /// It would fit once others finish.
    Busy,
    /// No amount of waiting helps.
    NeverFits,
    /// Its queue is missing, stopped or set up wrongly.
    Misconfigured,
    Undecided,
}

/// The reasons of the QuotaReserved condition, and of the Events that go with it.
const REASONS: [(&str, Verdict); 8] = [
    ("WaitingForQuota", Verdict::Busy),
    ("WaitingForPreemptedWorkloads", Verdict::Busy),
    ("WaitingForPodsReady", Verdict::Busy),
    ("ExceedsMaxQuota", Verdict::NeverFits),
    ("NoMatchingFlavor", Verdict::NeverFits),
    ("Misconfigured", Verdict::Misconfigured),
    ("Suspended", Verdict::Misconfigured),
    ("Inadmissible", Verdict::Misconfigured),
];

/// Older releases give only the reason Pending. The first phrase that the message has decides.
const PHRASES: [(&str, Verdict); 18] = [
    ("insufficient unused quota", Verdict::Busy),
    ("Pending the preemption", Verdict::Busy),
    ("waiting for all admitted workloads", Verdict::Busy),
    (" to fit", Verdict::Undecided),
    ("maximum capacity", Verdict::NeverFits),
    ("unavailable in ClusterQueue", Verdict::NeverFits),
    ("doesn't match", Verdict::NeverFits),
    ("untolerated taint", Verdict::NeverFits),
    ("does not support", Verdict::NeverFits),
    ("supports only", Verdict::NeverFits),
    ("does not contain", Verdict::NeverFits),
    ("no topology domains", Verdict::NeverFits),
    ("LimitRange", Verdict::NeverFits),
    ("validation failed", Verdict::NeverFits),
    ("is inactive", Verdict::Misconfigured),
    ("doesn't exist", Verdict::Misconfigured),
    ("not found", Verdict::Misconfigured),
    ("is stopped", Verdict::Misconfigured),
];

fn verdict(reason: &str, message: &str) -> Verdict {
    let by_reason = REASONS.iter().find(|(known, _)| *known == reason);
    let by_phrase = || PHRASES.iter().find(|(phrase, _)| message.contains(phrase));
    by_reason.or_else(by_phrase).map_or(Verdict::Undecided, |(_, verdict)| *verdict)
}

fn observe(state: State, symptom: impl Into<String>) -> Observation {
    Observation::new(CauseKind::Kueue, Stage::Queue, state, symptom)
}

pub fn explain(diagnoser: Diagnoser<'_>) -> Option<Observation> {
    let workload = diagnoser.job.workload;
    match diagnoser.job.queue_entry {
        Some(entry) => with_a_workload(diagnoser, entry),
        None if workload.queue_label().is_empty() && !workload.is_queued_by_its_owner() => {
            let state = diagnoser.starting_or_stuck(patience::CONTROLLER, diagnoser.job.created);
            let held = Observation::new(
                CauseKind::Held,
                Stage::Queue,
                state,
                "it is suspended, and it is in no queue that would resume it",
            );
            let field = workload.suspend_field();
            Some(held.at(field).fix(format!("set {} to false", field.path())))
        }
        None => Some(without_a_workload(diagnoser)),
    }
}

fn without_a_workload(diagnoser: Diagnoser<'_>) -> Observation {
    let job = diagnoser.job;
    let complaint = diagnoser.newest_warning(job.uid).map(Evidence::from_event);
    let observation = if diagnoser.facts.could_not_read(kueue::WORKLOAD) {
        observe(State::Waiting, "Kueue has not admitted it")
            .fix("ask an admin for the right to read Workloads, which say why")
    } else {
        observe(diagnoser.starting_or_stuck(patience::KUEUE, job.created), "Kueue has not created a Workload for it")
            .fix("ask an admin whether Kueue is running, and whether it manages this kind of job in this namespace")
    };
    observation.at(job.workload.queue_label()).seen(complaint)
}

fn with_a_workload(diagnoser: Diagnoser<'_>, entry: &KueueWorkload) -> Option<Observation> {
    let quote = |condition: &Condition| Evidence::from_condition("Workload", &entry.name, condition);
    let eviction = entry.eviction.as_ref().map(quote);
    if entry.is_deactivated {
        let fix = format!("fix what led to that, then set spec.active to true on Workload/{}", entry.name);
        return Some(
            observe(State::Stuck, "Kueue has deactivated its Workload, and will not admit it again")
                .fix(fix)
                .seen(eviction),
        );
    }
    if let Some(finish) = &entry.finish {
        // Kueue replaces a Workload that no longer matches its job.
        let state = diagnoser.starting_or_stuck(patience::KUEUE, finish.since);
        return Some(
            observe(state, "Kueue counts it as finished, and will not admit it again")
                .fix("create the job under a new name")
                .seen([quote(finish)]),
        );
    }
    if let Some(admission) = entry.admission.as_ref().filter(|_| eviction.is_none()) {
        return not_resumed(diagnoser, entry, admission);
    }
    let is_reserved = entry.reservation.as_ref().is_some_and(|condition| condition.is_true);
    if let Some(check) = entry.open_checks.iter().find(|check| check.is_rejected || (is_reserved && eviction.is_none()))
    {
        let said = (!check.message.is_empty()).then(|| Evidence::new("Workload", &entry.name, &check.message));
        let name = Quoted(&check.name);
        let observation = if check.is_rejected {
            observe(State::Stuck, format!("the admission check {name} rejected it"))
                .fix("ask an admin why that check rejected the job")
        } else {
            observe(State::Waiting, format!("it waits for the admission check {name}"))
                .fix("wait, or ask an admin about that check")
                .proven_wait()
        };
        return Some(observation.seen(said));
    }
    Some(pending(diagnoser, entry).seen(eviction))
}

fn not_resumed(diagnoser: Diagnoser<'_>, entry: &KueueWorkload, admission: &Condition) -> Option<Observation> {
    if !diagnoser.has_run_out(patience::KUEUE, admission.since) {
        return None;
    }
    let complaint = diagnoser.newest_warning(diagnoser.job.uid).map(Evidence::from_event);
    let symptom =
        format!("Kueue has admitted it, but it has stayed suspended{}", diagnoser.for_how_long(admission.since));
    let fix = "ask an admin to read Kueue's log; a webhook or a policy may refuse Kueue's update to the job";
    Some(observe(State::Stuck, symptom).fix(fix).seen(complaint).seen([Evidence::from_condition(
        "Workload",
        &entry.name,
        admission,
    )]))
}

/// The condition, or the newest Event where the condition only says that Kueue has yet to look.
fn latest_verdict(diagnoser: Diagnoser<'_>, entry: &KueueWorkload) -> (Verdict, Option<Evidence>) {
    let condition = entry.reservation.as_ref();
    let of_condition = condition.map_or(Verdict::Undecided, |it| verdict(&it.reason, &it.message));
    let since = condition.and_then(|condition| condition.since);
    let event =
        diagnoser.newest_warning(&entry.uid).filter(|event| since.is_none_or(|since| event.last_seen >= Some(since)));
    match event.filter(|_| of_condition == Verdict::Undecided && entry.eviction.is_none()) {
        Some(event) => (verdict(&event.reason, &event.message), Some(Evidence::from_event(event))),
        None => (of_condition, condition.map(|it| Evidence::from_condition("Workload", &entry.name, it))),
    }
}

fn pending(diagnoser: Diagnoser<'_>, entry: &KueueWorkload) -> Observation {
    let (verdict, evidence) = latest_verdict(diagnoser, entry);
    let label = diagnoser.job.workload.queue_label();
    let observation = match verdict {
        Verdict::NeverFits => observe(State::Stuck, "Kueue cannot admit it")
            .because(never_fits(entry))
            .at(label)
            .fix("change the job to meet what Kueue says, use another queue, or ask an admin for more quota"),
        Verdict::Misconfigured => {
            observe(diagnoser.starting_or_stuck(patience::MISSING_OBJECT, entry.created), "Kueue cannot admit it")
                .at(label)
                .fix("fix what Kueue names, or use another queue")
        }
        Verdict::Busy | Verdict::Undecided if entry.eviction.as_ref().is_some_and(|it| it.reason == READY_TIMEOUT) => {
            return timed_out(entry);
        }
        Verdict::Busy | Verdict::Undecided => waiting_its_turn(diagnoser, entry, verdict),
    };
    observation.seen(evidence)
}

fn never_fits(entry: &KueueWorkload) -> String {
    let said = entry.reservation.as_ref().map_or("", |condition| &condition.message);
    let too_much =
        entry.requests.iter().find(|(resource, _)| said.contains(&format!("insufficient quota for {resource} ")));
    too_much
        .map(|(resource, amount)| format!("it needs {amount} {resource}, which is more than its queue can ever give"))
        .unwrap_or_default()
}

fn timed_out(entry: &KueueWorkload) -> Observation {
    let state = if entry.ready_timeouts >= MAX_READY_TIMEOUTS { State::Stuck } else { State::Waiting };
    let symptom = format!("Kueue has admitted, evicted and requeued it {}", times(entry.ready_timeouts));
    let fix = "run jobgate why again while its pods exist, to see what holds them up; if they are only slow, ask an admin to raise Kueue's waitForPodsReady timeout";
    observe(state, symptom).because("its pods did not become ready in time").fix(fix).proven_wait()
}

fn waiting_its_turn(diagnoser: Diagnoser<'_>, entry: &KueueWorkload, verdict: Verdict) -> Observation {
    let local = diagnoser.facts.get::<LocalQueue>(diagnoser.namespace, &entry.local_queue).present();
    let queue = local.map_or("", |local| local.cluster_queue.as_str());
    let place = diagnoser.context.queue_order().place(queue, diagnoser.namespace, &entry.name);
    let symptom = match &place {
        Some(place) => format!(
            "it is {} of {} in the queue {}",
            ordinal(place.position + 1),
            place.length,
            Quoted(&entry.local_queue)
        ),
        None => format!("it waits in the queue {}", Quoted(&entry.local_queue)),
    };
    let mut waiting = observe(State::Waiting, symptom).fix("wait, use a higher priority, or use another queue");
    if let Some(preemption) = entry.eviction.as_ref().filter(|eviction| eviction.reason == "Preempted") {
        waiting.remark = describe_preemption(diagnoser, preemption);
    }

    let is_strict = diagnoser.facts.get::<ClusterQueue>("", queue).present().is_some_and(|queue| queue.is_strict_fifo);
    let is_first = place.as_ref().is_some_and(|place| place.position == 0);
    let head = place.filter(|place| is_strict && place.position > 0).map(|place| place.head);
    if let Some((namespace, name)) = head
        && let Some(head) = diagnoser.facts.get::<KueueWorkload>(namespace, name).present()
    {
        let title = diagnoser.name_other_job(namespace, &head.job_title());
        return behind_the_head(Diagnoser { namespace, ..diagnoser }, head, &title, waiting);
    }
    // In a StrictFIFO queue, a head that jobgate cannot see leaves the rest untouched too.
    let is_untouched = entry.reservation.is_none() && entry.eviction.is_none() && verdict == Verdict::Undecided;
    if is_untouched && is_first && !is_strict && diagnoser.has_run_out(patience::SILENCE, entry.created) {
        return Observation { state: State::Stuck, ..waiting }
            .because(format!("Kueue has not looked at its Workload{}", diagnoser.for_how_long(entry.created)))
            .fix("ask an admin whether Kueue is running");
    }
    waiting.is_proven_wait = verdict == Verdict::Busy;
    waiting.because(short_resource(diagnoser, entry, queue).unwrap_or_default())
}

/// Such as "it was preempted 4m ago by JobSet/urgent". Kueue names the preemptor only by the uid of its Workload.
fn describe_preemption(diagnoser: Diagnoser<'_>, eviction: &Condition) -> String {
    let when = eviction.since.map(|time| format!(" {} ago", diagnoser.time_since(time))).unwrap_or_default();
    let uid = eviction.message.split_once("(UID: ").and_then(|(_, rest)| rest.split([',', ')']).next());
    match uid.and_then(|uid| diagnoser.context.queue_order().job_of_workload(uid)) {
        Some((namespace, title)) => format!("it was preempted{when} by {}", diagnoser.name_other_job(namespace, title)),
        None => format!("it was preempted{when}"),
    }
}

/// `diagnoser` looks at the namespace of the head.
fn behind_the_head(diagnoser: Diagnoser<'_>, head: &KueueWorkload, title: &str, waiting: Observation) -> Observation {
    match latest_verdict(diagnoser, head) {
        (Verdict::NeverFits, evidence) => Observation { state: State::Stuck, ..waiting }
            .because(format!("the queue is StrictFIFO, and {title} at its head can never be admitted"))
            .fix(format!(
                "ask the owner of {title} to make it smaller or take it out of the queue, or use another queue"
            ))
            .seen(evidence)
            .proven_wait(),
        _ => waiting.because(format!("the queue is StrictFIFO, so {title} must be admitted first")).proven_wait(),
    }
}

/// The resource that is short, and the jobs that hold it in the same ClusterQueue or its cohort.
fn short_resource(diagnoser: Diagnoser<'_>, entry: &KueueWorkload, queue: &str) -> Option<String> {
    let said = &entry.reservation.as_ref()?.message;
    let short = said.split("unused quota for ").skip(1).filter_map(|rest| rest.split(' ').next());
    let resource = short.min_by_key(|resource| !resource.contains('/'))?;
    let cohort_of = |queue: &str| {
        diagnoser.facts.get::<ClusterQueue>("", queue).present().and_then(|it| it.holder.cohort.as_deref())
    };
    let list_shares = || {
        let mut shares = Vec::new();
        for (namespace, other) in diagnoser.facts.everywhere::<KueueWorkload>() {
            let Some(its_queue) = other.cluster_queue.as_deref() else { continue };
            if its_queue == queue || (cohort_of(queue).is_some() && cohort_of(its_queue) == cohort_of(queue)) {
                shares.extend(other.quota.get(resource).map(|amount| ((namespace, other.job_title()), *amount)));
            }
        }
        shares
    };
    let pool = cohort_of(queue).map_or(Pool::ClusterQueue(queue.to_owned()), |cohort| Pool::Cohort(cohort.to_owned()));
    let holders =
        diagnoser.context.holders.describe(pool, resource, (diagnoser.namespace, &entry.job_title()), list_shares);
    Some(holders.map_or(format!("it waits for {resource}"), |holders| format!("it waits for {resource}, {holders}")))
}
