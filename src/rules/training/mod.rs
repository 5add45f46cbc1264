//! Faults with which every pod starts, and the job still gets nowhere: ranks that never meet, or a pod that never ends.
//!
//! These rules read only what is written out in a command or a variable, and their findings quote none of it.

pub mod address;
pub mod dns;
mod hosts;
pub mod network_policy;
pub mod shared_memory;
pub mod sidecar;
pub mod size;
mod tpu_slice;

use super::{Check, container};
use crate::api::pod_spec;
use crate::facts::Facts;
use crate::workload::{Launch, PodSet, Workload};

/// Addresses and policies are compared with every set. A larger job has that done for its first sets.
const MAX_COMPARED_SETS: usize = 64;

/// One set of pods, in its job.
struct Ranks<'a, 's> {
    set: PodSet<'a>,
    /// One for each container.
    launches: Vec<Launch<'a>>,
    all_sets: &'s [PodSet<'a>],
}

pub(super) fn check(check: Check<'_>, workload: Workload<'_>, facts: &Facts<'_>) {
    let all_sets: Vec<PodSet<'_>> = workload.pod_sets().collect();
    for (position, set) in all_sets.iter().copied().enumerate().filter(|(_, set)| set.pod_count() > 0) {
        for each in pod_spec::containers(set.pod) {
            container::command::check(check, each, set);
        }
        shared_memory::check(check, set);
        sidecar::check(check, set, facts);
        if position < MAX_COMPARED_SETS {
            let launches = set.pod.get("containers").items().map(|container| Launch::read(set, container)).collect();
            let ranks = Ranks { set, launches, all_sets: &all_sets };
            address::check(check, &ranks);
            size::check(check, &ranks);
            tpu_slice::check(check, &ranks);
            dns::check(check, &ranks);
            network_policy::check(check, &ranks, facts);
        }
    }
}

impl Ranks<'_, '_> {
    /// The most pods that can take part in one run.
    fn pod_count(&self) -> i64 {
        let work_apart = self.set.workload.kind.networking().replicas_work_apart;
        let per_set = self.all_sets.iter().map(|set| if work_apart { set.replica_size.value } else { set.pod_count() });
        per_set.fold(0, i64::saturating_add)
    }
}
