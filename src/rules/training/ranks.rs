//! What the rules about training look at.

use super::hosts::PodAddress;
use crate::workload::{Launch, Literal, PodSet, Setting};

/// Addresses and policies are compared with every set. A larger job has that done for its first sets.
pub const MAX_COMPARED_SETS: usize = 64;
/// The same for the containers of one pod.
pub const MAX_LAUNCHES: usize = 64;
const MAX_ADDRESSES: usize = 8;

/// One set of pods, in its job.
pub struct Ranks<'a, 's> {
    pub set: PodSet<'a>,
    /// One for each container.
    pub launches: &'s [Launch<'a>],
    pub all_sets: &'s [PodSet<'a>],
    pub addresses: Vec<&'s Literal<'a>>,
    /// Those of the addresses that are shaped like a pod of this job.
    pub pod_addresses: Vec<PodAddress<'a, 's>>,
}

impl<'a, 's> Ranks<'a, 's> {
    pub fn new(set: PodSet<'a>, launches: &'s [Launch<'a>], all_sets: &'s [PodSet<'a>]) -> Self {
        let written = launches.iter().flat_map(|launch| launch.literals(Setting::Address));
        let addresses: Vec<&Literal<'a>> = written.take(MAX_ADDRESSES).collect();
        let pod_addresses = addresses.iter().filter_map(|literal| PodAddress::read(literal, set, all_sets)).collect();
        Self { set, launches, all_sets, addresses, pod_addresses }
    }

    /// The most pods that can take part in one run.
    pub fn pod_count(&self) -> i64 {
        let work_apart = self.set.workload.kind.networking().replicas_work_apart;
        let per_set = self.all_sets.iter().map(|set| if work_apart { set.replica_size.value } else { set.pod_count() });
        per_set.fold(0, i64::saturating_add)
    }
}
