//! Pods on a node that is down, and deleted pods that do not go away.

use crate::facts::job_pod::JobPod;
use crate::finding::{CauseKind, Stage};
use crate::why::diagnoser::{Diagnoser, PodGroup, group_by};
use crate::why::diagnosis::{Evidence, State};
use crate::why::observation::Observation;
use crate::why::patience;
use crate::workload::LiveSet;

pub fn explain<'a>(diagnoser: Diagnoser<'a>, set: &LiveSet<'a>) -> Vec<Observation> {
    let mut observations = Vec::new();
    let stranded = set.live_pods().filter(|pod| diagnoser.dead_node(pod).is_some());
    observations.extend(group_by(stranded, |_| ()).into_iter().map(|pods| on_a_dead_node(diagnoser, pods)));

    // A replacement, or a restart of the whole job, may wait until the old pod is gone.
    let awaits_a_replacement = set.missing_pods() > 0 || set.jobs.iter().any(|live| live.job.failure.is_some());
    if awaits_a_replacement {
        let terminating = set.pods.iter().copied().filter(|pod| pod.deleted.is_some());
        let groups = group_by(terminating, |pod| diagnoser.dead_node(pod).is_none());
        observations.extend(groups.into_iter().find_map(|pods| still_terminating(diagnoser, pods)));
    }
    observations
}

fn node_evidence(diagnoser: Diagnoser<'_>, pod: &JobPod) -> Option<Evidence> {
    let condition = diagnoser.dead_node(pod)?.not_ready.as_ref()?;
    Some(Evidence::from_condition("Node", pod.node.as_deref()?, condition))
}

fn on_a_dead_node(diagnoser: Diagnoser<'_>, pods: PodGroup<'_>) -> Observation {
    let (pod, node) = (pods.first, pods.first.node.as_deref().unwrap_or_default());
    let since = diagnoser.dead_node(pod).and_then(|node| node.down_since()).max(pod.created);
    let state = diagnoser.starting_or_stuck(patience::DEAD_NODE, since);
    let symptom = format!("{} not known to run", pods.with_verb("is", "are"));
    let fix = match state {
        State::Stuck => format!("ask an admin to repair or remove the node {node}"),
        _ => format!(
            "wait, since Kubernetes evicts such pods after 5 minutes; or ask an admin to look at the node {node}"
        ),
    };
    Observation::new(CauseKind::NodeFailure, Stage::Running, state, symptom)
        .because(format!("the node {node} has not been ready{}", diagnoser.for_how_long(since)))
        .fix(fix)
        .seen(node_evidence(diagnoser, pod))
}

fn still_terminating(diagnoser: Diagnoser<'_>, pods: PodGroup<'_>) -> Option<Observation> {
    let (pod, node) = (pods.first, pods.first.node.as_deref().unwrap_or_default());
    let symptom = format!("no replacement is created while {} Terminating", pods.with_verb("is", "are"));
    let observe = |kind, state| Observation::new(kind, Stage::Creation, state, symptom);
    if let Some(dead) = diagnoser.dead_node(pod).filter(|_| !pod.status.phase.is_final()) {
        let state = diagnoser.starting_or_stuck(patience::TERMINATING_ON_DEAD_NODE, dead.down_since().or(pod.deleted));
        let fix = format!(
            "ask an admin to repair the node {node}, or to delete it once it is surely off; forcing the pod's deletion earlier could let two pods write to one volume"
        );
        let reason = format!("the node {node} is not ready, so nothing confirms that the pod has stopped");
        return Some(
            observe(CauseKind::NodeFailure, state).because(reason).fix(fix).seen(node_evidence(diagnoser, pod)),
        );
    }
    if !diagnoser.has_run_out(patience::TERMINATING, pod.deleted) {
        return None;
    }
    let overdue = observe(CauseKind::Held, State::Stuck)
        .because(format!("it has been overdue{}", diagnoser.for_how_long(pod.deleted)));
    Some(overdue.fix("ask an admin to look at the pod's finalizers, and at the kubelet on its node"))
}
