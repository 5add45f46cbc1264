//! Each set alone, and then those that are wanted at once.

use super::capacity::Fit;
use super::demand::Demand;
use super::hosts::Site;
use super::together::{self, Member};
use super::topology::{self, KUEUE_TOPOLOGY_FIT};
use super::{Candidate, Obstacle, no_place, runs, terms};
use crate::api::pod_spec;
use crate::facts::fleet::Fleet;
use crate::finding::{Fix, Stage};
use crate::rules::{Check, Details, not_judged};
use crate::workload::{DefaultedPod, Exclusive, Workload, phases};

pub struct Judge<'j> {
    pub check: Check<'j>,
    pub workload: Workload<'j>,
    pub fleet: &'j Fleet,
    pub site: &'j Site<'j>,
    /// Something that jobgate cannot read may add nodes.
    pub may_grow: bool,
    /// From 1.36 a DeviceClass can stand in for an extended resource that no node lists.
    pub may_get_devices_by_claim: bool,
}

impl Judge<'_> {
    pub(super) fn all<'a>(&self, candidates: &[Candidate<'a>], pods: &'a [DefaultedPod<'a>]) {
        let mut all_fit = true;
        let mut rooms: Vec<Vec<i64>> = Vec::new();
        for (demands, run) in runs(candidates) {
            let per_node = |demand: &Demand<'_>| self.site.hosts.iter().map(|hosts| demand.per_node(*hosts)).collect();
            let by_choice: Vec<Vec<i64>> = demands.iter().map(per_node).collect();
            for candidate in run {
                all_fit &= self.fits_alone(candidate, &by_choice, pods);
            }
            let under_any_choice =
                |position: usize| by_choice.iter().filter_map(|rooms| rooms.get(position)).max().copied();
            rooms.push((0..self.site.hosts.len()).map(|position| under_any_choice(position).unwrap_or(0)).collect());
        }
        if all_fit && candidates.len() > 1 {
            self.fit_together(candidates, &rooms, pods);
        }
    }

    /// Kueue may pick any of its choices, so a set is reported only if it fits under none.
    fn fits_alone<'a>(&self, candidate: &Candidate<'a>, by_choice: &[Vec<i64>], pods: &[DefaultedPod<'a>]) -> bool {
        let set = candidate.pod.set;
        let mut first_obstacle = None;
        for (demand, per_node) in candidate.demands.iter().zip(by_choice) {
            let is_kueues = demand.choice.is_some_and(|choice| choice.topology.is_some());
            let fit = Fit::new(demand, set, self.site, self.check.namespace(), per_node);
            let others =
                pods.iter().map(|other| other.set).filter(|other| other.origin.anchor() != set.origin.anchor());
            let found = if per_node.iter().all(|room| *room == 0) {
                // A repeat would only say the same at the first one's fields.
                let is_a_repeat = demand.pod.set.origin.anchor() != set.origin.anchor();
                if is_a_repeat {
                    return false;
                }
                if first_obstacle.is_some() {
                    continue;
                }
                self.no_place(demand).map(|obstacle| (obstacle, is_kueues))
            } else if set.runs_as_one() {
                let of_kueue = is_kueues.then(|| topology::obstacle(&fit)).flatten().map(|obstacle| (obstacle, true));
                of_kueue.or_else(|| fit.obstacle().or_else(|| fit.by_spread(others)).map(|obstacle| (obstacle, false)))
            } else {
                None
            };
            let Some(found) = found else { return true };
            first_obstacle.get_or_insert(found);
        }
        if let Some((obstacle, is_kueues)) = first_obstacle {
            self.report(if is_kueues { self.check.under(&KUEUE_TOPOLOGY_FIT) } else { self.check }, &obstacle);
        }
        false
    }

    fn no_place<'a>(&self, demand: &Demand<'a>) -> Option<Obstacle<'a>> {
        let obstacle = no_place::explain(demand, &self.site.hosts, self.fleet)?;
        let now = if self.may_grow { " now" } else { "" };
        Some(Obstacle { problem: format!("no node{now} can take these pods: {}", obstacle.problem), ..obstacle })
    }

    fn fit_together<'a>(&self, candidates: &[Candidate<'a>], rooms: &[Vec<i64>], pods: &'a [DefaultedPod<'a>]) {
        let mut members: Vec<Option<Member<'_>>> = vec![None; pods.len()];
        for ((_, run), per_node) in runs(candidates).zip(rooms) {
            for Candidate { pod, .. } in
                run.iter().filter(|one| !matches!(one.pod.exclusive, Exclusive::ByNodeSelector))
            {
                let position = pods.partition_point(|earlier| earlier.set.origin.anchor() < pod.set.origin.anchor());
                if let Some(member) = members.get_mut(position) {
                    *member = Some(Member { pod, per_node, count: pod.count });
                }
            }
        }
        for phase in phases(pods.iter().map(|pod| pod.set)).into_iter().filter(|phase| phase.len() > 1) {
            let at_once: Vec<Member<'_>> = phase.into_iter().filter_map(|position| *members.get(position)?).collect();
            if self.is_roomy(&at_once) {
                continue;
            }
            let at = self.workload.sets_field();
            if let Some((problem, fix)) = together::excess(&at_once, self.site, self.check.namespace()) {
                return self.report(self.check, &Obstacle { at, problem, fix });
            }
            if let Some(limit) = together::limit_passed(&at_once) {
                let problem =
                    format_args!("each set fits alone, but not all were added up, because the job has {limit}");
                not_judged::report(self.check, at, problem, "run `jobgate why` if some pods do not start");
            }
        }
    }

    /// The usual case: each set has a node for every pod of the job, and divides the nodes by nothing.
    fn is_roomy(&self, members: &[Member<'_>]) -> bool {
        let pods = members.iter().map(|member| member.count).fold(0, i64::saturating_add);
        members.iter().all(|member| {
            let usable = self.site.hosts.iter().zip(member.per_node).filter(|(_, room)| **room > 0);
            let nodes = usable.map(|(hosts, _)| hosts.count()).fold(0, i64::saturating_add);
            let repels = terms::anti_affinities(member.pod.set).next().is_some();
            nodes >= pods && !repels && matches!(member.pod.exclusive, Exclusive::No)
        })
    }

    fn report(&self, check: Check<'_>, obstacle: &Obstacle<'_>) {
        let is_about_a_device =
            pod_spec::is_extended(obstacle.at.key()) && obstacle.at.parent().key() != "nodeSelector";
        let check = if self.may_grow {
            check.warning("unless an autoscaler adds nodes")
        } else if self.may_get_devices_by_claim && is_about_a_device {
            check.warning("unless a DeviceClass provides it")
        } else {
            check
        };
        // A pod that names its node has it from the start.
        let stage = (obstacle.at.key() == "nodeName").then_some(Stage::Startup);
        check.fail_with(Details { stage, object: None }, obstacle.at, &obstacle.problem, || Fix::advice(&obstacle.fix));
    }
}
