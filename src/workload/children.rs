//! A set's first Job and first pod, as their controllers would send them to the API server.

use json_patch::merge;
use serde_json::{Map, Value, json};

use super::job_template::{COMPLETION_INDEX, JobTemplate};
use super::model::Workload;
use crate::api::jobset::label;

/// For an owner that does not exist yet.
pub const NO_UID: &str = "00000000-0000-0000-0000-000000000000";

/// With no `blockOwnerDeletion`, which some clusters let only the controllers set.
fn owner(api_version: &str, kind: &str, name: &str, uid: &str) -> Value {
    json!([{"apiVersion": api_version, "kind": kind, "name": name, "uid": uid, "controller": true}])
}

/// The owner references of an object that the job's controller creates.
pub fn owned_by(workload: Workload<'_>) -> Value {
    let api = workload.kind.api();
    owner(&api.api_version(), api.name, &workload.name(), workload.metadata.get("uid").text_or(NO_UID))
}

pub fn job_from_template(job: JobTemplate<'_>, name: &str, namespace: &str, owners: Value) -> Value {
    let [labels, annotations] = ["labels", "annotations"].map(|map| job.metadata().get(map));
    let metadata = json!({"name": name, "namespace": namespace, "labels": labels, "annotations": annotations, "ownerReferences": owners});
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": job.spec})
}

/// A Job to which no controller adds anything.
pub fn lone_job(template: JobTemplate<'_>, namespace: &str, owners: Value) -> Value {
    let mut job = job_from_template(template, &template.set.last_replica_name(), namespace, owners);
    // A stored Job has a selector and labels that the API server made for it, and refuses on a new one.
    if !template.spec.get("manualSelector").is_true() {
        let labels: Map<String, Value> = label::OF_JOB.iter().map(|key| ((*key).to_owned(), Value::Null)).collect();
        merge(&mut job, &json!({"spec": {"selector": null, "template": {"metadata": {"labels": labels}}}}));
    }
    job
}

/// That of index 0, which under exclusive placement is the only one that is admitted before another is scheduled.
pub fn first_pod(job: &Value) -> Value {
    let (name, template) = (job["metadata"]["name"].as_str().unwrap_or_default(), &job["spec"]["template"]);
    let uid = job["metadata"]["uid"].as_str().unwrap_or(NO_UID);
    let metadata = json!({
        "generateName": format!("{name}-"),
        "namespace": job["metadata"]["namespace"],
        "labels": template["metadata"]["labels"],
        "annotations": template["metadata"]["annotations"],
        "finalizers": template["metadata"]["finalizers"],
        "ownerReferences": owner("batch/v1", "Job", name, uid),
    });
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]});
    if job["spec"]["manualSelector"] != true {
        for key in label::OF_JOB {
            merge(&mut pod, &json!({"metadata": {"labels": {key: if key.ends_with("uid") { uid } else { name }}}}));
        }
    }
    if job["spec"]["completionMode"] == "Indexed" {
        let index = json!({COMPLETION_INDEX: "0"});
        let metadata = json!({"generateName": format!("{name}-0-"), "labels": index, "annotations": index});
        merge(&mut pod, &json!({"metadata": metadata, "spec": {"hostname": format!("{name}-0")}}));
    }
    pod
}

#[cfg(test)]
mod tests;
