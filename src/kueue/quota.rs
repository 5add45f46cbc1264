//! What a job needs, against the most that its queue could ever get.

use std::collections::{BTreeMap, BTreeSet};

use super::coverage;
use super::flavors::FlavorGroups;
use super::needs::Needs;
use super::obstacles::{Obstacles, Reason};
use super::reach::QuotaReach;
use crate::api::{Quantity, pod_spec};
use crate::document::Field;
use crate::facts::Facts;
use crate::facts::cluster_queue::ClusterQueue;
use crate::facts::resource_flavor::ResourceFlavor;
use crate::finding::Fix;
use crate::scheduling::Obstacle;
use crate::text::words::{Quoted, amount_of, some_of};
use crate::workload::{PodSet, Workload, downsizing};

/// For a set of which Kueue counts other pods than those that must run, such as one group of several.
pub(super) const FEWER_TOGETHER: &str = "lower the number of pods that Kueue must admit together";

fn never_fits<'a>(fewer: Option<Fix>, at: Field<'a>, problem: String, reach: &QuotaReach<'_>) -> Obstacle<'a> {
    let otherwise = "request less per pod, use another queue, or ask for more quota";
    let fix = fewer.map_or(otherwise.into(), |fewer| fewer.between("", &format!(", {otherwise}")));
    Obstacle { caveat: reach.caveat(), ..Obstacle::new(at, problem, fix) }
}

/// Takes sets, each with what all of its pods need. `None` if one pod of each set is already too much.
fn saving(workload: Workload<'_>, totals: &[(PodSet<'_>, Quantity)], excess: Quantity) -> Option<Fix> {
    let per_pod = totals.iter().map(|(set, total)| (*set, total.share(set.queued_count())));
    let of_all_pods: Quantity = totals.iter().map(|(_, total)| *total).sum();
    if of_all_pods.less(per_pod.clone().map(|(_, each)| each).sum()) < excess {
        return None;
    }
    if totals.iter().any(|(set, _)| set.queued_count() != set.pod_count()) {
        return Some(FEWER_TOGETHER.into());
    }
    Some(downsizing::saving(workload, per_pod, excess))
}

/// Goes by quota alone, so it needs no flavor to be known.
pub(super) fn over_all_flavors<'a>(
    workload: Workload<'a>,
    needs: &[Needs<'a>],
    queue: &ClusterQueue,
    reach: &QuotaReach<'_>,
    facts: &Facts<'_>,
) -> Obstacles<'a> {
    let mut by_resource: BTreeMap<&str, Vec<(PodSet<'_>, Quantity)>> = BTreeMap::new();
    for Needs { set, totals, .. } in needs {
        for (resource, amount) in totals {
            by_resource.entry(resource).or_default().push((*set, *amount));
        }
    }
    let (queue_name, mut obstacles) = (Quoted(reach.queue_name()), Vec::new());
    // Where CPU is just as short, a device is the one to name.
    let mut by_resource = Vec::from_iter(by_resource);
    by_resource.sort_by_key(|(resource, _)| !pod_spec::is_extended(resource));
    for (resource, by_set) in by_resource {
        let total: Quantity = by_set.iter().map(|(_, amount)| *amount).sum();
        if reach.quotas_for(resource).any(|quota| quota.nominal >= total) {
            continue;
        }
        let by_flavor: Vec<Quantity> = reach.quotas_for(resource).map(|quota| reach.most(quota)).collect();
        let Some(&largest) = by_flavor.iter().max() else {
            let uncovered = coverage::uncovered(workload.sets_field(), resource, queue, facts);
            obstacles.extend(uncovered.map(|obstacle| (Reason::UncoveredResource, obstacle)));
            continue;
        };
        let most: Quantity = by_flavor.into_iter().sum();
        if total > most {
            let problem = format!(
                "the job can never be admitted: it needs {}, and the ClusterQueue {queue_name} can get at most {most}",
                amount_of(total, resource)
            );
            let fewer = saving(workload, &by_set, total.less(most));
            obstacles.push((Reason::NeverFits, never_fits(fewer, workload.sets_field(), problem, reach)));
            continue;
        }
        for (set, amount) in by_set.into_iter().filter(|(_, amount)| *amount > largest) {
            let problem = format!(
                "the job can never be admitted: these pods need {} on one type of node (one flavor), and the ClusterQueue {queue_name} can get at most {largest} of any one type",
                amount_of(amount, resource)
            );
            let fewer = saving(workload, &[(set, amount)], amount.less(largest));
            obstacles.push((Reason::NeverFits, never_fits(fewer, set.origin, problem, reach)));
        }
    }
    obstacles
}

/// Those of the flavors that have enough of every resource of their group. It is an obstacle if a group has none.
pub(super) fn affordable<'a>(
    needs: &Needs<'a>,
    mut groups: FlavorGroups<'a>,
    reach: &QuotaReach<'_>,
) -> Result<FlavorGroups<'a>, Obstacle<'a>> {
    let shortfall = |flavor: &ResourceFlavor| {
        let mut totals = needs.totals.iter();
        totals
            .find_map(|(resource, amount)| Some((*resource, *amount, reach.short_of(&flavor.name, resource, *amount)?)))
    };
    for flavors in &mut groups {
        let Some(&first) = flavors.first() else { continue };
        flavors.retain(|flavor| shortfall(flavor).is_none());
        if flavors.is_empty()
            && let Some((resource, amount, most)) = shortfall(first)
        {
            let fewer = saving(needs.set.workload, &[(needs.set, amount)], amount.less(most));
            let (amount, flavor, queue) =
                (amount_of(amount, resource), Quoted(&first.name), Quoted(reach.queue_name()));
            let problem = format!(
                "the job can never be admitted: these pods need {amount}, and the ClusterQueue {queue} can get at most {most} from the matching flavor {flavor}"
            );
            return Err(never_fits(fewer, needs.set.origin, problem, reach));
        }
    }
    Ok(groups)
}

/// Sets that are left with the same flavors must share them.
pub(super) fn over_shared_flavors<'a>(
    workload: Workload<'a>,
    needs: &[Needs<'_>],
    flavors_by_set: &[Option<FlavorGroups<'_>>],
    reach: &QuotaReach<'_>,
) -> Option<Obstacle<'a>> {
    let mut sharing: BTreeMap<Vec<&str>, Vec<&Needs<'_>>> = BTreeMap::new();
    for (needs, groups) in needs.iter().zip(flavors_by_set) {
        for group in groups.iter().flatten() {
            sharing.entry(group.iter().map(|flavor| flavor.name.as_str()).collect()).or_default().push(needs);
        }
    }
    for (flavors, sets) in sharing.iter().filter(|(_, sets)| sets.len() > 1) {
        for resource in sets.iter().flat_map(|set| set.totals.keys()).collect::<BTreeSet<_>>() {
            let amounts: Vec<Quantity> = sets.iter().filter_map(|set| set.totals.get(resource)).copied().collect();
            if !can_share(flavors, resource, &amounts, reach) {
                let total: Quantity = amounts.into_iter().sum();
                let (total, queue, flavors) =
                    (amount_of(total, resource), Quoted(reach.queue_name()), some_of(flavors.iter().copied()));
                let problem = format!(
                    "the job can never be admitted: its pod sets need {total}, and do not fit together in the flavors of the ClusterQueue {queue} that match them ({flavors})"
                );
                let can_shrink = sets.iter().any(|needs| needs.set.queued_count() > 1);
                let fewer = can_shrink.then(|| downsizing::fewer_pods(workload).into());
                return Some(never_fits(fewer, workload.sets_field(), problem, reach));
            }
        }
    }
    None
}

/// A flavor holds no more sets than it has pieces the size of the smallest.
fn can_share(flavors: &[&str], resource: &str, amounts: &[Quantity], reach: &QuotaReach<'_>) -> bool {
    let total: Quantity = amounts.iter().copied().sum();
    let quotas: Vec<_> = reach.quotas_for(resource).filter(|quota| flavors.contains(&quota.flavor.as_str())).collect();
    if quotas.is_empty() || quotas.iter().any(|quota| quota.nominal >= total) {
        return true;
    }
    let by_flavor: Vec<Quantity> = quotas.into_iter().map(|quota| reach.most(quota)).collect();
    let smallest = amounts.iter().copied().min().unwrap_or_default();
    let pieces = by_flavor.iter().map(|most| most.holds(smallest)).fold(0, i64::saturating_add);
    total <= by_flavor.into_iter().sum() && i64::try_from(amounts.len()).is_ok_and(|sets| sets <= pieces)
}
