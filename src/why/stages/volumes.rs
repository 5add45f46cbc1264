//! Volumes that cannot be created, attached or mounted.

use super::startup::is_about_a_missing_object;
use crate::document::Field;
use crate::facts::claim_status::ClaimStatus;
use crate::facts::event::Event;
use crate::facts::job_pod::JobPod;
use crate::finding::{CauseKind, Stage};
use crate::text::words::Quoted;
use crate::why::diagnoser::{Diagnoser, PodGroup, group_by};
use crate::why::diagnosis::{Evidence, State};
use crate::why::observation::Observation;
use crate::why::patience;
use crate::workload::LiveSet;

const VOLUME_EVENTS: [&str; 3] = ["FailedMount", "FailedAttachVolume", "FailedMapVolume"];

/// Whether the scheduler stopped at the pod's claims, before it looked at any node.
pub fn waits_for_a_claim(pod: &JobPod) -> bool {
    let said = pod.status.unschedulable.as_ref().map_or("", |condition| &condition.message).to_lowercase();
    let is_in_use = said.contains("readwriteoncepod");
    (said.contains("persistentvolumeclaim") && !is_in_use) || said.contains("binding volumes")
}

pub fn explain<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>) -> Vec<Observation> {
    let mut observations = Vec::new();
    let unbound =
        set.live_pods().filter(|pod| pod.is_unschedulable() && waits_for_a_claim(pod) && !pod.lacks_its_claim());
    observations.extend(group_by(unbound, |_| ()).into_iter().map(|pods| without_a_volume(diagnoser, set, pods)));

    let unmounted =
        set.live_pods().filter(|pod| diagnoser.dead_node(pod).is_none() && complaint(diagnoser, pod).is_some());
    for pods in group_by(unmounted, |_| ()) {
        observations.extend(complaint(diagnoser, pods.first).map(|event| not_mounted(diagnoser, set, pods, event)));
    }
    observations
}

/// Only Events tell of volumes. Once a pod has its sandbox, they have been overcome.
fn complaint<'a>(diagnoser: Diagnoser<'a>, pod: &JobPod) -> Option<&'a Event> {
    if pod.node.is_none()
        || pod.status.has_sandbox
        || pod.status.containers.iter().any(|it| it.state.started().is_some())
    {
        return None;
    }
    let events = diagnoser.events_about(&pod.uid);
    let attached =
        events.iter().find(|event| event.reason == "SuccessfulAttachVolume").and_then(|event| event.last_seen);
    let is_current =
        |event: &&Event| event.reason != "FailedAttachVolume" || attached.is_none() || event.last_seen > attached;
    let complaints =
        events.into_iter().filter(|event| VOLUME_EVENTS.contains(&event.reason.as_str())).filter(is_current);
    // A timeout only repeats that something else is wrong.
    complaints.min_by_key(|event| (!is_about_a_missing_object(&event.message), event.message.contains("timed out")))
}

fn claims_of<'a>(diagnoser: Diagnoser<'a>, pod: &'a JobPod) -> impl Iterator<Item = (&'a str, &'a ClaimStatus)> {
    pod.claims
        .iter()
        .filter_map(move |name| Some((name.as_str(), diagnoser.facts.get(diagnoser.namespace, name).present()?)))
}

fn claim_field<'a>(set: &LiveSet<'a>, claim: &str) -> Field<'a> {
    let volumes = set.template.pod.get("volumes");
    let mut names = volumes.each("persistentVolumeClaim").map(|source| source.get("claimName"));
    let own = || set.template.workload.claims().into_iter().find(|own| own.name == claim).map(|own| own.template);
    names.find(|name| name.text() == claim).or_else(own).unwrap_or(volumes)
}

fn without_a_volume<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>, pods: PodGroup<'a>) -> Observation {
    let pod = pods.first;
    let symptom = format!("{} cannot be scheduled", pods.subject());
    let said = pod.status.unschedulable.as_ref().map(|condition| Evidence::from_condition("Pod", &pod.name, condition));
    let refusal = pod.status.unschedulable.as_ref().map_or("", |condition| &condition.message);
    if let Some(name) = pod.claims.iter().find(|name| refusal.contains(&format!("\"{name}\" not found"))) {
        let state = diagnoser.starting_or_stuck(patience::MISSING_OBJECT, pod.created);
        return Observation::new(CauseKind::Reference, Stage::Scheduling, state, symptom)
            .because(format!("the claim {} does not exist", Quoted(name)))
            .at(claim_field(set, name))
            .fix("create the claim, or correct its name")
            .seen(said);
    }
    let state = diagnoser.starting_or_stuck(patience::POD_SETUP, pod.created);
    let observation = Observation::new(CauseKind::Volume, Stage::Scheduling, state, symptom);
    let Some((name, claim)) = claims_of(diagnoser, pod).find(|(_, claim)| !claim.is_bound) else {
        return observation
            .because("a claim has no volume")
            .fix("read the claim's Events with kubectl describe pvc")
            .seen(said);
    };
    let failure = diagnoser.newest_warning(&claim.uid);
    // A claim that has failed for long enough will not do better for a new pod.
    let has_failed_for_long = failure.is_some() && diagnoser.has_run_out(patience::POD_SETUP, claim.created);
    let fix = match failure {
        Some(_) => "use a new claim that meets what the error says, or show the error to an admin",
        None => "wait, or ask an admin whether the provisioner of its StorageClass is running",
    };
    Observation { state: if has_failed_for_long { State::Stuck } else { state }, ..observation }
        .because(format!("the claim {} has no volume", Quoted(name)))
        .at(claim_field(set, name))
        .fix(fix)
        .seen(failure.map(Evidence::from_event).or(said))
}

fn not_mounted<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>, pods: PodGroup<'a>, event: &Event) -> Observation {
    let pod = pods.first;
    let symptom = format!("{} cannot mount a volume", pods.subject());
    let since = pod.status.scheduled_at.or(pod.created);
    let observe =
        |kind, state| Observation::new(kind, Stage::Startup, state, symptom).seen([Evidence::from_event(event)]);
    if is_about_a_missing_object(&event.message) {
        let state = diagnoser.starting_or_stuck(patience::MISSING_OBJECT, since);
        return observe(CauseKind::Reference, state).fix("create what is missing, or correct its name");
    }
    let is_on_two_nodes = |claim: &str| {
        let mut siblings = diagnoser.job.pods().filter(|other| other.is_live() && other.node.is_some());
        siblings.any(|other| other.node != pod.node && other.claims.iter().any(|its| its == claim))
    };
    let shared = claims_of(diagnoser, pod).find(|(name, claim)| claim.is_for_one_node && is_on_two_nodes(name));
    match shared.filter(|_| event.message.contains("Multi-Attach") && diagnoser.job.workload.is_gang()) {
        Some((name, _)) => observe(CauseKind::Volume, State::Stuck)
            .because(format!(
                "the claim {} is ReadWriteOnce, and another pod of this job uses it on another node",
                Quoted(name)
            ))
            .at(claim_field(set, name))
            .fix("use a ReadWriteMany claim, or give each pod its own"),
        None => {
            let state = diagnoser.starting_or_stuck(patience::POD_SETUP, since);
            let fix = match state {
                State::Stuck => "correct the volume as the error says, or show the error to an admin",
                _ => "wait a few minutes, since the volume's driver may be starting",
            };
            observe(CauseKind::Volume, state).at(set.template.pod.get("volumes")).fix(fix)
        }
    }
}
