//! What the Cluster Autoscaler or Karpenter last said about a pod.

use crate::facts::event::Event;
use crate::facts::job_pod::JobPod;
use crate::why::diagnoser::Diagnoser;

#[derive(Clone, Copy, PartialEq)]
pub enum Decision {
    AddsANode,
    /// It tried, and the cloud did not deliver. It will try again.
    Failed,
    /// No node that it may add would help.
    Declined,
}

const REASONS: [(&str, Decision); 5] = [
    ("TriggeredScaleUp", Decision::AddsANode),
    ("Nominated", Decision::AddsANode),
    ("FailedScaleUp", Decision::Failed),
    ("ScaleUpTimedOut", Decision::Failed),
    ("NotTriggerScaleUp", Decision::Declined),
];

fn decision(event: &Event) -> Option<Decision> {
    // Karpenter uses the scheduler's reason.
    if event.reason == "FailedScheduling" && event.reporter == "karpenter" {
        return Some(Decision::Declined);
    }
    let (_, decision) = REASONS.iter().find(|(reason, _)| *reason == event.reason)?;
    Some(if *decision == Decision::Declined && event.message.contains("backoff") {
        Decision::Failed
    } else {
        *decision
    })
}

/// The newest decision, and the Events that show it: the newest, and the failure behind it.
pub fn latest<'a>(diagnoser: Diagnoser<'a>, pod: &JobPod) -> Option<(Decision, Vec<&'a Event>)> {
    let events: Vec<&Event> =
        diagnoser.events_about(&pod.uid).into_iter().filter(|event| decision(event).is_some()).collect();
    let (newest, earlier) = events.split_first()?;
    let decision = decision(newest)?;
    let failure =
        earlier.iter().find(|event| event.is_warning && decision != Decision::AddsANode && !newest.is_warning);
    Some((decision, failure.into_iter().chain([newest]).copied().collect()))
}

/// Whether it found a kind of node that suits the pod, and could not get one. A group's back-off does not show that,
/// because the autoscaler reports it before it tries the pod on that group.
pub fn has_failed_to_add_a_node(diagnoser: Diagnoser<'_>, pod: &JobPod) -> bool {
    let is_a_failure = |event: &&Event| REASONS.contains(&(event.reason.as_str(), Decision::Failed));
    latest(diagnoser, pod)
        .is_some_and(|(decision, events)| decision == Decision::Failed && events.iter().any(is_a_failure))
}
