//! Volumes that pods cannot mount once they have a node.

use super::distinct_templates::each_distinct;
use crate::api::node_selector::HOSTNAME;
use crate::api::pod_spec;
use crate::api::storage_drivers::SIDECAR_ANNOTATIONS;
use crate::document::{Edit, Field};
use crate::facts::Facts;
use crate::finding::Fix;
use crate::rules::Check;
use crate::scheduling::affinities;
use crate::text::words::{Quoted, pods};
use crate::workload::{DefaultedPod, PodSet, Sharing};

rules! {
    /// Each claim can get a volume, and every pod can mount it. A ReadWriteOnce disk serves only one node, and some
    /// drivers need an annotation on the pod. The annotation is checked without a cluster too.
    PREFLIGHT_VOLUMES: "preflight/volumes", Warn, needs Cluster, blocks Startup by Volume, in Job {
        given: "[{kind: Namespace, metadata: {name: default}}]",
        fails: "template: {spec: {volumes: [{name: data, csi: {driver: gcsfuse.csi.storage.gke.io}}], containers: [{name: main, image: busybox, volumeMounts: [{name: data, mountPath: /data}]}]}}",
        at: "driver",
        passes: "template: {metadata: {annotations: {gke-gcsfuse/volumes: 'true'}}, spec: {volumes: [{name: data, csi: {driver: gcsfuse.csi.storage.gke.io}}], containers: [{name: main, image: busybox, volumeMounts: [{name: data, mountPath: /data}]}]}}",
    }
}

/// For the volumes whose driver the pod itself names.
pub(super) fn inline_drivers(check: Check<'_>, set: PodSet<'_>) {
    for volume in set.pod.get("volumes").items() {
        if let Some(driver) = volume.get("csi").get("driver").present() {
            sidecar_annotation(check, set, volume, driver, driver.text());
        }
    }
}

pub(super) fn claimed_drivers(check: Check<'_>, pods: &[DefaultedPod<'_>]) {
    each_distinct(check, pods, |pod| {
        for claimed in &pod.volumes {
            if let Some(driver) = claimed.driver() {
                sidecar_annotation(check, pod.set, claimed.at.parent().parent(), claimed.at, driver);
            }
        }
    });
}

fn sidecar_annotation(check: Check<'_>, set: PodSet<'_>, volume: Field<'_>, at: Field<'_>, driver: &str) {
    let Some((_, key)) = SIDECAR_ANNOTATIONS.iter().find(|(known, _)| *known == driver) else { return };
    let is_mounted = pod_spec::mounted_volumes(set.pod).any(|name| name == volume.get("name").text());
    let annotation = set.pod_metadata.get("annotations").get(key);
    if is_mounted && !annotation.text().eq_ignore_ascii_case("true") {
        let problem =
            format_args!("the driver {driver} cannot mount this volume without its sidecar, so no pod will start");
        let edit = Edit::set_below(set.pod_metadata, &["annotations", key], "true");
        let fix = || {
            Fix::advice(format_args!("add the annotation {key}: \"true\" to the pod template")).with_safe_edits([edit])
        };
        check.under(&PREFLIGHT_VOLUMES).fail_and_offer(at, problem, fix);
    }
}

/// For pods that could share a node. The scheduler does not know that they must.
pub(super) fn may_be_placed_apart(check: Check<'_>, all: &[DefaultedPod<'_>], facts: &Facts<'_>) {
    let check = check.under(&PREFLIGHT_VOLUMES).note("unless they are all placed on one node");
    for pod in all.iter().filter(|pod| pod.count > 1 && !is_kept_on_one_node(pod.set)) {
        for disk in pod.volumes.iter().filter(|volume| volume.sharing(facts) == Sharing::AttachedToANode) {
            let problem = format_args!(
                "the claim {} is a ReadWriteOnce disk, so only some of the {} can mount it",
                Quoted(&disk.name),
                pods(pod.count)
            );
            check.fail(disk.at, problem, "use a ReadWriteMany claim, or give each pod its own");
        }
    }
}

fn is_kept_on_one_node(set: PodSet<'_>) -> bool {
    set.pod.get("nodeName").exists()
        || set.pod.get("nodeSelector").get(HOSTNAME).exists()
        || affinities(set).any(|term| term.get("topologyKey").text() == HOSTNAME)
}
