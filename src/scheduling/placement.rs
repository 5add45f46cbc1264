//! Places each set alone, and then those that are wanted at once.

use super::assignment::Assignment;
use super::candidate_nodes::CandidateNodes;
use super::cluster::Cluster;
use super::filter_chain::FilterChain;
use super::gangs::{self, Bound, Gang, Member, Phase};
use super::limits;
use super::obstacle::Obstacle;
use super::sets::{LikeSets, like_sets};
use crate::api::pod_spec;
use crate::workload::{DefaultedPod, Workload, phases};

/// What stands between a job's pods and the nodes.
#[derive(Default)]
pub struct Placement<'a> {
    pub scheduler: Vec<Obstacle<'a>>,
    /// Under topology-aware scheduling Kueue picks the nodes, and meets these before it admits the job.
    pub queue: Vec<Obstacle<'a>>,
    /// What was left out, because the job reached a limit.
    pub not_judged: Vec<Obstacle<'a>>,
}

/// `topology_bound` is what the queue asks of a set whose nodes it picks itself.
pub fn place<'a>(
    workload: Workload<'a>,
    pods: &'a [DefaultedPod<'a>],
    assignment: &'a Assignment<'a>,
    cluster: &'a Cluster<'a>,
    topology_bound: Bound,
) -> Placement<'a> {
    let mut found = Placement::default();
    let mut sets = like_sets(pods, assignment, cluster);
    found.not_judged.extend(limits::drop_past_key_limit(&mut sets));
    let grouping = cluster.fleet.grouped_by(&limits::label_keys(&sets));
    let nodes = CandidateNodes::new(&grouping, &cluster.pools);
    found.not_judged.extend(limits::drop_past_work_limit(&mut sets, nodes.classes.len()));

    let mut placer = Placer { workload, pods, assignment, cluster, nodes: &nodes, topology_bound, found };
    let per_node: Vec<Vec<i64>> = sets.iter().map(|sets| placer.place_each_alone(sets)).collect();
    if placer.found.scheduler.is_empty() && placer.found.queue.is_empty() && pods.len() > 1 {
        placer.place_together(&sets, &per_node);
    }
    placer.found
}

struct Placer<'a, 'n> {
    workload: Workload<'a>,
    pods: &'a [DefaultedPod<'a>],
    assignment: &'a Assignment<'a>,
    cluster: &'a Cluster<'a>,
    nodes: &'n CandidateNodes<'n>,
    topology_bound: Bound,
    found: Placement<'a>,
}

/// Who meets an obstacle.
#[derive(Clone, Copy)]
enum Stopped {
    Scheduler,
    Queue,
}

impl<'a> Placer<'a, '_> {
    /// Returns how many of the pods one node of each class takes, under the best choice of flavors.
    fn place_each_alone(&mut self, sets: &LikeSets<'a>) -> Vec<i64> {
        let per_node =
            |chain: &FilterChain<'_>| self.nodes.classes.iter().map(|nodes| chain.capacity(*nodes)).collect();
        let by_choice: Vec<Vec<i64>> = sets.chains.iter().map(per_node).collect();
        let best = by_choice.iter().cloned().reduce(larger_of_each).unwrap_or_default();
        // Where not even one pod fits, a repeat would only say the same at the first set's fields.
        let distinct = if takes_none(&best) { 1 } else { sets.pods.len() };
        for pod in sets.pods.iter().take(distinct) {
            self.place_alone(pod, &sets.chains, &by_choice);
        }
        best
    }

    /// Kueue may pick any of its choices, so a set is reported only if it fits under none.
    fn place_alone(&mut self, pod: &DefaultedPod<'a>, chains: &[FilterChain<'a>], by_choice: &[Vec<i64>]) {
        let mut choices = chains.iter().zip(by_choice);
        let Some((first, per_node)) = choices.next() else { return };
        let Some((stopped, obstacle)) = self.obstacle(pod, first, per_node) else { return };
        let fits =
            choices.any(|(chain, per_node)| !takes_none(per_node) && self.obstacle(pod, chain, per_node).is_none());
        if !fits {
            self.add(stopped, obstacle);
        }
    }

    fn obstacle(
        &self,
        pod: &DefaultedPod<'a>,
        chain: &FilterChain<'a>,
        per_node: &[i64],
    ) -> Option<(Stopped, Obstacle<'a>)> {
        let queue_picks_nodes = chain.demand.choice.is_some_and(|choice| choice.topology.is_some());
        if takes_none(per_node) {
            let mut obstacle = chain.explain(&self.nodes.classes)?;
            let now = if self.may_grow() { " now" } else { "" };
            obstacle.problem = format!("no node{now} can take these pods: {}", obstacle.problem);
            return Some((if queue_picks_nodes { Stopped::Queue } else { Stopped::Scheduler }, obstacle));
        }
        if !pod.set.runs_as_one() {
            return None;
        }
        let gang = Gang::new(pod.set, self.pods, chain, self.nodes, per_node);
        if queue_picks_nodes && let Some(obstacle) = (self.topology_bound)(&gang) {
            return Some((Stopped::Queue, obstacle));
        }
        Some((Stopped::Scheduler, gangs::alone(&gang)?))
    }

    fn place_together(&mut self, all: &[LikeSets<'a>], per_node: &[Vec<i64>]) {
        let mut by_position: Vec<Option<Member<'_>>> = vec![None; self.pods.len()];
        for (sets, per_node) in all.iter().zip(per_node) {
            for (member, pod) in by_position.iter_mut().skip(sets.start).zip(sets.pods) {
                *member = pod.dedicated_nodes.is_none().then_some(Member { pod, per_node, count: pod.count });
            }
        }
        for positions in phases(self.pods.iter().map(|pod| pod.set)).into_iter().filter(|phase| phase.len() > 1) {
            let members = positions.into_iter().filter_map(|position| *by_position.get(position)?).collect();
            let phase =
                Phase { workload: self.workload, namespace: self.cluster.namespace, nodes: self.nodes, members };
            if phase.is_roomy() {
                continue;
            }
            if let Some(obstacle) = gangs::together(&phase) {
                return self.add(Stopped::Scheduler, obstacle);
            }
            if let Some(limit) = gangs::limit_passed(&phase) {
                let problem = format!("each set fits alone, but not all were added up, because the job has {limit}");
                let fix = "run `jobgate why` if some pods do not start";
                self.found.not_judged.push(Obstacle::new(self.workload.sets_field(), problem, fix));
            }
        }
    }

    fn may_grow(&self) -> bool {
        self.cluster.has_unread_autoscaler() || self.assignment.may_provision_nodes()
    }

    fn add(&mut self, stopped: Stopped, mut obstacle: Obstacle<'a>) {
        // From 1.36 a DeviceClass can stand in for an extended resource that no node lists.
        let is_about_a_device =
            pod_spec::is_extended(obstacle.at.key()) && obstacle.at.parent().key() != "nodeSelector";
        if self.may_grow() {
            obstacle.doubt = Some("unless an autoscaler adds nodes");
        } else if is_about_a_device && self.cluster.facts.kubernetes.is_some_and(|version| version.0 >= 36) {
            obstacle.doubt = Some("unless a DeviceClass provides it");
        }
        match stopped {
            Stopped::Scheduler => self.found.scheduler.push(obstacle),
            Stopped::Queue => self.found.queue.push(obstacle),
        }
    }
}

fn takes_none(per_node: &[i64]) -> bool {
    per_node.iter().all(|capacity| *capacity == 0)
}

fn larger_of_each(one: Vec<i64>, other: Vec<i64>) -> Vec<i64> {
    one.into_iter().zip(other).map(|(one, other)| one.max(other)).collect()
}
