//! What the rules about training look at.

use crate::workload::{Launch, PodSet};

/// Addresses and policies are compared with every set. A larger job has that done for its first sets.
pub const MAX_COMPARED_SETS: usize = 64;

/// One set of pods, in its job.
pub struct Ranks<'a, 's> {
    pub set: PodSet<'a>,
    /// One for each container.
    pub launches: Vec<Launch<'a>>,
    pub all_sets: &'s [PodSet<'a>],
}

impl Ranks<'_, '_> {
    /// The most pods that can take part in one run.
    pub fn pod_count(&self) -> i64 {
        let work_apart = self.set.workload.kind.networking().replicas_work_apart;
        let per_set = self.all_sets.iter().map(|set| if work_apart { set.replica_size.value } else { set.pod_count() });
        per_set.fold(0, i64::saturating_add)
    }
}
