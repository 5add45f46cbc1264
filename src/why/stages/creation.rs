//! Why Jobs or pods were never created.

use super::quota;
use super::refusals::Refusal;
use crate::facts::event::Event;
use crate::finding::{CauseKind, Stage};
use crate::text::words::{Quoted, pods};
use crate::why::diagnoser::Diagnoser;
use crate::why::diagnosis::{Evidence, State};
use crate::why::observation::Observation;
use crate::why::patience;
use crate::workload::{ExpansionFailure, LiveSet};

/// Under exclusive placement, JobSet's webhook holds a Job's other pods back until its first has a node.
const HELD_BACK: [&str; 3] = ["leader pod", "follower pod", "does not have topology label"];

pub fn explain<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>) -> Vec<Observation> {
    let mut observations = Vec::new();
    if let Some(pod) = set.live_pods().find(|pod| pod.lacks_its_claim())
        && let Some(event) = diagnoser.events_about(&pod.uid).into_iter().find(|event| event.reason == "FailedBinding")
    {
        observations.push(refused(
            diagnoser,
            set,
            format!("the claim of the pod {} cannot be created", pod.name),
            event,
        ));
    }
    let missing = set.missing_pods();
    if missing == 0 {
        return observations;
    }
    let pods = pods(missing);
    let of_which =
        if diagnoser.job.workload.is_custom_resource() { format!(" of {}", set.template.name) } else { String::new() };
    let symptom = format!("{pods}{of_which} cannot be created");
    observations.extend(match latest_refusal(diagnoser, set) {
        Some(event) => Some(refused(diagnoser, set, symptom, event)),
        None => quota::used_up(diagnoser, set, symptom.clone()).or_else(|| still_suspended(diagnoser, set, symptom)),
    });
    observations
}

/// A refusal that is older than the Job's newest pod has been overcome.
fn latest_refusal<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'_>) -> Option<&'a Event> {
    let is_refusal = |event: &&Event| {
        event.reason == "FailedCreate" && !HELD_BACK.iter().any(|phrase| event.message.contains(phrase))
    };
    for live in set.jobs.iter().filter(|live| live.missing_pods() > 0) {
        let last_success = live.pods.iter().filter_map(|pod| pod.created).chain(live.job.changed).max();
        // The Job controller waits at least this long before it tries again.
        let is_current = |event: &&Event| {
            event.last_seen.zip(last_success).is_none_or(|(seen, success)| success.duration_since(seen).as_secs() < 2)
        };
        if let Some(event) = diagnoser.events_about(&live.job.uid).into_iter().find(is_refusal).filter(is_current) {
            return Some(event);
        }
    }
    if set.template.job_spec.is_some() && set.missing_jobs() == 0 {
        return None;
    }
    let newest_child =
        set.pods.iter().map(|pod| pod.created).chain(set.jobs.iter().map(|live| live.job.created)).max().flatten();
    refusal_by_a_creator(diagnoser).filter(|event| {
        event.last_seen.zip(newest_child).is_none_or(|(seen, child)| child.duration_since(seen).as_secs() < 2)
    })
}

/// Each operator has its own reasons, such as FailedToCreateHeadPod, InvalidRayClusterSpec and ValidationError.
fn refusal_by_a_creator(diagnoser: Diagnoser<'_>) -> Option<&Event> {
    let events = diagnoser.job.creators.iter().flat_map(|uid| diagnoser.events_about(uid));
    let refusals = events.filter(|event| {
        let is_a_refusal =
            ["Creat", "Invalid", "Validation", "NotFound"].iter().any(|word| event.reason.contains(word));
        event.is_warning && is_a_refusal && !event.message.contains("already exists")
    });
    refusals.max_by_key(|event| event.last_seen)
}

/// For a job whose pods cannot be worked out, so that only its Events can be read.
pub fn without_a_template(diagnoser: Diagnoser<'_>, gap: &ExpansionFailure) -> (State, Vec<Observation>) {
    let job = diagnoser.job;
    let refusal = refusal_by_a_creator(diagnoser).map(Evidence::from_event);
    let observe = |kind, state, symptom: String| Observation::new(kind, Stage::Creation, state, symptom).seen(refusal);
    let unseen = "name the object that it made, such as its JobSet, to see its pods";
    let (field, observation) = match gap {
        // Once it has made its pods' owner, the operator no longer needs the object.
        ExpansionFailure::Missing { field, kind, name } if job.creators.len() == 1 => {
            let state = diagnoser.starting_or_stuck(patience::MISSING_OBJECT, job.created);
            let symptom = format!("the {kind} {} does not exist, so no pod is created", Quoted(name));
            (field, observe(CauseKind::Reference, state, symptom).fix("create it, or correct the name"))
        }
        ExpansionFailure::Missing { field, kind, name } | ExpansionFailure::Unknown { field, kind, name } => {
            let symptom =
                format!("jobgate cannot see the {kind} {}, and so cannot tell how the job is doing", Quoted(name));
            (field, observe(CauseKind::Unknown, State::Starting, symptom).fix(unseen))
        }
        ExpansionFailure::Unsupported { field } => {
            let symptom = "jobgate does not know what this field does, and so cannot tell how the job is doing";
            (field, observe(CauseKind::Unknown, State::Starting, symptom.to_owned()).fix(unseen))
        }
        ExpansionFailure::TooMany { field, what } => {
            let symptom = format!("it has too many {what} for jobgate to tell how it is doing");
            (field, observe(CauseKind::Unknown, State::Starting, symptom).fix("read its Events with kubectl describe"))
        }
    };
    (observation.state, vec![Observation { field: Some(field.clone()), ..observation }])
}

fn refused<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>, symptom: String, event: &Event) -> Observation {
    let refusal = Refusal::from_message(&event.message);
    if refusal.kind == CauseKind::Quota && event.message.contains("exceeded quota") {
        return quota::exceeded(diagnoser, set, symptom, event);
    }
    let state =
        refusal.patience.map_or(State::Stuck, |patience| diagnoser.starting_or_stuck(patience, event.first_seen));
    let reason =
        match event.message.split_once("failed calling webhook \"").and_then(|(_, rest)| rest.split('"').next()) {
            Some(webhook) => format!("the webhook {} does not answer", Quoted(webhook)),
            None => refusal.reason.to_owned(),
        };
    Observation::new(refusal.kind, Stage::Creation, state, symptom)
        .because(reason)
        .fix(refusal.fix)
        .seen([Evidence::from_event(event)])
}

/// The job was resumed, and its controller has not passed that on to a Job.
fn still_suspended(diagnoser: Diagnoser<'_>, set: &LiveSet<'_>, symptom: String) -> Option<Observation> {
    let suspended = set.jobs.iter().find(|live| live.job.is_suspended)?;
    let admitted = diagnoser.job.queue_entry.and_then(|entry| entry.admission.as_ref()?.since);
    if !diagnoser.has_run_out(patience::SILENCE, admitted.max(suspended.job.changed)) {
        return None;
    }
    let complaint = diagnoser.newest_warning(diagnoser.job.uid).map(Evidence::from_event);
    let held = Observation::new(CauseKind::Held, Stage::Creation, State::Stuck, symptom);
    let fix = "ask an admin to read the log of the job's controller";
    Some(held.because(format!("the Job {} is still suspended", suspended.job.name)).fix(fix).seen(complaint))
}

pub fn untouched(diagnoser: Diagnoser<'_>) -> Option<Observation> {
    let job = diagnoser.job;
    let has_children =
        job.creators.len() > 1 || job.pods().next().is_some() || job.jobs().any(|live| live.job.uid != job.uid);
    let is_untouched = job.workload.status().is_empty() && !has_children && diagnoser.events_about(job.uid).is_empty();
    if !is_untouched || !diagnoser.has_run_out(patience::CONTROLLER, job.created) {
        return None;
    }
    let fix = format!("ask an admin whether the {} controller is running", job.workload.kind.api().name);
    Some(Observation::new(CauseKind::Held, Stage::Creation, State::Stuck, "no controller has started on it").fix(fix))
}

/// Its pods are another controller's to create, perhaps in another cluster, so only its status can be seen.
pub fn other_controller(diagnoser: Diagnoser<'_>) -> Option<Observation> {
    let (workload, created) = (diagnoser.job.workload, diagnoser.job.created);
    if !workload.status().is_empty() || !diagnoser.has_run_out(patience::CONTROLLER, created) {
        return None;
    }
    let manager = workload.manager_field();
    let symptom = format!("it is left to the controller {}, which has not started on it", Quoted(manager.text()));
    let fix = "ask an admin whether that controller is running, or create a job without managedBy";
    Some(Observation::new(CauseKind::Held, Stage::Creation, State::Stuck, symptom).at(manager).fix(fix))
}
