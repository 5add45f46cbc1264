//! What the stages of one diagnosis share.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::attempt::Attempt;
use super::context::Context;
use super::diagnosis::State;
use super::patience::Patience;
use crate::api::{Timestamp, kinds, pod_spec};
use crate::document::Field;
use crate::facts::Facts;
use crate::facts::event::Event;
use crate::facts::job_pod::JobPod;
use crate::facts::node_readiness::NodeReadiness;
use crate::workload::{LiveWorkload, PodSet};

/// One job, and the cluster around it.
#[derive(Clone, Copy)]
pub struct Diagnoser<'a> {
    pub context: &'a Context<'a>,
    pub facts: &'a Facts<'a>,
    pub namespace: &'a str,
    pub job: &'a LiveWorkload<'a>,
}

impl<'a> Diagnoser<'a> {
    pub fn has_run_out(self, patience: Patience, since: Option<Timestamp>) -> bool {
        self.context.clock.has_run_out(patience, since)
    }

    /// For a condition that may pass by itself.
    pub fn starting_or_stuck(self, patience: Patience, since: Option<Timestamp>) -> State {
        if self.has_run_out(patience, since) { State::Stuck } else { State::Starting }
    }

    /// Such as "6m".
    pub fn time_since(self, start: Timestamp) -> String {
        let elapsed = self.context.clock.elapsed(start);
        match (elapsed.as_hours(), elapsed.as_mins()) {
            (2.., _) => format!("{}h", elapsed.as_hours()),
            (_, 2..) => format!("{}m", elapsed.as_mins()),
            _ => format!("{}s", elapsed.as_secs().max(0)),
        }
    }

    /// Such as " for 6m", or nothing if the start is unknown.
    pub fn for_how_long(self, since: Option<Timestamp>) -> String {
        since.map(|start| format!(" for {}", self.time_since(start))).unwrap_or_default()
    }

    /// Another job, as the readers of this one's diagnosis may know it.
    pub fn name_other_job(self, namespace: &str, title: &str) -> String {
        self.context.holders.name(self.namespace, namespace, title)
    }

    pub fn sees_pods(self) -> bool {
        !self.facts.could_not_read(kinds::JOB) && !self.facts.could_not_read(kinds::POD)
    }

    /// From the newest to the oldest. Those about a debug container say nothing of the job, and jobgate's own are no evidence.
    pub fn events_about(self, uid: &str) -> Vec<&'a Event> {
        let events = self.facts.children::<Event>(self.namespace, uid).filter(|_| !uid.is_empty());
        let mut events: Vec<&Event> = events
            .filter(|event| !event.field_path.starts_with("spec.ephemeral") && !event.is_from_jobgate())
            .collect();
        events.sort_by_key(|event| Reverse(event.last_seen));
        events
    }

    pub fn attempts(self) -> Vec<Attempt> {
        Attempt::recorded(self.facts, self.namespace, self.job.uid)
    }

    pub fn newest_warning(self, uid: &str) -> Option<&'a Event> {
        self.events_about(uid).into_iter().find(|event| event.is_warning)
    }

    /// A DaemonSet's pod never ends, and one on a dead node cannot be seen to.
    pub fn may_end(self, pod: &JobPod) -> bool {
        !pod.stays_on_its_node() && self.dead_node(pod).is_none()
    }

    /// The state of the pod's node, if that is down.
    pub fn dead_node(self, pod: &JobPod) -> Option<&'a NodeReadiness> {
        self.facts.get::<NodeReadiness>("", pod.node.as_deref()?).present().filter(|node| node.is_down())
    }
}

/// Groups the pods that have the same fault.
pub fn group_by<'a, K: Ord>(
    pods: impl Iterator<Item = &'a JobPod>,
    fault: impl Fn(&'a JobPod) -> K,
) -> Vec<PodGroup<'a>> {
    let mut groups: BTreeMap<K, PodGroup<'a>> = BTreeMap::new();
    for pod in pods {
        groups.entry(fault(pod)).or_insert(PodGroup { first: pod, count: 0 }).count += 1;
    }
    groups.into_values().collect()
}

/// Pods with the same fault. The first stands for all.
#[derive(Clone, Copy)]
pub struct PodGroup<'a> {
    pub first: &'a JobPod,
    pub count: usize,
}

impl PodGroup<'_> {
    /// "the pod a", or "3 pods (a and 2 more)".
    pub fn subject(self) -> String {
        match self.count {
            0 | 1 => format!("the pod {}", self.first.name),
            count => format!("{count} pods ({} and {} more)", self.first.name, count - 1),
        }
    }

    /// The subject, and the form of a verb that goes with it.
    pub fn with_verb(self, singular: &str, plural: &str) -> String {
        format!("{} {}", self.subject(), if self.count > 1 { plural } else { singular })
    }
}

/// The container in the template, unless a webhook added it.
pub fn template_container<'a>(set: PodSet<'a>, name: &str) -> Option<Field<'a>> {
    pod_spec::containers(set.pod).find(|container| container.get("name").text() == name)
}

/// The container in the template, or else the list of them.
pub fn container_field<'a>(set: PodSet<'a>, name: &str) -> Field<'a> {
    template_container(set, name).unwrap_or(set.pod.get("containers"))
}
