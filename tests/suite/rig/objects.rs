//! Small valid objects for tests to change.

use serde_json::{Value, json};

/// The reconciler that is trusted by default.
pub const KRUISE: &str = "system:serviceaccount:kruise-system:kruise-manager";

/// Where the first replicatedJob's Job and pod are, as paths in a message.
pub const JOB: &str = "spec.replicatedJobs[0].template.spec";
pub const POD: &str = "spec.replicatedJobs[0].template.spec.template.spec";

pub fn replicated_job(name: &str, pod: Value) -> Value {
    let pod = super::with(&json!({"containers": [{"name": "main", "image": "busybox:1"}]}), pod);
    json!({"name": name, "template": {"spec": {"template": {"spec": pod}}}})
}

pub fn jobset(name: &str, replicated_jobs: Value) -> Value {
    json!({"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"name": name}, "spec": {"replicatedJobs": replicated_jobs}})
}

/// A JobSet of one pod, with `pod` merged into that pod's spec.
pub fn jobset_of(pod: Value) -> Value {
    jobset("demo", json!([replicated_job("w", pod)]))
}

/// Selects `app=shop` and adds a container named like the job, with `container` merged into it.
pub fn ephemeral_job(name: &str, container: Value) -> Value {
    let container = super::with(&json!({"name": name, "image": "busybox:1"}), container);
    json!({
        "apiVersion": "apps.kruise.io/v1alpha1", "kind": "EphemeralJob", "metadata": {"name": name},
        "spec": {"selector": {"matchLabels": {"app": "shop"}}, "template": {"ephemeralContainers": [container]}},
    })
}

/// Labelled `app=shop`, on `node1`, with one container, `app`.
pub fn pod(name: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": "shop"}},
        "spec": {"nodeName": "node1", "containers": [{"name": "app", "image": "nginx:1"}]},
    })
}

pub fn node(name: &str, conditions: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": {"conditions": conditions}})
}

pub fn ready_node() -> Value {
    node("node1", json!([{"type": "Ready", "status": "True"}]))
}

pub fn owned_by(kind: &str, name: &str, uid: &str) -> Value {
    json!({"metadata": {"ownerReferences": [{"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": uid, "controller": true}]}})
}

/// A container's literal variables, as an object.
pub fn env(container: &Value) -> Value {
    super::items(&container["env"])
        .iter()
        .map(|variable| (super::text(&variable["name"]), variable["value"].clone()))
        .collect()
}

/// Copies of a recorded training pod, of about 11 KB once stored, labelled `app=shop` and on `node1`.
pub fn realistic_pods(count: usize) -> Vec<Value> {
    let recorded: Value = serde_json::from_str(&super::read("tests/fixtures/reviews/pod-create-mutate.json")).unwrap();
    let metadata = json!({"generateName": null, "namespace": null, "managedFields": null, "finalizers": null, "labels": {"app": "shop"}});
    let pod = super::with(&recorded["request"]["object"], json!({"metadata": metadata, "spec": {"nodeName": "node1"}}));
    (0..count).map(|index| super::with(&pod, json!({"metadata": {"name": format!("shop-{index:05}")}}))).collect()
}

/// The Lease of a Kruise manager that is running.
pub fn kruise_lease() -> Value {
    json!({
        "apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "kruise-manager", "namespace": "kruise-system"},
        "spec": {"holderIdentity": "kruise-0", "leaseDurationSeconds": 600, "renewTime": format!("{:.6}", k8s_openapi::jiff::Timestamp::now())},
    })
}
