//! A TPU slice of several hosts works only when each of them runs a pod.

use super::ranks::Ranks;
use super::size::TRAINING_SIZE;
use crate::api::providers::{TPU, TPU_SUBSLICE, TPU_TOPOLOGY};
use crate::api::{Quantity, requests};
use crate::rules::Check;
use crate::text::words::{Plain, pods};
use crate::workload::{Exclusive, PodSet};

/// The most chips that one host has, in a slice of two dimensions and in one of three.
const MOST_ON_A_HOST: [i64; 2] = [8, 4];

fn topology<'a>(set: PodSet<'a>) -> &'a str {
    set.pod.get("nodeSelector").get(TPU_TOPOLOGY).text()
}

fn chips_per_pod(set: PodSet<'_>) -> i64 {
    requests::effective(set.pod).get(TPU).map_or(0, |chips| chips.holds(Quantity::ONE))
}

/// `None` for a slice that may be on one host.
fn chips_in_slice(topology: &str) -> Option<i64> {
    let sides: Vec<i64> = topology.split('x').map(|side| side.parse().ok()).collect::<Option<_>>()?;
    let chips = sides.iter().try_fold(1, |product: i64, side| product.checked_mul(*side))?;
    (chips > *MOST_ON_A_HOST.get(sides.len().checked_sub(2)?)?).then_some(chips)
}

pub(super) fn check(check: Check<'_>, ranks: &Ranks<'_, '_>) {
    let (set, workload) = (ranks.set, ranks.set.workload);
    let Some(slice) = chips_in_slice(topology(set)) else { return };
    let per_pod = chips_per_pod(set);
    let levels = [Some(workload.metadata), set.job_metadata(), Some(set.pod_metadata)];
    let takes_a_subslice =
        levels.into_iter().flatten().any(|level| level.get("annotations").get(TPU_SUBSLICE).exists());
    if per_pod == 0 || takes_a_subslice || !(workload.is_gang() || set.is_indexed) {
        return;
    }
    let work_apart = workload.kind.networking().replicas_work_apart;
    let has_a_slice_per_replica = matches!(set.exclusive(), Exclusive::ByAffinity(_)) && !work_apart;
    let on_such_slices = ranks.all_sets.iter().filter(|other| topology(**other) == topology(set));
    let chips_of = |set: &PodSet<'_>| {
        chips_per_pod(*set).saturating_mul(if work_apart { set.replica_size.value } else { set.pod_count() })
    };
    let chips = if has_a_slice_per_replica {
        per_pod.saturating_mul(set.replica_size.value)
    } else {
        on_such_slices.map(chips_of).fold(0, i64::saturating_add)
    };
    if chips % slice != 0 {
        let problem = format_args!(
            "the pods use {chips} TPU chips, and a {} slice works only with all {slice} in use",
            Plain(topology(set))
        );
        let fix = format!("run {} for each slice, or select a topology of {chips} chips", pods(slice / per_pod));
        check.under(&TRAINING_SIZE).fail(set.replica_size.field, problem, fix);
    }
}
