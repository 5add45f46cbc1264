//! How large a run is, and what its cluster has.

use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Plan {
    pub seed: u64,
    pub healthy_jobs: usize,
    pub broken_jobs: usize,
    /// The cluster has JobSet, Kueue and a real kubelet, and there is time for long waits.
    pub is_full: bool,
}

impl Plan {
    /// Fewer than the jobs want, so that they contend.
    pub fn gpus_of_first_node(self) -> u32 {
        if self.is_full { 10 } else { 4 }
    }

    pub fn time_between_waves(self) -> Duration {
        Duration::from_secs(if self.is_full { 4 } else { 1 })
    }

    /// The short run shares its machine with other tests, so there it only catches a verdict that is never corrected.
    pub fn longest_disagreement(self) -> Duration {
        Duration::from_secs(if self.is_full { 10 } else { 30 })
    }

    /// A Job waits 10 s after its first failure, and 20 s after its second.
    pub fn most_failures(self) -> u32 {
        if self.is_full { 2 } else { 1 }
    }
}
