//! Whether a job could fit in its namespace's ResourceQuotas if it had them to itself.

mod measure;
mod total;
mod usage;

use std::cell::LazyCell;
use std::rc::Rc;

use self::measure::Measure;
use self::total::Ceiling;
use self::usage::{Member, UNLESS_DEFAULTS, Usage};
use super::claims;
use crate::api::{Quantity, pod_spec};
use crate::document::Edit;
use crate::facts::Facts;
use crate::facts::resource_quota::ResourceQuota;
use crate::finding::Fix;
use crate::rules::Check;
use crate::text::words::Quoted;
use crate::workload::{DefaultedPod, Workload, claimed_devices, phases};

rules! {
    /// The pods set the requests and limits that the namespace's ResourceQuotas require, and the job alone fits in each of them. What
    /// others use at the moment is not counted.
    PREFLIGHT_QUOTA: "preflight/quota", Warn, needs Cluster, blocks Creation by Quota, in Container {
        given: "[{kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: 4}}}]",
        fails: "resources: {requests: {cpu: 8}}",
        at: "requests[cpu]",
        passes: "resources: {requests: {cpu: 4}}",
    }
}

pub(super) fn check(check: Check<'_>, workload: Workload<'_>, pods: &[DefaultedPod<'_>], facts: &Facts<'_>) {
    let check = check.under(&PREFLIGHT_QUOTA);
    let mut quotas = facts.some::<ResourceQuota>(check.namespace()).peekable();
    if quotas.peek().is_none() || check.is_off() {
        return;
    }
    let counts_limits = quotas
        .clone()
        .any(|(_, quota)| quota.hard.iter().any(|(key, _)| key.starts_with("limits.")) || !quota.scopes.is_empty());
    let mut usages: Vec<Rc<Usage<'_>>> = Vec::new();
    for pod in pods {
        let repeated = usages.last().filter(|_| pod.repeats).cloned();
        usages.push(repeated.unwrap_or_else(|| Rc::new(Usage::from_pod(pod, counts_limits))));
    }
    let phases = LazyCell::new(|| phases(workload.pod_sets()));
    let shared_claims = claims::shared(workload, check.namespace(), facts);
    let mut device_claims: Vec<_> = pods.iter().map(|pod| claimed_devices(pod.set, check.namespace(), facts)).collect();
    // A shared claim exists, and so has been charged.
    device_claims.iter_mut().for_each(|claims| claims.retain(|claim| !claim.is_shared));

    for (name, quota) in quotas {
        let mut members = Vec::new();
        for ((pod, usage), device_claims) in pods.iter().zip(&usages).zip(&device_claims) {
            let covered = usage::covered(check, quota, pod, usage, facts).filter(|_| pod.count > 0);
            members.push(Member { pod, usage, covered, device_claims });
        }
        // Where CPU is just as short, a device is the one to name.
        let (devices, others): (Vec<_>, Vec<_>) = quota.hard.iter().partition(|(key, _)| key.contains('/'));
        for (key, hard) in devices.into_iter().chain(others) {
            let Some(measure) = Measure::from_key(key) else { continue };
            members.iter().for_each(|member| is_specified(name, measure, member));
            if !is_ample(hard, measure, &members) {
                Ceiling { check, name, quota, key, hard, measure }.judge(workload, &members, &phases, &shared_claims);
            }
        }
    }
}

/// Whether every pod would fit at once, as is usual. Then there is no need to go through the phases.
fn is_ample(hard: Quantity, measure: Measure<'_>, members: &[Member<'_>]) -> bool {
    let totals = members.iter().map(|member| member.usage.charge(measure).times(member.pod.count));
    matches!(measure, Measure::Requests(_) | Measure::Limits(_) | Measure::RunningPods)
        && totals.fold(Quantity::ZERO, |sum, total| sum + total) <= hard
}

/// A quota on cpu or memory refuses a container that leaves it out, unless the pod has resources of its own.
fn is_specified(quota: &str, measure: Measure<'_>, member: &Member<'_>) {
    let pod = member.pod;
    let (list, resource, defaults) = match measure {
        Measure::Requests(resource @ ("cpu" | "memory")) => ("requests", resource, &pod.defaults.requests),
        Measure::Limits(resource @ ("cpu" | "memory")) => ("limits", resource, &pod.defaults.limits),
        _ => return,
    };
    let check = member.covered.and_then(|covered| covered.check.given_all(pod.defaults.completeness, UNLESS_DEFAULTS));
    let Some(check) = check else { return };
    if defaults.contains_key(resource) || !pod.pod_level_requests().is_empty() {
        return;
    }
    for resources in pod_spec::containers(pod.set.pod).map(|container| container.get("resources")) {
        let field = resources.get(list).get(resource);
        if !field.exists() && !resources.get("limits").get(resource).exists() {
            let problem = format_args!(
                "the container has no {list}.{resource}, which the ResourceQuota {} requires, so no pod can be created",
                Quoted(quota)
            );
            // An init container that asks for what the others do costs the pod nothing more.
            let container = resources.parent();
            let is_free = container.parent().key() == "initContainers" && !pod_spec::is_sidecar(container);
            let amount = pod.requests.get(resource).filter(|_| is_free);
            let edit = amount.map(|amount| Edit::set_below(resources, &[list, resource], amount.to_string()));
            check.fail_and_offer(field, problem, || {
                Fix::from(format!("set resources.{list}.{resource}")).with_edits(edit)
            });
        }
    }
}
