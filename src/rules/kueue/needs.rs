//! What a job needs of its queue's quota, against the most that the queue could ever get.

use std::collections::{BTreeMap, BTreeSet};

use super::quota::Reaches;
use crate::api::Quantity;
use crate::api::requests::Resources;
use crate::document::Field;
use crate::facts::cluster_queue::ClusterQueue;
use crate::facts::resource_flavor::ResourceFlavor;
use crate::rules::{Check, downsizing};
use crate::text::words::{Plain, Quoted, some_of};
use crate::workload::{DefaultedPod, PodSet, Workload};

rules! {
    /// The ClusterQueue has quota for every resource that the pods request.
    KUEUE_UNCOVERED: "kueue/uncovered-resource", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {resourceGroups: [{flavors: [{name: f, resources: [{name: cpu, nominalQuota: 8}]}]}]}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {memory: 1Gi}}}]}}}}}]}}",
        at: "replicatedJobs",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}}}}]}}",
    }

    /// The job needs no more than its queue could ever get, with every flavor and all that it may borrow.
    KUEUE_NEVER_FITS: "kueue/never-fits", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {resourceGroups: [{flavors: [{name: f, resources: [{name: cpu, nominalQuota: 8}]}]}]}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, replicas: 3, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 4}}}]}}}}}]}}",
        at: "replicatedJobs",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, replicas: 2, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 4}}}]}}}}}]}}",
    }
}

fn fix(workload: Workload<'_>) -> String {
    format!("{}, ask for less in each, use another queue, or raise its quota", downsizing::fewer_pods(workload))
}

/// For each resource group that a set draws on, the flavors that it could be given.
type Flavors<'f> = Vec<Vec<&'f ResourceFlavor>>;

/// What the pods of one set need at the least. Kueue admits them together, and on one flavor of each resource.
pub(super) struct Needs<'a> {
    set: PodSet<'a>,
    totals: Resources<'a>,
}

impl<'a> Needs<'a> {
    pub fn of(pod: &DefaultedPod<'a>, queue: &ClusterQueue) -> Self {
        let mut totals = pod.queued_requests();
        // A queue that has quota for `pods` charges one for each.
        if queue.holder.quotas.iter().any(|quota| quota.resource == "pods") {
            totals.insert("pods", Quantity::ONE);
        }
        totals.values_mut().for_each(|amount| *amount = amount.times(pod.set.fewest_admitted()));
        totals.retain(|_, amount| *amount > Quantity::ZERO);
        Self { set: pod.set, totals }
    }

    pub fn has(&self, resource: &str) -> bool {
        self.totals.contains_key(resource)
    }

    /// Those of the flavors that have enough of every resource of their group. If a group has none, that is reported if `tell`.
    pub fn affordable<'f>(
        &self,
        check: Check<'_>,
        usable: &Flavors<'f>,
        reaches: &Reaches<'_>,
        tell: bool,
    ) -> Option<Flavors<'f>> {
        let shortfall = |flavor: &ResourceFlavor| {
            self.totals.iter().find_map(|(resource, amount)| {
                Some((*resource, *amount, reaches.short_of(&flavor.name, resource, *amount)?))
            })
        };
        let mut groups = Vec::new();
        for flavors in usable {
            let enough: Vec<&ResourceFlavor> =
                flavors.iter().copied().filter(|flavor| shortfall(flavor).is_none()).collect();
            if enough.is_empty() {
                let flavor = flavors.first().filter(|_| tell)?;
                let (resource, amount, most) = shortfall(flavor)?;
                let (resource, name, queue) = (Plain(resource), Quoted(&flavor.name), Quoted(reaches.queue_name()));
                let problem = format_args!(
                    "can never fit a flavor that suits it: it needs {amount} {resource}, and the ClusterQueue {queue} can reach {most} of {name}"
                );
                reaches.doubting(check).under(&KUEUE_NEVER_FITS).fail(self.set.origin, problem, fix(self.set.workload));
                return None;
            }
            groups.push(enough);
        }
        Some(groups)
    }
}

fn sum(amounts: impl Iterator<Item = Quantity>) -> Quantity {
    amounts.fold(Quantity::ZERO, |sum, amount| sum + amount)
}

/// Goes by quota alone, so it needs no flavor to be known. Returns whether it found nothing.
pub(super) fn within_quota(
    check: Check<'_>,
    workload: Workload<'_>,
    needs: &[Needs<'_>],
    reaches: &Reaches<'_>,
) -> bool {
    let mut by_resource: BTreeMap<&str, Vec<(Field<'_>, Quantity)>> = BTreeMap::new();
    for Needs { set, totals } in needs {
        for (resource, amount) in totals {
            by_resource.entry(resource).or_default().push((set.origin, *amount));
        }
    }
    let faults = by_resource.iter().filter(|(resource, of_sets)| !fits(check, workload, resource, of_sets, reaches));
    faults.count() == 0
}

fn fits(
    check: Check<'_>,
    workload: Workload<'_>,
    resource: &str,
    of_sets: &[(Field<'_>, Quantity)],
    reaches: &Reaches<'_>,
) -> bool {
    let (list, name, shown) = (workload.sets_field(), Quoted(reaches.queue_name()), Plain(resource));
    let total = sum(of_sets.iter().map(|(_, amount)| *amount));
    if reaches.quotas_of(resource).any(|quota| quota.nominal >= total) {
        return true;
    }
    let by_flavor: Vec<Quantity> = reaches.quotas_of(resource).map(|quota| reaches.of(quota)).collect();
    let Some(largest) = by_flavor.iter().max() else {
        let problem =
            format_args!("requests {shown}, which the ClusterQueue {name} has no quota for, so the job will wait");
        let fix = "drop the request or the LimitRange's default, or add it to the queue's coveredResources";
        check.under(&KUEUE_UNCOVERED).fail(list, problem, fix);
        return false;
    };
    let (check, most) = (reaches.doubting(check).under(&KUEUE_NEVER_FITS), sum(by_flavor.iter().copied()));
    if total > most {
        check.fail(
            list,
            format_args!("can never fit: it needs {total} {shown}, and the ClusterQueue {name} can reach {most}"),
            fix(workload),
        );
        return false;
    }
    let too_large = of_sets.iter().filter(|(_, amount)| amount > largest);
    for (at, amount) in too_large.clone() {
        let problem = format_args!(
            "can never fit: it needs {amount} {shown} of one flavor, and the ClusterQueue {name} can reach {largest}"
        );
        check.fail(*at, problem, fix(workload));
    }
    too_large.count() == 0
}

/// Sets that are left with the same flavors must share them. A flavor holds no more sets than its pieces of the smallest.
pub(super) fn within_usable_flavors(
    check: Check<'_>,
    workload: Workload<'_>,
    needs: &[Needs<'_>],
    flavors: &[Option<Flavors<'_>>],
    reaches: &Reaches<'_>,
) {
    let mut sharing: BTreeMap<Vec<&str>, Vec<&Needs<'_>>> = BTreeMap::new();
    for (needs, groups) in needs.iter().zip(flavors) {
        for group in groups.iter().flatten() {
            sharing.entry(group.iter().map(|flavor| flavor.name.as_str()).collect()).or_default().push(needs);
        }
    }
    for (names, sets) in sharing.iter().filter(|(_, sets)| sets.len() > 1) {
        for resource in sets.iter().flat_map(|set| set.totals.keys()).collect::<BTreeSet<_>>() {
            let amounts = || sets.iter().filter_map(|set| set.totals.get(resource)).copied();
            let (total, smallest) = (sum(amounts()), amounts().min().unwrap_or_default());
            let quotas = || reaches.quotas_of(resource).filter(|quota| names.contains(&quota.flavor.as_str()));
            if quotas().next().is_none() || quotas().any(|quota| quota.nominal >= total) {
                continue;
            }
            let by_flavor: Vec<Quantity> = quotas().map(|quota| reaches.of(quota)).collect();
            let places = by_flavor.iter().map(|reach| reach.holds(smallest)).fold(0, i64::saturating_add);
            if total > sum(by_flavor.into_iter()) || i64::try_from(amounts().count()).is_ok_and(|sets| sets > places) {
                let (shown, queue) = (Plain(resource), Quoted(reaches.queue_name()));
                let problem = format_args!(
                    "can never fit: its pod sets need {total} {shown}, which the ClusterQueue {queue} cannot share out from {}",
                    some_of(names.iter().copied())
                );
                return reaches.doubting(check).under(&KUEUE_NEVER_FITS).fail(
                    workload.sets_field(),
                    problem,
                    fix(workload),
                );
            }
        }
    }
}
