//! Places each set alone, and then those that are wanted at once.

use std::cell::OnceCell;

use super::assignment::{Assignment, Provisioning};
use super::candidate_nodes::CandidateNodes;
use super::cluster::Cluster;
use super::filter_chain::FilterChain;
use super::gangs::{self, Gang, GangBound, Member, Phase};
use super::node_class::{describe, verb};
use super::obstacle::Obstacle;
use super::sets::{IdenticalSets, like_sets};
use super::{autoscaling, first_fit, work_limits};
use crate::api::providers::CONSUMES_PROVISIONING_REQUEST;
use crate::workload::{DefaultedPod, Workload, phases};

/// How a problem begins if not even one pod fits. `why` has its own words for this.
pub const NO_NODE_FITS: &str = "the pods cannot be scheduled: ";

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
    topology_bound: GangBound,
) -> Placement<'a> {
    let mut found = Placement::default();
    let mut sets = like_sets(pods, assignment, cluster);
    found.not_judged.extend(work_limits::drop_past_key_limit(&mut sets));
    let grouping = cluster.fleet.grouped_by(&work_limits::label_keys(&sets));
    let nodes = CandidateNodes::new(&grouping, &cluster.pools);
    found.not_judged.extend(work_limits::drop_past_work_limit(&mut sets, nodes.classes.len()));

    let mut placer = Placer {
        workload,
        pods,
        assignment,
        cluster,
        nodes: &nodes,
        topology_bound,
        provisioning: OnceCell::new(),
        found,
    };
    let per_node: Vec<Vec<i64>> = sets.iter().map(|sets| placer.place_each_alone(sets)).collect();
    if placer.found.scheduler.is_empty() && placer.found.queue.is_empty() {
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
    topology_bound: GangBound,
    /// Worked out when the first obstacle is met.
    provisioning: OnceCell<Provisioning>,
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
    fn place_each_alone(&mut self, sets: &IdenticalSets<'a>) -> Vec<i64> {
        let per_node =
            |chain: &FilterChain<'_>| self.nodes.classes.iter().map(|nodes| chain.capacity(*nodes)).collect();
        let by_choice: Vec<Vec<i64>> = sets.chains.iter().map(per_node).collect();
        let best = by_choice.iter().cloned().reduce(larger_of_each).unwrap_or_default();
        // Where not even one pod fits, a repeat would only say the same at the first set's fields.
        let distinct = if takes_none(&best) { 1 } else { sets.pods.len() };
        for pod in sets.pods.iter().take(distinct) {
            self.place_alone(pod, sets, &by_choice);
        }
        best
    }

    /// Where Kueue may take any of its choices, a set is reported only if it fits under none.
    fn place_alone(&mut self, pod: &DefaultedPod<'a>, sets: &IdenticalSets<'a>, by_choice: &[Vec<i64>]) {
        let mut choices = sets.chains.iter().zip(by_choice);
        let Some((first, per_node)) = choices.next() else { return };
        let Some((stopped, mut obstacle)) = self.obstacle(pod, first, per_node) else { return };
        let fitting =
            choices.find(|(chain, per_node)| !takes_none(per_node) && self.obstacle(pod, chain, per_node).is_none());
        if let Some((better, _)) = fitting {
            let Some((taken, better)) = first.demand.choice.zip(better.demand.choice) else { return };
            // With a topology Kueue looks at the nodes itself, and goes on to the next flavor.
            if !sets.takes_the_first || taken.topology.is_some() {
                return;
            }
            obstacle = first_fit::wrong_flavor(obstacle, pod.set.pod, taken, better);
        }
        let classes = &self.nodes.classes;
        obstacle.outlasts_new_nodes |=
            autoscaling::selects_a_known_pool(first, classes) || autoscaling::selects_an_unfit_pool(first, classes);
        // Another flavor's nodes may be the ones that are added.
        obstacle.outlasts_new_nodes &= sets.takes_the_first || sets.chains.len() == 1;
        self.add(stopped, obstacle);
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
            obstacle.problem = format!("{NO_NODE_FITS}{}", obstacle.problem);
            return Some((if queue_picks_nodes { Stopped::Queue } else { Stopped::Scheduler }, obstacle));
        }
        if !pod.set.runs_as_one() || chain.demand.has_another_scheduler {
            return None;
        }
        let gang = Gang::new(pod, self.pods, chain, self.nodes, per_node);
        if queue_picks_nodes && let Some(obstacle) = (self.topology_bound)(&gang) {
            return Some((Stopped::Queue, obstacle));
        }
        Some((Stopped::Scheduler, self.naming_cordons(gangs::alone(&gang)?, chain)))
    }

    /// A job that fitted yesterday may lack only the nodes that are cordoned today.
    fn naming_cordons(&self, mut obstacle: Obstacle<'a>, chain: &FilterChain<'a>) -> Obstacle<'a> {
        let cordoned: Vec<_> =
            self.nodes.classes.iter().copied().filter(|nodes| chain.is_only_cordoned(*nodes)).collect();
        if !cordoned.is_empty() {
            obstacle.problem += &format!(
                ", while {} {} cordoned",
                describe(&cordoned, " that could help"),
                verb(&cordoned, "is", "are")
            );
            *obstacle.fix = obstacle.fix.between("uncordon nodes, or ", "");
        }
        obstacle
    }

    fn place_together(&mut self, all: &[IdenticalSets<'a>], per_node: &[Vec<i64>]) {
        let mut by_position: Vec<Option<Member<'_>>> = vec![None; self.pods.len()];
        for (sets, per_node) in
            all.iter().zip(per_node).filter(|(sets, per_node)| !sets.has_another_scheduler && !takes_none(per_node))
        {
            let served_by_devices = sets.chains.first().and_then(FilterChain::served_by_devices);
            for ((position, member), pod) in by_position.iter_mut().enumerate().skip(sets.start).zip(sets.pods) {
                let own = Member { pod, per_node, count: pod.count, position, served_by_devices };
                *member = pod.dedicated_nodes.is_none().then_some(own);
            }
        }
        for positions in phases(self.pods.iter().map(|pod| pod.set)).into_iter().filter(|phase| phase.len() > 1) {
            let members = positions.into_iter().filter_map(|position| *by_position.get(position)?).collect();
            let phase =
                Phase { workload: self.workload, cluster: self.cluster, pods: self.pods, nodes: self.nodes, members };
            if let Some(obstacle) = gangs::tied_together(&phase) {
                return self.add(Stopped::Scheduler, obstacle);
            }
            if phase.is_roomy() {
                continue;
            }
            if let Some(obstacle) = gangs::together(&phase) {
                return self.add(Stopped::Scheduler, obstacle);
            }
            if let Some(limit) = gangs::limit_passed(&phase) {
                let problem = format!(
                    "each pod set fits alone, but jobgate did not add them all up, because the job has {limit}"
                );
                let fix = "run `jobgate why` if some pods do not start";
                self.found.not_judged.push(Obstacle::new(self.workload.sets_field(), problem, fix));
            }
        }
    }

    fn provisioning(&self) -> Provisioning {
        let mut annotations = self.pods.iter().flat_map(|pod| pod.set.pod_metadata.get("annotations").fields());
        if annotations.any(|annotation| annotation.key().ends_with(CONSUMES_PROVISIONING_REQUEST)) {
            return Provisioning::Yes;
        }
        let by_autoscaler = if self.cluster.has_unread_autoscaler() { Provisioning::Maybe } else { Provisioning::No };
        self.assignment.provisioning().max(by_autoscaler)
    }

    fn add(&mut self, stopped: Stopped, mut obstacle: Obstacle<'a>) {
        let provisioning = if obstacle.outlasts_new_nodes {
            Provisioning::No
        } else {
            *self.provisioning.get_or_init(|| self.provisioning())
        };
        match provisioning {
            Provisioning::Yes => return,
            Provisioning::Maybe => obstacle = obstacle.doubting("unless an autoscaler adds nodes"),
            Provisioning::No => {}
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
