//! The parts of small jobs, and what `check` says of a job in the recorded fleet. That has four nodes with 8 GPUs each.

use serde_json::{Value, json};

use crate::rig::{stuck, text, with};

/// A pod template with one container. `container` and `pod` are merged into that container and the pod's spec.
pub fn template(name: &str, container: Value, pod: Value) -> Value {
    let container = with(&json!({"name": name, "image": "busybox:1"}), container);
    json!({"spec": with(&json!({"containers": [container]}), pod)})
}

pub fn plain(name: &str) -> Value {
    template(name, json!({}), json!({}))
}

/// Its pod takes all the GPUs of a node.
pub fn whole_node(name: &str) -> Value {
    let tolerations = json!([{"key": "nvidia.com/gpu", "operator": "Exists"}]);
    template(name, json!({"resources": {"limits": {"nvidia.com/gpu": "8"}}}), json!({"tolerations": tolerations}))
}

/// It meets the `restricted` Pod Security level.
pub fn hardened(name: &str) -> Value {
    let pod = json!({"securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}}});
    template(name, json!({"securityContext": hardened_context()}), pod)
}

pub fn hardened_context() -> Value {
    json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}})
}

pub fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "train", "namespace": "lab"}, "spec": spec})
}

pub fn named(kind: &str, name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "lab"}})
}

pub fn restricted_namespace() -> Value {
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "lab", "labels": labels}})
}

pub fn quota(hard: Value) -> Value {
    object("v1", "ResourceQuota", json!({"hard": hard}))
}

/// The job in the queue `team`, and the objects that give that queue so many CPUs and all the memory that it needs.
pub fn queued(job: &Value, cpu: &str) -> (Value, Vec<Value>) {
    let kueue = |kind: &str, spec: Value| {
        with(&object("kueue.x-k8s.io/v1beta2", kind, spec), json!({"metadata": {"name": "team"}}))
    };
    let resources = json!([{"name": "cpu", "nominalQuota": cpu}, {"name": "memory", "nominalQuota": "1Ti"}]);
    let group = json!({"coveredResources": ["cpu", "memory"], "flavors": [{"name": "team", "resources": resources}]});
    let queue = vec![
        kueue("ResourceFlavor", json!({})),
        kueue("ClusterQueue", json!({"namespaceSelector": {}, "resourceGroups": [group]})),
        kueue("LocalQueue", json!({"clusterQueue": "team"})),
    ];
    (with(job, json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "team"}}})), queue)
}

fn diagnostics(job: &Value, given: &[Value]) -> Vec<Value> {
    stuck::check(job, &[given, &[named("ServiceAccount", "default")]].concat(), &[])
}

/// Something is found, and all of it has this rule and field. Returns the first message and its fix.
#[track_caller]
pub fn assert_found(job: &Value, given: &[Value], rule: &str, field: &str) -> String {
    let found = diagnostics(job, given);
    let is_expected =
        |finding: &Value| finding["rule"] == rule && finding["field"] == field && finding["severity"] != "note";
    assert!(!found.is_empty() && found.iter().all(is_expected), "expected {rule} at {field} in {:#}", json!(found));
    format!("{}; {}", text(&found[0]["message"]), text(&found[0]["fix"]))
}

#[track_caller]
pub fn assert_silent(job: &Value, given: &[Value]) {
    let found = diagnostics(job, given);
    assert!(found.is_empty(), "{:#}", json!(found));
}

/// The only finding is a note, with this rule and field.
#[track_caller]
pub fn assert_noted(job: &Value, rule: &str, field: &str) {
    let found = diagnostics(job, &[]);
    let [only] = found.as_slice() else { panic!("expected one note in {:#}", json!(found)) };
    assert_eq!([&only["severity"], &only["rule"], &only["field"]], ["note", rule, field]);
}
