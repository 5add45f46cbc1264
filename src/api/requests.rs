//! What a pod asks of its node.

use std::collections::BTreeMap;

use crate::api::Quantity;
use crate::api::pod_spec::{is_pod_level, is_sidecar};
use crate::document::Field;

pub type Resources<'a> = BTreeMap<&'a str, Quantity>;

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
pub fn peak<'a>(pod: Field<'a>, usage: impl Fn(Field<'a>) -> Resources<'a>) -> Resources<'a> {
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
pub fn effective(pod: Field<'_>) -> Resources<'_> {
    let mut total = peak(pod, requests);
    add_pod_level(&mut total, pod.get("resources"), amounts(pod.get("overhead")).collect());
    total
}

/// The pod's own requests replace the total of its containers, and its overhead comes on top.
pub fn add_pod_level<'a>(total: &mut Resources<'a>, own: Field<'a>, overhead: Resources<'a>) {
    let listed = |list: &'static str| amounts(own.get(list)).filter(|(resource, _)| is_pod_level(resource));
    for (resource, limit) in listed("limits") {
        total.entry(resource).or_insert(limit);
    }
    total.extend(listed("requests"));
    for (resource, extra) in overhead {
        total.entry(resource).and_modify(|amount| *amount = *amount + extra).or_insert(extra);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;

    fn cpu(pod: serde_json::Value) -> String {
        let text = pod.to_string();
        effective(Document::parse(text.as_bytes()).unwrap().root())["cpu"].to_string()
    }

    #[test]
    fn charges_the_peak_of_the_containers_that_run_at_once() {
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
}
