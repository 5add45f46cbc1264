//! What the stages of one diagnosis share.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::context::Context;
use super::diagnosis::Cause;
use super::predictions::Predictions;
use crate::api::{SignedDuration, Timestamp, kinds, pod_spec};
use crate::document::Field;
use crate::facts::Facts;
use crate::facts::event::Event;
use crate::facts::job_pod::JobPod;
use crate::finding::Stage;
use crate::workload::{self, LiveSet, LiveWorkload, PodSet};

/// Too long for anything that is merely slow.
const LONG: SignedDuration = SignedDuration::from_mins(5);
/// The Cluster Autoscaler's and Karpenter's word that a node is coming.
pub const SCALE_UP: [&str; 2] = ["TriggeredScaleUp", "Nominated"];

pub struct Diagnoser<'a> {
    pub context: &'a Context<'a>,
    pub facts: &'a Facts<'a>,
    pub namespace: &'a str,
    pub job: &'a LiveWorkload<'a>,
    pub predictions: Predictions,
    pub causes: Vec<(Stage, Cause)>,
}

impl<'a> Diagnoser<'a> {
    pub fn add(&mut self, cause: Cause, set: Option<&LiveSet<'_>>, stage: Stage) {
        let cause = self.predictions.explain(cause, set, stage);
        self.causes.push((stage, cause));
    }

    pub fn has_had_time(&self, since: Option<Timestamp>) -> bool {
        self.context.has_had_time(since)
    }

    pub fn is_long_past(&self, since: Option<Timestamp>) -> bool {
        since.is_some_and(|since| self.context.now.duration_since(since) > LONG)
    }

    pub fn sees_pods(&self) -> bool {
        !self.facts.could_not_read(kinds::JOB) && !self.facts.could_not_read(kinds::POD)
    }

    /// From the newest to the oldest.
    pub fn events_about(&self, uid: &str) -> Vec<&'a Event> {
        let events = self.facts.children::<Event>(self.namespace, uid);
        let mut events: Vec<&Event> =
            events.filter(|event| event.is_warning || SCALE_UP.contains(&event.reason.as_str())).collect();
        events.sort_by_key(|event| Reverse(event.last_seen));
        events
    }
}

/// The job or other owner that a pod belongs to, as `Kind/name`.
pub fn job_title(pod: &JobPod) -> String {
    let of_owner = || pod.owner.as_ref().map(|owner| owner.title.clone());
    workload::kinds::title_from_labels(&pod.labels).or_else(of_owner).unwrap_or_else(|| format!("Pod/{}", pod.name))
}

/// Groups the pods that have the same fault.
pub fn alike<'a, K: Ord>(pods: impl Iterator<Item = &'a JobPod>, fault: impl Fn(&JobPod) -> K) -> Vec<Vec<&'a JobPod>> {
    let mut groups: BTreeMap<K, Vec<&JobPod>> = BTreeMap::new();
    for pod in pods {
        groups.entry(fault(pod)).or_default().push(pod);
    }
    groups.into_values().collect()
}

/// "a has", or "3 pods (a and 2 more) have".
pub fn pods_that(pods: &[&JobPod], singular: &str, plural: &str) -> String {
    match pods {
        [only] => format!("{} {singular}", only.name),
        [first, rest @ ..] => format!("{} pods ({} and {} more) {plural}", pods.len(), first.name, rest.len()),
        [] => format!("no pod {singular}"),
    }
}

/// The container in the template, or the list of them if a webhook added it.
pub fn container_named<'a>(set: PodSet<'a>, name: &str) -> Field<'a> {
    pod_spec::containers(set.pod)
        .find(|container| container.get("name").text() == name)
        .unwrap_or(set.pod.get("containers"))
}
