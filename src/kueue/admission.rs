//! Follows a job through Kueue's admission.

use super::flavors::{self, FlavorGroups};
use super::needs::Needs;
use super::obstacles::{Obstacles, Reason};
use super::reach::QuotaReach;
use super::{flavor_order, limit_range, queues, quota};
use crate::api::requests::Resources;
use crate::api::{controller, kueue};
use crate::facts::Facts;
use crate::facts::admission_check::AdmissionCheck;
use crate::facts::cluster_queue::ClusterQueue;
use crate::facts::local_queue::LocalQueue;
use crate::finding::Certainty;
use crate::scheduling::{Assignment, FlavorChoice, FlavorChoices, Obstacle, Provisioning};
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
    let named = workload.queue_label().text();
    if !named.is_empty() {
        admission.enter_queue(named, workload, pods, namespace, facts);
    } else if facts.get::<LocalQueue>(namespace, kueue::DEFAULT_QUEUE).present().is_none() {
        admission.assignment = Assignment::Unqueued;
    } else if will_get_the_default_queue(workload, facts) {
        admission.enter_queue(kueue::DEFAULT_QUEUE, workload, pods, namespace, facts);
        for (_, obstacle) in &mut admission.obstacles {
            obstacle.problem += r#" (the job names no queue, so Kueue uses "default")"#;
        }
    }
    admission
}

/// Kueue's webhook adds the label. A job that has been past it and has no label is one that Kueue does not manage.
fn will_get_the_default_queue(workload: Workload<'_>, facts: &Facts<'_>) -> bool {
    let is_yet_to_be_sent = (facts.no_api_server && !workload.is_stored()) || !workload.kind.runs_pods();
    is_yet_to_be_sent && controller(workload.metadata).is_none()
}

impl<'a> Admission<'a> {
    fn enter_queue(
        &mut self,
        name: &str,
        workload: Workload<'a>,
        pods: &[DefaultedPod<'a>],
        namespace: &str,
        facts: &Facts<'a>,
    ) {
        let Some(queue) = queues::find(workload, name, namespace, facts, &mut self.obstacles) else { return };
        for pod in pods.iter().filter(|pod| !pod.repeats) {
            let invalid = limit_range::requests_above_limits(pod);
            self.obstacles.extend(invalid.into_iter().map(|obstacle| (Reason::LimitRange, obstacle)));
        }
        let reach = QuotaReach::new(queue, facts);
        let needs: Vec<Needs<'_>> = pods.iter().map(|pod| Needs::from_pod(pod, queue)).collect();
        let flavors_by_set = self.find_flavors(workload, &needs, queue, &reach, facts);
        let choices_by_set = self.combine_flavors(workload, &flavors_by_set, facts);
        if sends_jobs_away(queue, facts) {
            self.assignment = Assignment::AnotherCluster;
        } else if let Some(by_set) = choices_by_set.and_then(|choices| in_kueues_order(choices, &needs, queue, &reach))
        {
            self.assignment = Assignment::Choices { by_set, provisioning: provisioning(queue, facts) };
        }
    }

    /// For each set, the flavors that suit it and have the quota. `None` where there are none, or one is unknown.
    fn find_flavors(
        &mut self,
        workload: Workload<'a>,
        needs: &[Needs<'a>],
        queue: &ClusterQueue,
        reach: &QuotaReach<'_>,
        facts: &Facts<'a>,
    ) -> Vec<Option<FlavorGroups<'a>>> {
        let over_quota = quota::over_all_flavors(workload, needs, queue, reach, facts);
        let is_within_quota = over_quota.iter().all(|(_, obstacle)| obstacle.certainty == Certainty::Doubtful);

        let mut by_set = Vec::new();
        for needs in needs {
            let suited = flavors::suited(needs, queue, facts, &mut self.obstacles);
            match suited.map(|suited| quota::affordable(needs, suited, reach)).transpose() {
                Ok(affordable) => by_set.push(affordable),
                Err(obstacle) => {
                    by_set.push(None);
                    // Otherwise it would say the same again.
                    if is_within_quota {
                        self.obstacles.push((Reason::NeverFits, obstacle));
                    }
                }
            }
        }
        if is_within_quota {
            let over_shared = quota::over_shared_flavors(workload, needs, &by_set, reach);
            self.obstacles.extend(over_shared.map(|obstacle| (Reason::NeverFits, obstacle)));
        }
        self.obstacles.extend(over_quota);
        if reach.has_met_a_cycle() {
            let problem =
                "the job must borrow quota, and jobgate did not check that, because the queue's Cohorts form a cycle";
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
            let fix = "select fewer flavors with a nodeSelector, or run `jobgate why` if the job does not start";
            self.not_judged.push((Reason::Flavor, Obstacle::new(workload.queue_label(), problem, fix)));
            return None;
        }
        by_set.iter().map(|groups| every_choice(groups.as_ref()?, facts)).collect()
    }
}

fn in_kueues_order<'f>(
    choices_by_set: Vec<Vec<FlavorChoice<'f>>>,
    needs: &[Needs<'_>],
    queue: &ClusterQueue,
    reach: &QuotaReach<'_>,
) -> Option<Vec<FlavorChoices<'f>>> {
    // The earlier sets may have taken their quota from the same flavor.
    let mut so_far = Resources::new();
    let mut by_set = Vec::new();
    for (all, needs) in choices_by_set.into_iter().zip(needs) {
        for (resource, amount) in &needs.totals {
            let sum = so_far.entry(resource).or_default();
            *sum = *sum + *amount;
        }
        if !needs.added_labels.is_empty() {
            by_set.push(flavor_order::as_admitted(all, needs)?);
            continue;
        }
        // A stored job has met a queue that was not idle.
        let takes_the_first = match all.as_slice() {
            [first, _, ..] => !needs.set.workload.is_stored() && flavor_order::stops_at(first, &so_far, queue, reach),
            _ => true,
        };
        by_set.push(FlavorChoices { all, takes_the_first });
    }
    Some(by_set)
}

fn provisioning(queue: &ClusterQueue, facts: &Facts<'_>) -> Provisioning {
    let by_check = queue.checks.iter().map(|name| match facts.get::<AdmissionCheck>("", name).present() {
        Some(check) if check.is_provisioning_request => Provisioning::Yes,
        _ => Provisioning::Maybe,
    });
    by_check.max().unwrap_or(Provisioning::No)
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
