//! Pre-flight for ephemeral containers, which can never be removed once they are in a pod.

use std::collections::BTreeSet;

use super::kubelet::{self, PREFLIGHT_KUBELET};
use super::pod_security::{self, PREFLIGHT_POD_SECURITY, Standard};
use crate::api::inherited::Inherited;
use crate::api::pod::Pod;
use crate::document::Field;
use crate::facts::Facts;
use crate::rules::Report;

/// A new EphemeralJob's containers, in the pods that it is known to select.
pub fn job(report: &Report<'_>, containers: Field<'_>, pods: &[&Pod], facts: &Facts<'_>) {
    let check = report.check(&PREFLIGHT_KUBELET);
    for image in containers.each("image") {
        kubelet::image_name(check, image);
    }
    if pods.is_empty() {
        return in_any_pod(report, containers, facts);
    }
    let kinds: BTreeSet<(Inherited, bool)> =
        pods.iter().map(|pod| (pod.inherited, pod_security::is_exempt(check, &pod.runtime_class))).collect();
    // Where the pods differ, the job may still run in some of them.
    let check = if kinds.len() > 1 { check.warning("in some or all of the selected pods") } else { check };
    for (inherited, is_exempt) in kinds {
        let standard = Standard::enforced(check, facts).filter(|_| !is_exempt);
        for container in containers.items() {
            kubelet::added_container(check, container, inherited);
            if let Some(standard) = standard {
                pod_security::added_container(standard, container, inherited);
            }
        }
    }
}

/// With no pod to go by, it is taken to give a container all that it can.
fn in_any_pod(report: &Report<'_>, containers: Field<'_>, facts: &Facts<'_>) {
    let generous = Inherited {
        run_as_non_root: Some(true),
        has_seccomp_profile: true,
        has_user_namespace: true,
        ..Inherited::default()
    };
    let standard = Standard::enforced(report.check(&PREFLIGHT_POD_SECURITY).warning(""), facts);
    for container in containers.items() {
        kubelet::added_container(report.check(&PREFLIGHT_KUBELET), container, Inherited::default());
        if let Some(standard) = standard {
            pod_security::added_container(standard, container, generous);
        }
    }
}

/// For the mutating webhook: Pod Security refuses a container before any validating webhook is called.
pub fn before_pod_security(report: &Report<'_>, container: Field<'_>, pod: &Pod, facts: &Facts<'_>) {
    let check = report.check(&PREFLIGHT_POD_SECURITY);
    if let Some(standard) = Standard::enforced(check, facts)
        && !pod_security::is_exempt(check, &pod.runtime_class)
    {
        pod_security::added_container(standard, container, pod.inherited);
    }
}

pub fn on_the_node(report: &Report<'_>, container: Field<'_>, pod: &Pod) {
    let check = report.check(&PREFLIGHT_KUBELET);
    kubelet::image_name(check, container.get("image"));
    kubelet::added_container(check, container, pod.inherited);
}
