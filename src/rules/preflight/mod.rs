//! What this cluster would do to a new job's pods, stage by stage in Kubernetes' own order.
//!
//! These rules say nothing while a fact is unknown, and use only bounds that err towards silence. What others use at
//! the moment is never held against a job.

mod claims;
pub mod debug;
mod distinct_templates;
pub mod kubelet;
pub mod limit_range;
pub mod nodes;
pub mod pod_security;
pub mod quota;
pub mod references;
pub mod rehearsal;
pub mod volumes;

use super::{Check, kueue, training};
use crate::facts::Facts;
use crate::scheduling::Assignment;
use crate::workload::{DefaultedPod, Defaults, PodSet, Workload};

pub fn check(check: Check<'_>, workload: Workload<'_>, sets: &[PodSet<'_>], facts: &Facts<'_>) {
    kubelet::check(check, sets);
    training::check(check, sets, facts);
    sets.iter().for_each(|set| volumes::inline_drivers(check, *set));
    if facts.knows_nothing() {
        return;
    }
    let defaults = Defaults::in_namespace(check.namespace(), facts);
    let pods = DefaultedPod::for_each_set(sets, &defaults, facts);
    let assignment = kueue::admission::check(check, workload, &pods, facts);
    if workload.runs_elsewhere() || matches!(assignment, Assignment::AnotherCluster) {
        return;
    }
    references::check(check, workload, &pods, facts);

    pod_security::check(check, &pods, facts);

    limit_range::check(check, workload, &pods, facts);
    quota::check(check, workload, &pods, facts);

    nodes::check(check, workload, &pods, &assignment, facts);

    volumes::claimed_drivers(check, &pods);
}
