//! Rules for the pod that a template becomes.

pub mod affinity;
mod annotations;
pub mod claim;
pub mod dns;
mod files;
pub mod host;
mod keyed_lists;
pub mod os;
pub mod scheduling;
pub mod security;
mod storage;
pub mod volumes;

use super::Check;
use super::container::{self, PodContext, VolumeKind, ports, resources};
use crate::api::pod_spec;
use crate::document::{Field, SmallSet};
use crate::rules::container::CONTAINER_NAME;
use crate::text::format::OBJECT_NAME;
use crate::workload::PodSet;

rules! {
    /// A pod must have at least one container. A new pod cannot have ephemeral containers.
    POD_CONTAINERS: "pod/containers", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "containers: []",
        at: "containers",
        passes: "containers: [{name: main, image: busybox}]",
    }

    /// The pod's deadline, its well-known annotations and the names of the objects that it uses must be valid.
    POD_SETTINGS: "pod/settings", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "activeDeadlineSeconds: 0",
        at: "activeDeadlineSeconds",
        passes: "activeDeadlineSeconds: 3600",
    }

    /// The pod depends on a field that this Kubernetes drops unless a feature gate is turned on.
    POD_FEATURE_GATE: "pod/feature-gate", Warn, needs Nothing, in Pod {
        fails: "volumes: [{name: model, image: {reference: registry.example/model}}]",
        at: "image",
        passes: "volumes: [{name: model, emptyDir: {}}]",
    }
}

/// `claim_volumes` are the claims that get a volume in any pod that mounts them.
pub fn check(check: Check<'_>, set: PodSet<'_>, claim_volumes: &SmallSet<&str>) {
    let pod = set.pod;
    containers(check, set, claim_volumes);
    volumes::check(check, set);
    ports::on_host(check, pod);
    resources::pod_level(check, set);
    resources::claims_declared(check, pod.get("resourceClaims"));
    affinity::check(check, set);
    scheduling::check(check, set);
    dns::check(check, pod, set.workload.headless_service().is_some());
    host::check(check, pod);
    os::check(check, set);
    security::check(check, pod);
    annotations::check(check, set.pod_metadata, pod);
    settings(check.under(&POD_SETTINGS), pod);
    if set.workload.is_custom_resource() {
        keyed_lists::check(check, pod);
    }
}

fn containers(check: Check<'_>, set: PodSet<'_>, claim_volumes: &SmallSet<&str>) {
    let pod = set.pod;
    if pod.get("containers").is_empty() {
        check.under(&POD_CONTAINERS).fail(pod.get("containers"), "has no container to run", "add one under containers");
    }
    if let Some(ephemeral) = pod.get("ephemeralContainers").filled() {
        check.under(&POD_CONTAINERS).forbidden(ephemeral, "in a template");
    }
    let regular_first = pod.get("containers").each("name").chain(pod.get("initContainers").each("name"));
    check.under(&CONTAINER_NAME).unique(regular_first);

    let own_volumes =
        pod.get("volumes").items().map(|volume| (volume.get("name").text(), VolumeKind::from_volume(volume)));
    let claim_volumes = pod_spec::mounted_volumes(pod)
        .filter(|name| claim_volumes.contains(name))
        .map(|name| (name, VolumeKind::Claim));
    let around = PodContext {
        pod,
        restart_policy: set.restart_policy,
        volumes: own_volumes.chain(claim_volumes).collect(),
        resource_claims: pod.get("resourceClaims").by_name(),
    };
    pod_spec::containers(pod).for_each(|container| container::in_pod(check, container, &around));
}

fn settings(check: Check<'_>, pod: Field<'_>) {
    check.optional(pod_spec::service_account(pod), &OBJECT_NAME);
    check.optional(pod.get("nodeName"), &OBJECT_NAME);
    check.optional(pod.get("priorityClassName"), &OBJECT_NAME);
    check.format(pod.get("runtimeClassName"), &OBJECT_NAME);
    check.range(pod.get("activeDeadlineSeconds"), 1..=i32::MAX.into());
    check.one_of(pod.get("preemptionPolicy"), &["PreemptLowerPriority", "Never"]);
    if let Some(group) = pod.get("schedulingGroup").present() {
        let problem =
            "is dropped unless the GenericWorkload feature gate is on, so the pods would not wait for each other";
        check.under(&POD_FEATURE_GATE).before(37).fail(group, problem, "turn it on, or remove the field");
    }

    if pod.get("priorityClassName").is_empty() {
        let doubtful = check.warning("unless the default PriorityClass has this value");
        let by_hand = [
            pod.get("priority").int().is_some_and(|priority| priority != 0),
            pod.get("preemptionPolicy").text() == "Never",
        ];
        for (key, _) in ["priority", "preemptionPolicy"].into_iter().zip(by_hand).filter(|(_, is_set)| *is_set) {
            doubtful.fail(
                pod.get(key),
                "comes from a PriorityClass and is refused when set by hand",
                "set priorityClassName instead",
            );
        }
    }
    if let Some(overhead) = pod.get("overhead").filled() {
        overhead.fields().for_each(|entry| resources::amount(check, entry));
        resources::hugepages_need_company(check, overhead, overhead.fields());
        if !pod.get("runtimeClassName").exists() {
            check.fail(overhead, "comes from a RuntimeClass, and is refused when the pod has none", "remove it");
        }
    }
}
