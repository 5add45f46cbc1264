//! Faults with which every pod starts, and the job still gets nowhere: ranks that never meet, or a pod that never ends.
//!
//! These rules read only what is written out in a command or a variable, and their findings quote none of it.

pub mod address;
pub mod dns;
mod hosts;
pub mod network_policy;
mod ranks;
pub mod shared_memory;
pub mod sidecar;
pub mod size;
mod tpu_slice;

use self::ranks::{MAX_COMPARED_SETS, Ranks};
use super::{Check, container};
use crate::api::pod_spec;
use crate::facts::Facts;
use crate::workload::{Launch, PodSet, Workload};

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
