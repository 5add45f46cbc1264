//! Target selection: which pods a job enters, and why not the others.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use super::revisions::Current;
use crate::api::ephemeral_job::EphemeralJob;
use crate::api::node::NodeHealth;
use crate::api::pod::Pod;
use crate::api::revision::Revision;
use crate::api::{SignedDuration, Timestamp};
use crate::text::words::{Plain, Quoted};

/// What selection looks at, at one moment.
#[derive(Clone, Default)]
pub struct TargetInputs {
    pub pods: Vec<Arc<Pod>>,
    /// `None` if unknown, and then no pod is left out for its node.
    pub nodes: Option<Vec<Arc<NodeHealth>>>,
    pub revisions: Vec<Revision>,
    pub now: Timestamp,
    pub max_heartbeat_age: SignedDuration,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Deleting,
    Finished,
    Unscheduled,
    Static,
    NameTaken(String),
    NoTargetContainer(String),
    Initializing,
    NoVolume(String),
    NodeNotReady,
    NodeCondition { kind: String, status: String },
    OldRevision,
    SameNode,
    OverReplicas,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Deleting => f.write_str("being deleted"),
            Self::Finished => f.write_str("finished"),
            Self::Unscheduled => f.write_str("not scheduled"),
            Self::Static => f.write_str("static (no debug container can be added)"),
            Self::NameTaken(name) => write!(f, "already has a container {}", Quoted(name)),
            Self::NoTargetContainer(name) => write!(f, "no container {}", Quoted(name)),
            Self::Initializing => f.write_str("still running its init containers"),
            Self::NoVolume(name) => write!(f, "no volume {}", Quoted(name)),
            Self::NodeNotReady => f.write_str("on a node that is not Ready"),
            Self::NodeCondition { kind, status } => write!(f, "on a node with {}={}", Plain(kind), Plain(status)),
            Self::OldRevision => f.write_str("not the current revision"),
            Self::SameNode => f.write_str("another pod on its node is used"),
            Self::OverReplicas => f.write_str("over the replicas limit"),
        }
    }
}

/// Both lists are in the job's order, except that pods which already hold its containers come first.
#[derive(Debug, Default, PartialEq)]
pub struct Selection<'a> {
    pub chosen: Vec<&'a Pod>,
    pub left_out: Vec<(&'a Pod, Reason)>,
}

impl Selection<'_> {
    /// Such as "2 not scheduled, 1 finished".
    pub fn why_left_out(&self) -> String {
        let mut reasons: Vec<&Reason> = self.left_out.iter().map(|(_, reason)| reason).collect();
        reasons.sort();
        let counts: Vec<String> = reasons
            .chunk_by(|a, b| a == b)
            .filter_map(|same| Some(format!("{} {}", same.len(), same.first()?)))
            .collect();
        counts.join(", ")
    }
}

pub fn matches(job: &EphemeralJob, pod: &Pod) -> bool {
    *pod.namespace == job.namespace && job.selector.matches(|key| pod.label(key))
}

pub fn holds(job: &EphemeralJob, pod: &Pod) -> bool {
    *pod.namespace == job.namespace && pod.containers_of(&job.uid).next().is_some()
}

/// Whether the pod itself, whatever its node and revision, can take the job's containers.
pub fn can_enter(job: &EphemeralJob, pod: &Pod) -> bool {
    matches(job, pod) && unfit(job, pod).is_none()
}

pub fn select<'a>(job: &EphemeralJob, inputs: &'a TargetInputs) -> Selection<'a> {
    let all: Vec<&Pod> = inputs.pods.iter().map(Arc::as_ref).collect();
    let current = job.current_revision_only.then(|| Current::new(&inputs.revisions, &all));
    let nodes: Option<HashMap<&str, &NodeHealth>> =
        inputs.nodes.as_ref().map(|nodes| nodes.iter().map(|node| (node.name.as_str(), node.as_ref())).collect());

    let mut candidates: Vec<&Pod> = all.iter().copied().filter(|pod| holds(job, pod) || matches(job, pod)).collect();
    candidates.sort_by_cached_key(|pod| {
        let age = pod.created.map_or(0, |created| created.as_second());
        (!holds(job, pod), if job.newest_first { -age } else { age }, &pod.name)
    });

    let mut selection = Selection::default();
    let mut verdicts: HashMap<&str, Option<Reason>> = HashMap::new();
    let mut taken_nodes: HashSet<&str> = HashSet::new();
    for pod in candidates {
        if holds(job, pod) {
            taken_nodes.insert(&pod.node);
            selection.chosen.push(pod);
            continue;
        }
        let mut obstacle = unfit(job, pod);
        if obstacle.is_none()
            && let Some(nodes) = &nodes
        {
            let node = nodes.get(&*pod.node).copied();
            obstacle = verdicts.entry(&pod.node).or_insert_with(|| unhealthy(job, node, inputs)).clone();
        }
        if obstacle.is_none() && current.as_ref().is_some_and(|current| current.supersedes(pod)) {
            obstacle = Some(Reason::OldRevision);
        }
        if obstacle.is_none() && job.is_per_node && taken_nodes.contains(&*pod.node) {
            obstacle = Some(Reason::SameNode);
        }
        if obstacle.is_none() && job.replicas.is_some_and(|most| selection.chosen.len() >= most) {
            obstacle = Some(Reason::OverReplicas);
        }
        match obstacle {
            Some(reason) => selection.left_out.push((pod, reason)),
            None => {
                taken_nodes.insert(&pod.node);
                selection.chosen.push(pod);
            }
        }
    }
    selection
}

fn unfit(job: &EphemeralJob, pod: &Pod) -> Option<Reason> {
    if pod.is_deleting {
        return Some(Reason::Deleting);
    }
    if pod.is_finished {
        return Some(Reason::Finished);
    }
    if pod.node.is_empty() {
        return Some(Reason::Unscheduled);
    }
    if pod.is_mirror {
        return Some(Reason::Static);
    }
    for container in &job.containers {
        if pod.owner_of(&container.name).is_some() {
            return Some(Reason::NameTaken(container.name.clone()));
        }
        if let Some(target) = container.target.iter().find(|name| !pod.containers.contains(name)) {
            return Some(Reason::NoTargetContainer(target.clone()));
        }
        // The kubelet cannot join a container that has not started. An init container can still be debugged.
        if container.target.iter().any(|name| pod.awaiting_init.contains(name)) {
            return Some(Reason::Initializing);
        }
        if let Some(volume) = container.volumes.iter().find(|name| !pod.volumes.contains(name)) {
            return Some(Reason::NoVolume(volume.clone()));
        }
    }
    None
}

fn unhealthy(job: &EphemeralJob, node: Option<&NodeHealth>, inputs: &TargetInputs) -> Option<Reason> {
    let status = |kind: &str| node.map_or("Unknown", |node| node.status(kind, inputs.now, inputs.max_heartbeat_age));
    if status("Ready") != "True" {
        return Some(Reason::NodeNotReady);
    }
    let unmet = job.node_conditions.iter().find(|(kind, wanted)| status(kind) != wanted);
    unmet.map(|(kind, _)| Reason::NodeCondition { kind: kind.clone(), status: status(kind).to_owned() })
}

#[cfg(test)]
pub(crate) mod tests;
