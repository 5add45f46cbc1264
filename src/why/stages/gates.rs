//! Pods that no scheduler has tried yet.

use super::device_claims;
use crate::facts::job_pod::JobPod;
use crate::finding::{CauseKind, Stage};
use crate::text::words::Quoted;
use crate::why::diagnoser::{Diagnoser, PodGroup, group_by};
use crate::why::diagnosis::State;
use crate::why::observation::Observation;
use crate::why::patience;
use crate::workload::LiveSet;

const DEFAULT_SCHEDULER: &str = "default-scheduler";
const KUEUE_GATES: &str = "kueue.x-k8s.io/";

/// How the gates start that a placer lifts when there is room, however long that takes.
const PLACERS: [&str; 5] = [KUEUE_GATES, "gke.io/topology-aware-", "volcano.sh/", "grove.io/", "scheduling.x-k8s.io/"];

pub fn explain<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>) -> Vec<Observation> {
    let untried = set.live_pods().filter(|pod| pod.node.is_none() && !pod.is_unschedulable());
    // A scheduler takes up no pod that lacks its device claim.
    let untried = untried.filter(|pod| !pod.claims_devices || device_claims::refusal(diagnoser, pod).is_none());
    let groups = group_by(untried, |pod| pod.gates.first());
    let explain = |pods: PodGroup<'_>| match pods.first.gates.iter().min_by_key(|gate| is_a_placers(gate)) {
        Some(gate) => Some(gated(diagnoser, set, pods, gate)),
        None => not_looked_at(diagnoser, set, pods),
    };
    groups.into_iter().filter_map(explain).collect()
}

/// Whether a gate or another scheduler holds the pod. Those have a patience of their own.
pub fn awaits_a_placer(pod: &JobPod) -> bool {
    pod.node.is_none() && (!pod.gates.is_empty() || pod.scheduler != DEFAULT_SCHEDULER)
}

fn is_a_placers(gate: &str) -> bool {
    PLACERS.iter().any(|start| gate.starts_with(start))
}

fn gated(diagnoser: Diagnoser<'_>, set: &LiveSet<'_>, pods: PodGroup<'_>, gate: &str) -> Observation {
    let symptom = format!("{} behind the scheduling gate {}", pods.with_verb("waits", "wait"), Quoted(gate));
    let gates = set.template.pod.get("schedulingGates");
    let is_from_the_template = gates.each("name").any(|name| name.text() == gate);
    let kind = if gate.starts_with(KUEUE_GATES) { CauseKind::Kueue } else { CauseKind::Held };
    let observe = |state| Observation::new(kind, Stage::Scheduling, state, symptom);
    // A gate that a webhook added shows that its owner is there. One in the template shows nothing.
    let patience = match (is_from_the_template, is_a_placers(gate)) {
        (false, true) => return observe(State::Waiting).fix("wait; the gate is removed when there is room"),
        (true, false) => patience::UNKNOWN_PLACER,
        _ => patience::SLOW_START,
    };
    if diagnoser.has_run_out(patience, pods.first.created) {
        observe(State::Stuck)
            .at(gates)
            .fix("ask an admin whether the gate's controller is running, or create a job without the gate")
    } else {
        observe(State::Starting).fix("wait for the gate's controller to remove it")
    }
}

fn not_looked_at(diagnoser: Diagnoser<'_>, set: &LiveSet<'_>, pods: PodGroup<'_>) -> Option<Observation> {
    let (scheduler, field) = (&pods.first.scheduler, set.template.pod.get("schedulerName"));
    // A scheduler that a webhook handed the pods to is there, and may hold them in a queue of its own.
    let patience = match scheduler.as_str() {
        DEFAULT_SCHEDULER => patience::SILENCE,
        _ if field.text() == scheduler => patience::UNKNOWN_PLACER,
        _ => patience::SLOW_START,
    };
    if !diagnoser.has_run_out(patience, pods.first.created) {
        return None;
    }
    let symptom =
        format!("{} for the scheduler {}, which has not answered", pods.with_verb("waits", "wait"), Quoted(scheduler));
    let held = Observation::new(CauseKind::Held, Stage::Scheduling, State::Stuck, symptom);
    if scheduler == DEFAULT_SCHEDULER {
        return Some(held.fix("ask an admin whether the scheduler is running"));
    }
    Some(held.at(field).fix(
        "ask an admin whether that scheduler is installed and running, or remove schedulerName to use the default one",
    ))
}
