//! Stands in for the kubelet, where no container really runs.

use serde_json::{Value, json};

use super::cluster::Cluster;
use super::played::now;
use super::{items, text};

pub fn running() -> Value {
    json!({"running": {"startedAt": now()}})
}

pub fn exited(code: i64) -> Value {
    json!({"terminated": {"exitCode": code, "reason": if code == 0 { "Completed" } else { "Error" }, "startedAt": now(), "finishedAt": now()}})
}

/// The state that a real kubelet gave in one of `tests/fixtures/pod-statuses`.
pub fn recorded(name: &str) -> Value {
    let pod: Value = serde_json::from_str(&super::read(&format!("tests/fixtures/pod-statuses/{name}.json"))).unwrap();
    pod["status"]["ephemeralContainerStatuses"][0]["state"].clone()
}

impl Cluster {
    pub fn report(&self, pod: &Value, container: &str, state: Value) {
        let status = json!({"name": container, "image": "busybox:1", "imageID": "", "ready": false, "restartCount": 0, "state": state});
        self.api().set_status(pod, json!({"ephemeralContainerStatuses": [status]})).allowed();
    }

    /// The pods of the default namespace that have an ephemeral container of this name.
    pub fn pods_with(&self, container: &str) -> Vec<Value> {
        let all = self.api().fetch("/api/v1/namespaces/default/pods").allowed();
        let has_it =
            |pod: &&Value| items(&pod["spec"]["ephemeralContainers"]).iter().any(|added| added["name"] == container);
        items(&all["items"])
            .iter()
            .filter(has_it)
            .map(|pod| super::with(pod, json!({"apiVersion": "v1", "kind": "Pod"})))
            .collect()
    }
}

pub fn names(pods: &[Value]) -> Vec<&str> {
    pods.iter().map(|pod| text(&pod["metadata"]["name"])).collect()
}
