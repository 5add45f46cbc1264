//! What the controllers, the scheduler and the kubelets would write, where none of them runs.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::cluster::Api;
use super::{items, text, with};

/// What the scheduler says of every node, and then of preempting there.
pub const NO_MATCH: [&str; 2] =
    ["node(s) didn't match Pod's node affinity/selector", "Preemption is not helpful for scheduling"];
pub const NO_ROOM: [&str; 2] = ["Insufficient nvidia.com/gpu", "No preemption victims found for incoming pod"];

pub fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

pub fn reference_to(object: &Value) -> Value {
    let metadata = &object["metadata"];
    json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "name": metadata["name"], "uid": metadata["uid"]})
}

fn controlled_by(owner: &Value) -> Value {
    json!([with(&reference_to(owner), json!({"controller": true, "blockOwnerDeletion": true}))])
}

/// A Job of a stored JobSet that has one replicatedJob. The API server adds the Job's own labels to its template.
pub fn job_of(jobset: &Value, index: usize) -> Value {
    let (name, group) = (text(&jobset["metadata"]["name"]), &jobset["spec"]["replicatedJobs"][0]);
    let (position, replicas, key) = (index.to_string(), group["replicas"].to_string(), format!("{index:040x}"));
    let marks: Value = [
        ("global-replicas", replicas.as_str()),
        ("group-name", "default"),
        ("group-replicas", replicas.as_str()),
        ("job-global-index", position.as_str()),
        ("job-group-index", position.as_str()),
        ("job-index", position.as_str()),
        ("job-key", key.as_str()),
        ("jobset-name", name),
        ("jobset-uid", text(&jobset["metadata"]["uid"])),
        ("replicatedjob-name", text(&group["name"])),
        ("replicatedjob-replicas", replicas.as_str()),
        ("restart-attempt", "0"),
    ]
    .into_iter()
    .map(|(label, value)| (format!("jobset.sigs.k8s.io/{label}"), value))
    .collect();
    let marked = json!({"labels": marks, "annotations": marks});
    let own =
        json!({"name": format!("{name}-{}-{index}", text(&group["name"])), "ownerReferences": controlled_by(jobset)});
    let job = json!({
        "apiVersion": "batch/v1", "kind": "Job", "metadata": with(&marked, own),
        "spec": {"template": {"metadata": marked, "spec": {"subdomain": name}}},
    });
    with(&group["template"], job)
}

pub fn pod_of(job: &Value, index: usize) -> Value {
    let host = format!("{}-{index}", text(&job["metadata"]["name"]));
    let marks = json!({"batch.kubernetes.io/job-completion-index": index.to_string()});
    let metadata = json!({
        "name": format!("{host}-x7k2p"), "generateName": format!("{host}-"), "labels": marks, "annotations": marks,
        "ownerReferences": controlled_by(job), "finalizers": ["batch.kubernetes.io/job-tracking"],
    });
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"hostname": host}});
    with(&job["spec"]["template"], pod)
}

pub fn add_running(api: Api<'_>, pod: &Value, node: &Value) {
    let now = now();
    let statuses = |list: &str, state: Value| -> Vec<Value> {
        let status = |container: &Value| {
            json!({
                "name": container["name"], "image": container["image"], "imageID": format!("sha256:{:064}", 1),
                "state": state, "ready": true, "started": state["running"].is_object(), "restartCount": 0,
            })
        };
        items(&pod["spec"][list]).iter().map(status).collect()
    };
    let conditions = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"]
        .map(|kind| json!({"type": kind, "status": "True", "lastTransitionTime": now}));
    let completed = json!({"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": now, "finishedAt": now}});
    let status = json!({
        "phase": "Running", "startTime": now, "conditions": conditions,
        "initContainerStatuses": statuses("initContainers", completed),
        "containerStatuses": statuses("containers", json!({"running": {"startedAt": now}})),
    });
    api.create(&with(pod, json!({"spec": {"nodeName": node["metadata"]["name"]}}))).allowed();
    api.set_status(pod, status).allowed();
}

pub fn add_unschedulable(api: Api<'_>, pod: &Value, nodes: usize, reasons: [&str; 2]) {
    let message =
        reasons.map(|reason| format!("0/{nodes} nodes are available: {nodes} {reason}.")).join(" preemption: ");
    let stored = api.create(pod).allowed();
    let condition = json!({
        "type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message, "lastTransitionTime": now(),
    });
    api.set_status(pod, json!({"conditions": [condition]})).allowed();
    let event = json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": format!("{}.1", text(&pod["metadata"]["name"]))},
        "involvedObject": with(&reference_to(&stored), json!({"namespace": stored["metadata"]["namespace"]})),
        "type": "Warning", "reason": "FailedScheduling", "message": message, "action": "Scheduling",
        "eventTime": format!("{:.6}", Timestamp::now()),
        "reportingComponent": "default-scheduler", "reportingInstance": "default-scheduler-0",
    });
    api.create(&event).allowed();
}
