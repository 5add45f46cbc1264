//! Follows a job through Kueue's admission.

use super::flavors::{self, FlavorGroups};
use super::needs::Needs;
use super::obstacles::{Obstacles, Reason};
use super::reach::QuotaReach;
use super::{queues, quota};
use crate::api::kueue;
use crate::facts::Facts;
use crate::facts::admission_check::AdmissionCheck;
use crate::facts::cluster_queue::ClusterQueue;
use crate::facts::local_queue::LocalQueue;
use crate::scheduling::{Assignment, FlavorChoice, Obstacle};
use crate::workload::{DefaultedPod, Workload};

/// With more ways than this to combine the flavors of a queue's resource groups, the nodes are judged without them.
const MAX_CHOICES: usize = 256;

pub struct Admission<'a> {
    /// What Kueue could add to the pods.
    pub assignment: Assignment<'a>,
    pub obstacles: Obstacles<'a>,
    /// What was left out, because the job or the queue reached a limit.
    pub not_judged: Obstacles<'a>,
}

pub fn admit<'a>(
    workload: Workload<'a>,
    pods: &[DefaultedPod<'a>],
    namespace: &str,
    facts: &Facts<'a>,
) -> Admission<'a> {
    let mut admission = Admission { assignment: Assignment::Unknown, obstacles: Vec::new(), not_judged: Vec::new() };
    if workload.is_queued_by_its_owner() {
        return admission;
    }
    if workload.queue_label().is_empty() {
        if facts.get::<LocalQueue>(namespace, kueue::DEFAULT_QUEUE).present().is_none() {
            admission.assignment = Assignment::Unqueued;
        }
        return admission;
    }
    let Some(queue) = queues::find(workload, namespace, facts, &mut admission.obstacles) else { return admission };
    let flavors_by_set = admission.find_flavors(workload, pods, queue, facts);
    let by_set = admission.combine_flavors(workload, &flavors_by_set, facts);
    if sends_jobs_away(queue, facts) {
        admission.assignment = Assignment::AnotherCluster;
    } else if let Some(by_set) = by_set {
        admission.assignment = Assignment::Choices { by_set, has_checks: !queue.checks.is_empty() };
    }
    admission
}

impl<'a> Admission<'a> {
    /// For each set, the flavors that suit it and have the quota. `None` where there are none, or one is unknown.
    fn find_flavors(
        &mut self,
        workload: Workload<'a>,
        pods: &[DefaultedPod<'a>],
        queue: &ClusterQueue,
        facts: &Facts<'a>,
    ) -> Vec<Option<FlavorGroups<'a>>> {
        let reach = QuotaReach::new(queue, facts);
        let needs: Vec<Needs<'_>> = pods.iter().map(|pod| Needs::from_pod(pod, queue)).collect();
        let over_quota = quota::over_all_flavors(workload, &needs, &reach);

        let mut by_set = Vec::new();
        for needs in &needs {
            let suited = flavors::suited(needs, queue, facts, &mut self.obstacles);
            match suited.map(|suited| quota::affordable(needs, suited, &reach)).transpose() {
                Ok(affordable) => by_set.push(affordable),
                Err(obstacle) => {
                    by_set.push(None);
                    // Otherwise it would say the same again.
                    if over_quota.is_empty() {
                        self.obstacles.push((Reason::NeverFits, obstacle));
                    }
                }
            }
        }
        if over_quota.is_empty() {
            let over_shared = quota::over_shared_flavors(workload, &needs, &by_set, &reach);
            self.obstacles.extend(over_shared.map(|obstacle| (Reason::NeverFits, obstacle)));
        }
        self.obstacles.extend(over_quota);
        if reach.has_met_a_cycle() {
            let problem = "the job has to borrow, and that was not checked, because the queue's Cohorts form a cycle";
            let fix = "ask the queue's owner to correct the Cohorts' parentName";
            self.not_judged.push((Reason::NeverFits, Obstacle::new(workload.queue_label(), problem, fix)));
        }
        by_set
    }

    /// The choices of each set. `None` unless those of every set are known.
    fn combine_flavors(
        &mut self,
        workload: Workload<'a>,
        by_set: &[Option<FlavorGroups<'a>>],
        facts: &Facts<'a>,
    ) -> Option<Vec<Vec<FlavorChoice<'a>>>> {
        let ways = |groups: &FlavorGroups<'_>| groups.iter().map(Vec::len).fold(1, usize::saturating_mul);
        if by_set.iter().flatten().any(|groups| ways(groups) > MAX_CHOICES) {
            let problem = format!(
                "the queue's flavors combine in more than {MAX_CHOICES} ways, so the nodes were checked without their labels and taints"
            );
            let fix = "narrow the flavors down with a nodeSelector, or run `jobgate why` if the job does not start";
            self.not_judged.push((Reason::Flavor, Obstacle::new(workload.queue_label(), problem, fix)));
            return None;
        }
        by_set.iter().map(|groups| every_choice(groups.as_ref()?, facts)).collect()
    }
}

fn sends_jobs_away(queue: &ClusterQueue, facts: &Facts<'_>) -> bool {
    let mut checks = queue.checks.iter().filter_map(|name| facts.get::<AdmissionCheck>("", name).present());
    checks.any(|check| check.is_multi_cluster)
}

/// Every way to take one flavor from each group, in the queue's order. `None` if a topology is unknown.
fn every_choice<'f>(groups: &FlavorGroups<'f>, facts: &Facts<'f>) -> Option<Vec<FlavorChoice<'f>>> {
    let mut choices = vec![FlavorChoice::default()];
    for flavors in groups {
        let mut longer = Vec::new();
        for choice in &choices {
            for &flavor in flavors {
                let mut choice = choice.clone();
                choice.flavors.push(flavor);
                if let Some(name) = &flavor.topology {
                    choice.topology = Some((&flavor.name, facts.get("", name).present()?));
                }
                longer.push(choice);
            }
        }
        choices = longer;
    }
    Some(choices)
}
