//! What can be read off a pod's spec, in a template or in a pod.

use std::collections::BTreeMap;

use super::Quantity;
use crate::document::Field;

pub type Resources<'a> = BTreeMap<&'a str, Quantity>;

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

pub fn is_hugepages(resource: &str) -> bool {
    resource.starts_with("hugepages-")
}

pub fn is_pod_level(resource: &str) -> bool {
    matches!(resource, "cpu" | "memory") || is_hugepages(resource)
}

pub fn amounts(list: Field<'_>) -> impl Iterator<Item = (&str, Quantity)> {
    list.fields().filter_map(|entry| Some((entry.key(), Quantity::read_resource(entry)?)))
}

pub fn limits(holder: Field<'_>) -> Resources<'_> {
    amounts(holder.get("resources").get("limits")).collect()
}

/// A container's requests, where a limit stands in for a request that is missing.
pub fn requests(container: Field<'_>) -> Resources<'_> {
    let mut requests = limits(container);
    requests.extend(amounts(container.get("resources").get("requests")));
    requests
}

/// The most that a pod's containers use at one time: the regular ones with every sidecar, or one init
/// container with the sidecars that started before it.
pub fn peak<'a>(pod: Field<'a>, usage: fn(Field<'a>) -> Resources<'a>) -> Resources<'a> {
    let (mut running, mut peak) = (Resources::new(), Resources::new());
    let init = pod.get("initContainers").items().map(|container| (container, is_sidecar(container)));
    for (container, stays) in init.chain(pod.get("containers").items().map(|container| (container, true))) {
        for (resource, amount) in usage(container) {
            let total = running.get(resource).copied().unwrap_or_default() + amount;
            peak.entry(resource).and_modify(|most| *most = total.max(*most)).or_insert(total);
            if stays {
                running.insert(resource, total);
            }
        }
    }
    peak
}

/// What the scheduler, and so Kueue, charges for one pod.
pub fn effective_requests(pod: Field<'_>) -> Resources<'_> {
    let mut total = peak(pod, requests);
    let own =
        |list: &'static str| amounts(pod.get("resources").get(list)).filter(|(resource, _)| is_pod_level(resource));
    for (resource, limit) in own("limits") {
        total.entry(resource).or_insert(limit);
    }
    total.extend(own("requests"));
    for (resource, overhead) in amounts(pod.get("overhead")) {
        total.entry(resource).and_modify(|amount| *amount = *amount + overhead).or_insert(overhead);
    }
    total
}

/// The pull policy that a container gets when it names none.
pub fn default_pull_policy(image: &str) -> &'static str {
    let (name, has_digest) = image.split_once('@').map_or((image, false), |(name, _)| (name, true));
    match name.rsplit('/').next().and_then(|last| last.split_once(':')) {
        Some((_, "latest")) => "Always",
        None if !has_digest => "Always",
        _ => "IfNotPresent",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;

    fn cpu(pod: serde_json::Value) -> String {
        let text = pod.to_string();
        effective_requests(Document::parse(text.as_bytes()).unwrap().root())["cpu"].to_string()
    }

    #[test]
    fn charges_the_peak_of_init_containers_and_sidecars() {
        let asks = |cpu: u32| json!({"resources": {"requests": {"cpu": cpu}}});
        let sidecar = json!({"restartPolicy": "Always", "resources": {"limits": {"cpu": 2}}});
        assert_eq!(cpu(json!({"initContainers": [asks(8), sidecar], "containers": [asks(1)]})), "8");
        assert_eq!(cpu(json!({"initContainers": [sidecar, asks(8)], "containers": [asks(1)]})), "10");
        assert_eq!(cpu(json!({"initContainers": [sidecar], "containers": [asks(1), asks(4)]})), "7");
    }

    #[test]
    fn pod_level_requests_replace_the_containers() {
        let containers = json!([{"resources": {"requests": {"cpu": 1}}}]);
        assert_eq!(cpu(json!({"resources": {"requests": {"cpu": 3}}, "containers": containers})), "3");
        assert_eq!(cpu(json!({"resources": {"limits": {"cpu": 3}}, "containers": containers})), "1");
        assert_eq!(cpu(json!({"resources": {"limits": {"cpu": 3}}, "containers": [{}]})), "3");
    }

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
