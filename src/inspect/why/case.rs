//! The walk through one JobSet or Job, and what its stages share.

use std::collections::BTreeMap;

use super::answer::{Cause, CauseKind, State};
use super::foreseen::Foreseen;
use super::gang::{Gang, Group, Stage};
use super::records::Pod;
use super::{Inquiry, crash, creation, dependency, queue, scheduling, startup};
use crate::api::{SignedDuration, Timestamp, pod_spec};
use crate::document::Field;
use crate::facts::Facts;
use crate::workload::PodSet;

/// Too long for anything that is merely slow.
const LONG: SignedDuration = SignedDuration::from_mins(5);

/// The inquiry into one job.
pub struct Case<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub facts: &'a Facts<'a>,
    pub namespace: &'a str,
    pub gang: &'a Gang<'a>,
    pub foreseen: Foreseen,
    pub causes: Vec<(Stage, Cause)>,
}

impl Case<'_> {
    pub fn add(&mut self, cause: Cause, group: Option<&Group<'_>>, stage: Stage) {
        let cause = self.foreseen.explain(cause, group, stage);
        self.causes.push((stage, cause));
    }

    pub fn has_had_time(&self, since: Option<Timestamp>) -> bool {
        self.inquiry.has_had_time(since)
    }

    pub fn is_long_past(&self, since: Option<Timestamp>) -> bool {
        since.is_some_and(|since| self.inquiry.now.duration_since(since) > LONG)
    }

    /// Collects the causes, and returns the state that the job is in if none of them matters.
    pub fn walk(&mut self) -> State {
        let gang = self.gang;
        if gang.workload.is_suspended() {
            queue::suspended(self);
            return State::Starting;
        }
        if gang.workload.runs_elsewhere() {
            return queue::managed_elsewhere(self);
        }
        if ["jobs", "pods"].iter().any(|kind| self.inquiry.records.unread.has(kind)) {
            return self.by_status_alone();
        }
        for group in gang.due_groups() {
            creation::explain(self, group);
            scheduling::explain(self, group);
            startup::explain(self, group);
        }
        crash::explain(self, false);
        gang.groups.iter().for_each(|group| dependency::explain(self, group));

        let counts = gang.counts();
        let is_enough = counts.running == counts.wanted || (counts.running > 0 && !gang.workload.is_a_gang());
        if is_enough { State::Running } else { State::Starting }
    }

    /// With no sight of the pods, what the rules foresee is all that there is, and only if the job is not seen to run.
    fn by_status_alone(&mut self) -> State {
        let status = self.gang.object.get("status");
        let is_ready = |group: &Group<'_>| {
            let own = status
                .get("replicatedJobsStatus")
                .items()
                .find(|own| own.get("name").text() == group.set.name)
                .unwrap_or(status);
            let count = |key| own.get(key).int().unwrap_or(0);
            count("ready").saturating_add(count("succeeded")) >= group.set.replicas()
        };
        if !self.gang.groups.iter().all(is_ready) {
            return State::Starting;
        }
        self.foreseen = Foreseen::new(Vec::new(), self.gang);
        State::Running
    }

    pub fn conclude(mut self, at_best: State) -> (State, Vec<Cause>) {
        let is_explained = self.causes.iter().any(|(_, cause)| cause.state <= State::Waiting);
        let unexplained = self.unexplained().filter(|_| at_best == State::Starting);
        self.causes.extend(self.foreseen.into_causes(is_explained));
        if self.causes.iter().all(|(_, cause)| cause.kind == CauseKind::Dependency && cause.state > State::Waiting) {
            self.causes.extend(unexplained.map(|cause| (Stage::Nothing, cause)));
        }
        // What was seen comes before what is only foreseen, and an earlier stage before a later.
        self.causes.sort_by_key(|(stage, cause)| {
            (cause.state, cause.evidence.is_empty() && *stage > Stage::Queue, *stage, cause.kind)
        });
        let causes: Vec<Cause> = self.causes.into_iter().map(|(_, cause)| cause).collect();
        // A Job's pods may take turns, so one that has some running is not waiting.
        let takes_turns = at_best == State::Running && !self.gang.workload.is_a_gang();
        let worst = causes.iter().map(|cause| cause.state).filter(|state| !takes_turns || *state == State::Stuck).min();
        (worst.map_or(at_best, |worst| worst.min(at_best)), causes)
    }

    /// Nothing has moved for a long time. An image may take that long to pull, so pods that have a node get the doubt.
    fn unexplained(&self) -> Option<Cause> {
        let gang = self.gang;
        let jobs = gang.groups.iter().flat_map(|group| &group.members).map(|member| member.job.created);
        let admitted = gang.queue_entry.and_then(|entry| entry.reservation.as_ref()?.since);
        let last_move = gang.pods().map(|pod| pod.created).chain(jobs).chain([gang.created, admitted]).max().flatten();
        let is_seen = ["jobs", "pods"].iter().all(|kind| !self.inquiry.records.unread.has(kind));
        let has_no_node = gang.due_groups().any(|group| group.stage() < Stage::Startup);
        let complaints = gang
            .pods()
            .map(|pod| pod.uid.as_str())
            .chain([gang.uid])
            .find_map(|uid| gang.namespace.events_of(uid).first().map(|event| event.evidence()));
        let state =
            if has_no_node && is_seen && !gang.workload.runs_elsewhere() { State::Stuck } else { State::Starting };
        let message = "not all of its pods run, and nothing says why";
        self.is_long_past(last_move).then(|| {
            Cause::new(CauseKind::Unknown, state, message, "see its controller's log and its pods' nodes")
                .seen(complaints)
        })
    }
}

/// Groups the pods that have the same fault.
pub fn alike<'a, K: Ord>(pods: impl Iterator<Item = &'a Pod>, fault: impl Fn(&Pod) -> K) -> Vec<Vec<&'a Pod>> {
    let mut groups: BTreeMap<K, Vec<&Pod>> = BTreeMap::new();
    for pod in pods {
        groups.entry(fault(pod)).or_default().push(pod);
    }
    groups.into_values().collect()
}

/// "a has", or "3 pods (a and 2 more) have".
pub fn pods_that(pods: &[&Pod], singular: &str, plural: &str) -> String {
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
