//! What can be read off a pod's spec, in a template or in a pod.

use crate::document::Field;
use crate::text::image::Image;

/// A probe that runs this program can never pass.
pub const ALWAYS_FAILS: [&str; 3] = ["false", "/bin/false", "/usr/bin/false"];

/// Init containers, then regular ones.
pub fn containers<'a>(pod: Field<'a>) -> impl Iterator<Item = Field<'a>> + Clone + use<'a> {
    pod.get("initContainers").items().chain(pod.get("containers").items())
}

pub fn mounted_volumes<'a>(pod: Field<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    containers(pod).flat_map(|container| container.get("volumeMounts").each("name")).map(Field::text)
}

/// Whether an init container keeps running beside the others.
pub fn is_sidecar(init_container: Field<'_>) -> bool {
    init_container.get("restartPolicy").text() == "Always"
}

/// The field that names the ServiceAccount, which may be the deprecated one.
pub fn service_account(pod: Field<'_>) -> Field<'_> {
    pod.get("serviceAccountName").filled().unwrap_or(pod.get("serviceAccount"))
}

/// A device or anything else that is not Kubernetes' own, and so is counted in whole units.
pub fn is_extended(resource: &str) -> bool {
    resource.contains('/') && !resource.contains("kubernetes.io/")
}

pub fn is_hugepages(resource: &str) -> bool {
    resource.starts_with("hugepages-")
}

pub fn is_pod_level(resource: &str) -> bool {
    matches!(resource, "cpu" | "memory") || is_hugepages(resource)
}

/// The pull policy that a container gets when it names none.
pub fn default_pull_policy(image: &str) -> &'static str {
    if Image::split(image).is_latest() { "Always" } else { "IfNotPresent" }
}

/// A port that a pod takes on its node.
pub struct HostPort<'a> {
    pub number: i64,
    pub protocol: &'a str,
    pub ip: &'a str,
    pub at: Field<'a>,
}

pub fn host_ports<'a>(pod: Field<'a>) -> impl Iterator<Item = HostPort<'a>> + use<'a> {
    let on_host_network = pod.get("hostNetwork").is_true();
    let sidecars = pod.get("initContainers").items().filter(|container| is_sidecar(*container));
    let ports = sidecars.chain(pod.get("containers").items()).flat_map(|container| container.get("ports").items());
    ports.filter_map(move |port| {
        let written = port.get("hostPort").present().filter(|number| number.int() > Some(0));
        let at = written.or(on_host_network.then(|| port.get("containerPort")))?;
        Some(HostPort {
            number: at.int()?,
            protocol: port.get("protocol").text_or("TCP"),
            ip: port.get("hostIP").text(),
            at,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pulls_always_only_for_latest() {
        for (image, policy) in [
            ("busybox", "Always"),
            ("host:5000/busybox", "Always"),
            ("busybox:latest@sha256:00", "Always"),
            ("busybox:1", "IfNotPresent"),
            ("busybox@sha256:00", "IfNotPresent"),
        ] {
            assert_eq!(default_pull_policy(image), policy, "{image}");
        }
    }
}
