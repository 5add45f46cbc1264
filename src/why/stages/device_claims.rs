//! Pods whose device claim cannot be created, or names a class that does not exist.

use crate::facts::event::Event;
use crate::facts::job_pod::JobPod;
use crate::finding::{CauseKind, Stage};
use crate::why::diagnoser::{Diagnoser, PodGroup, group_by};
use crate::why::diagnosis::{Evidence, State};
use crate::why::observation::Observation;
use crate::why::patience;
use crate::workload::LiveSet;
use crate::workload::kinds::membership;

/// Whether the scheduler stopped at the pod's claims, before it looked at any node.
pub fn lacks_a_device_class(pod: &JobPod) -> bool {
    let said = pod.status.unschedulable.as_ref().map_or("", |condition| &condition.message);
    said.contains("device class") && said.contains("does not exist")
}

pub fn explain<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>) -> Vec<Observation> {
    let unplaced = || set.live_pods().filter(|pod| pod.claims_devices && pod.node.is_none());
    let mut observations = Vec::new();
    for pods in group_by(unplaced().filter(|pod| lacks_a_device_class(pod)), |_| ()) {
        let said =
            pods.first.status.unschedulable.iter().map(|it| Evidence::from_condition("Pod", &pods.first.name, it));
        let missing = observe(
            set,
            &pods,
            CauseKind::Reference,
            diagnoser.starting_or_stuck(patience::MISSING_OBJECT, pods.first.created),
        );
        observations.push(
            missing
                .because("its claim names a DeviceClass that does not exist")
                .fix("correct the class in the claim")
                .seen(said),
        );
    }
    for pods in group_by(unplaced().filter(|pod| refusal(diagnoser, pod).is_some()), |_| ()) {
        observations.extend(refusal(diagnoser, pods.first).map(|event| without_a_claim(diagnoser, set, &pods, event)));
    }
    observations
}

/// The scheduler takes a pod up only once it has its claims, so after that the Event is history.
pub fn refusal<'a>(diagnoser: Diagnoser<'a>, pod: &JobPod) -> Option<&'a Event> {
    let events = diagnoser.events_about(&pod.uid).into_iter();
    events.filter(|_| pod.status.unschedulable.is_none()).find(|event| event.reason == "FailedResourceClaimCreation")
}

fn observe(set: &LiveSet<'_>, pods: &PodGroup<'_>, kind: CauseKind, state: State) -> Observation {
    let symptom = format!("{} cannot be scheduled", pods.subject());
    Observation::new(kind, Stage::Scheduling, state, symptom).at(set.template.pod.get("resourceClaims"))
}

fn without_a_claim(diagnoser: Diagnoser<'_>, set: &LiveSet<'_>, pods: &PodGroup<'_>, event: &Event) -> Observation {
    let state_after = |patience| diagnoser.starting_or_stuck(patience, event.first_seen);
    let observation = if event.message.contains("exceeded quota") {
        let takes_turns = !diagnoser.job.workload.is_gang() || set.takes_turns();
        let holds_devices = |pod: &JobPod| {
            pod.claims_devices
                && pod.holds_a_node()
                && diagnoser.may_end(pod)
                && (takes_turns || membership(pod).title != diagnoser.job.title_as_holder())
        };
        let can_end = diagnoser.facts.some::<JobPod>(diagnoser.namespace).any(|(_, pod)| holds_devices(pod));
        observe(set, pods, CauseKind::Quota, if can_end { State::Waiting } else { state_after(patience::FULL_QUOTA) })
            .because("the namespace's ResourceQuota has too few devices left")
            .fix("wait for other pods with devices to finish, claim fewer, or ask an admin to raise the quota")
    } else if event.message.contains("not found") {
        observe(set, pods, CauseKind::Reference, state_after(patience::MISSING_OBJECT))
            .because("its ResourceClaimTemplate does not exist")
            .fix("create it, or correct the name")
    } else {
        observe(set, pods, CauseKind::Policy, state_after(patience::API_ERROR))
            .because("its device claim cannot be created")
            .fix("change the ResourceClaimTemplate as the refusal says")
    };
    observation.seen([Evidence::from_event(event)])
}
