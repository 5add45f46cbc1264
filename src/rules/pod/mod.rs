//! Rules for the pod that a template becomes.

pub mod affinity;
mod annotations;
pub mod claim;
pub mod dns;
mod files;
pub mod host;
pub mod keyed_lists;
pub mod os;
pub mod scheduling;
pub mod security;
pub mod settings;
mod storage;
pub mod volumes;

pub use self::settings::{POD_FEATURE_GATE, POD_SETTINGS};
use super::Check;
use super::container::{self, PodContext, VolumeKind, ports, resources};
use crate::api::pod_spec;
use crate::document::{Field, SmallSet};
use crate::rules::container::CONTAINER_NAME;
use crate::workload::PodSet;

rules! {
    /// A pod must have at least one container. A new pod cannot have ephemeral containers.
    POD_CONTAINERS: "pod/containers", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "containers: []",
        at: "containers",
        passes: "containers: [{name: main, image: busybox}]",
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
    settings::check(check.under(&POD_SETTINGS), pod);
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
    // A StatefulSet adds a volume for each claim template, and JobSet only for those in volumeMounts.
    let devices = pod_spec::containers(pod).flat_map(|container| container.get("volumeDevices").each("name"));
    let devices = devices.map(Field::text).filter(|_| set.workload.kind.keeps_pods_running());
    let claim_volumes = pod_spec::mounted_volumes(pod)
        .chain(devices)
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
