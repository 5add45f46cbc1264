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

use self::ranks::{MAX_COMPARED_SETS, MAX_LAUNCHES, Ranks};
use super::{Check, container};
use crate::api::pod_spec;
use crate::facts::Facts;
use crate::workload::{JobTemplate, Launch, PodSet};

pub(super) fn check(check: Check<'_>, all_sets: &[PodSet<'_>], facts: &Facts<'_>) {
    let has_policies = network_policy::may_apply(check, facts);
    let mut sound: Option<PodSet<'_>> = None;
    for (position, set) in all_sets.iter().copied().enumerate().filter(|(_, set)| set.pod_count() > 0) {
        sidecar::check(check, set, facts);
        if !has_policies && sound.is_some_and(|sound| repeats(set, sound)) {
            continue;
        }
        let is_silent = check.is_silent_on(|| {
            pod_spec::containers(set.pod).for_each(|each| container::command::check(check, each, set));
            shared_memory::check(check, set);
            if position < MAX_COMPARED_SETS {
                among_the_others(check, set, all_sets, facts);
            }
        });
        sound = is_silent.then_some(set);
    }
}

/// Large jobs repeat one template. A lone pod is judged each time, because an address may be its own name.
fn repeats(set: PodSet<'_>, earlier: PodSet<'_>) -> bool {
    let counts = |set: PodSet<'_>| {
        (set.replicas.value, set.replica_size.value, JobTemplate::for_set(set).map(JobTemplate::completions))
    };
    set.pod_count() > 1 && counts(set) == counts(earlier) && set.has_pods_like(earlier)
}

fn among_the_others<'a>(check: Check<'_>, set: PodSet<'a>, all_sets: &[PodSet<'a>], facts: &Facts<'_>) {
    let containers = set.pod.get("containers").items().take(MAX_LAUNCHES);
    let launches: Vec<Launch<'a>> = containers.map(|each| Launch::read(set, each)).collect();
    let ranks = Ranks::new(set, &launches, all_sets);
    address::check(check, &ranks);
    size::check(check, &ranks);
    tpu_slice::check(check, &ranks);
    dns::check(check, &ranks);
    network_policy::check(check, &ranks, facts);
}
