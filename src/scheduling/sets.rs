//! A job's pod sets, with their filters. Large jobs repeat one template, whose filters are built and run once.

use super::assignment::Assignment;
use super::cluster::Cluster;
use super::demand::PodDemand;
use super::filter_chain::FilterChain;
use crate::workload::{DefaultedPod, Exclusive};

/// Sets that follow one another and ask the same of a node.
pub struct IdenticalSets<'a> {
    /// The position of the first among the job's sets.
    pub start: usize,
    pub pods: &'a [DefaultedPod<'a>],
    /// One for each choice of flavors that Kueue has, or only one.
    pub chains: Vec<FilterChain<'a>>,
    /// Kueue will not try the later choices.
    pub takes_the_first: bool,
    pub has_another_scheduler: bool,
}

/// The sets that have any pods.
pub fn like_sets<'a>(
    pods: &'a [DefaultedPod<'a>],
    assignment: &'a Assignment<'a>,
    cluster: &'a Cluster<'a>,
) -> Vec<IdenticalSets<'a>> {
    let can_share = |pod: &DefaultedPod<'_>| {
        pod.count > 0
            && pod.dedicated_nodes.is_none()
            && assignment.choices(0).is_none()
            && pod.set.job_metadata().is_none_or(|job| job.get("annotations").is_empty())
    };
    let mut all = Vec::new();
    let mut next_start = 0;
    for pods in pods.chunk_by(|one, next| {
        next.repeats && can_share(one) && can_share(next) && exclusive_key(one) == exclusive_key(next)
    }) {
        let start = next_start;
        next_start += pods.len();
        let Some(pod) = pods.first().filter(|pod| pod.count > 0) else { continue };
        let (demand, choices) = (PodDemand::new(pod, assignment, cluster), assignment.choices(start));
        let chains = match choices {
            Some(choices) => choices
                .all
                .iter()
                .map(|choice| FilterChain::new(PodDemand { choice: Some(choice), ..demand }))
                .collect(),
            None => vec![FilterChain::new(demand)],
        };
        let takes_the_first = choices.is_some_and(|choices| choices.takes_the_first);
        all.push(IdenticalSets {
            start,
            pods,
            chains,
            takes_the_first,
            has_another_scheduler: demand.has_another_scheduler,
        });
    }
    all
}

fn exclusive_key<'a>(pod: &DefaultedPod<'a>) -> Option<&'a str> {
    if let Exclusive::ByAffinity(key) = pod.exclusive { Some(key.text()) } else { None }
}
