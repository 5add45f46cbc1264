//! Pod Security admission, at the level and version that the namespace enforces.

mod baseline;
mod profiles;
mod restricted;
pub mod standard;
mod sysctls;

pub(super) use standard::{PREFLIGHT_POD_SECURITY, Standard};

use super::distinct_templates::each_distinct;
use crate::api::inherited::Inherited;
use crate::api::pod_spec;
use crate::document::Field;
use crate::facts::Facts;
use crate::rules::Check;
use crate::workload::{DefaultedPod, PodSet};

pub(super) fn check(check: Check<'_>, pods: &[DefaultedPod<'_>], facts: &Facts<'_>) {
    let Some(standard) = Standard::enforced(check, facts) else { return };
    each_distinct(check, pods, |pod| {
        if !is_exempt(check, pod.set.pod.get("runtimeClassName").text()) {
            whole_pod(standard, pod.set);
        }
    });
}

pub(super) fn is_exempt(check: Check<'_>, runtime_class: &str) -> bool {
    !runtime_class.is_empty()
        && check.settings().preflight.exempt_runtime_classes.iter().any(|exempt| exempt == runtime_class)
}

fn whole_pod(standard: Standard<'_>, set: PodSet<'_>) {
    let (pod, inherited) = (set.pod, Inherited::read(set.pod));
    let containers = pod_spec::containers(pod).chain(pod.get("ephemeralContainers").items());
    baseline::pod(standard, pod);
    sysctls::check(standard, pod.get("securityContext").get("sysctls"));
    profiles::context(standard, pod.get("securityContext"));
    profiles::annotations(standard, set.pod_metadata.get("annotations"), containers.clone());
    if standard.is_restricted {
        restricted::pod(standard, pod, containers.clone(), inherited);
    }
    for container in containers {
        own_settings(standard, container, inherited);
    }
}

/// A container that joins a running pod. What that pod does not give it, it must set itself.
pub(super) fn added_container(standard: Standard<'_>, container: Field<'_>, inherited: Inherited) {
    own_settings(standard, container, inherited);
    if standard.is_restricted {
        restricted::not_inherited(standard, container, inherited);
    }
}

fn own_settings(standard: Standard<'_>, container: Field<'_>, inherited: Inherited) {
    baseline::container(standard, container, inherited);
    profiles::context(standard, container.get("securityContext"));
    if standard.is_restricted {
        restricted::container(standard, container.get("securityContext"), inherited);
    }
}
