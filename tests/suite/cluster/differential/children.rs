//! Builds what the JobSet and Job controllers would create, sharing no code with jobgate, and asks the API server.

use serde_json::{Value, json};

use crate::rig::cluster::{Cluster, NO_ANSWER};
use crate::rig::{items, text, with};

#[derive(Debug, PartialEq)]
pub enum Truth {
    Accepted,
    Refused(String),
    /// An admission plugin wants a ServiceAccount, PriorityClass or RuntimeClass that another cluster may have.
    DependsOnTheCluster,
}

pub fn dry_run(cluster: &Cluster, jobset: &Value) -> Truth {
    let create = |object: &Value| {
        let answer = cluster.api().dry_run().create(object);
        let message = text(&answer.body["message"]).to_owned();
        let is_about_other_objects =
            ["PriorityClass", "priority admission", "error looking up service account", "\" not found"]
                .iter()
                .any(|part| message.contains(part));
        match answer.code {
            201 => Ok(answer.body),
            403 if is_about_other_objects => Err(Truth::DependsOnTheCluster),
            // The API server panics on a few Jobs, and drops the connection.
            400 | 403 | 422 | NO_ANSWER => Err(Truth::Refused(message)),
            _ => panic!("{answer:?} for {object}"),
        }
    };
    let all = || {
        claims(jobset).iter().chain(&service(jobset)).try_for_each(|object| create(object).map(drop))?;
        create(&pod(&create(&job(jobset))?))
    };
    all().map_or_else(|truth| truth, |_| Truth::Accepted)
}

fn name(jobset: &Value) -> &str {
    text(&jobset["metadata"]["name"])
}

fn templates(jobset: &Value) -> &[Value] {
    items(&jobset["spec"]["volumeClaimPolicies"][0]["templates"])
}

fn service(jobset: &Value) -> Option<Value> {
    let spec = json!({"clusterIP": "None", "selector": {"jobset.sigs.k8s.io/jobset-name": name(jobset)}});
    (jobset["spec"]["network"]["enableDNSHostnames"] != false)
        .then(|| json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name(jobset)}, "spec": spec}))
}

fn claims(jobset: &Value) -> Vec<Value> {
    let claim = |template: &Value| {
        let own = &template["metadata"];
        let metadata = json!({"name": format!("{}-{}", text(&own["name"]), name(jobset)), "labels": own["labels"], "annotations": own["annotations"]});
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": template["spec"]})
    };
    templates(jobset).iter().map(claim).collect()
}

/// Runs `change` on the object at `key`, making it if absent. A value of the wrong type is left for the API server.
fn edit(parent: &mut Value, key: &str, change: impl FnOnce(&mut Value)) {
    if parent[key].is_null() {
        parent[key] = json!({});
    }
    if parent[key].is_object() {
        change(&mut parent[key]);
    }
}

/// The last Job of the first replicatedJob.
fn job(jobset: &Value) -> Value {
    let replicated = &jobset["spec"]["replicatedJobs"][0];
    let (replicas, job_name) = (replicated["replicas"].as_u64().unwrap_or(1), text(&replicated["name"]));
    let (count, index) = (replicas.to_string(), (replicas - 1).to_string());
    let stamp = |metadata: &mut Value| {
        let marks = [
            ("jobset-name", name(jobset)),
            ("jobset-uid", "0b354a0b-774b"),
            ("replicatedjob-name", job_name),
            ("restart-attempt", "0"),
            ("replicatedjob-replicas", &count),
            ("global-replicas", &count),
            ("group-replicas", &count),
            ("group-name", "default"),
            ("job-index", &index),
            ("job-global-index", &index),
            ("job-group-index", &index),
            ("job-key", "e462d6926a1e"),
        ];
        for map in ["labels", "annotations"] {
            edit(metadata, map, |map| {
                marks.iter().for_each(|(key, value)| map[format!("jobset.sigs.k8s.io/{key}")] = json!(value))
            });
        }
    };

    let mut job = with(&replicated["template"], json!({"apiVersion": "batch/v1", "kind": "Job"}));
    edit(&mut job, "metadata", |metadata| {
        *metadata = json!({"name": format!("{}-{job_name}-{index}", name(jobset)), "labels": metadata["labels"], "annotations": metadata["annotations"]});
        stamp(metadata);
    });
    edit(&mut job, "spec", |spec| {
        if spec["completionMode"].is_null() {
            spec["completionMode"] = json!("Indexed");
        }
        edit(spec, "template", |template| {
            edit(template, "metadata", stamp);
            edit(template, "spec", |pod| complete_pod_spec(pod, jobset));
        });
    });
    job
}

fn complete_pod_spec(pod: &mut Value, jobset: &Value) {
    if pod["restartPolicy"].is_null() || pod["restartPolicy"] == "" {
        pod["restartPolicy"] = json!("OnFailure");
    }
    if service(jobset).is_some() && (pod["subdomain"].is_null() || pod["subdomain"].is_string()) {
        pod["subdomain"] = json!(name(jobset));
    }
    for volume in templates(jobset).iter().map(|template| &template["metadata"]["name"]) {
        let containers = items(&pod["containers"]).iter().chain(items(&pod["initContainers"]));
        let is_mounted =
            containers.flat_map(|container| items(&container["volumeMounts"])).any(|mount| mount["name"] == *volume);
        if is_mounted && (pod["volumes"].is_null() || pod["volumes"].is_array()) {
            let added = json!({"name": volume, "persistentVolumeClaim": {"claimName": format!("{}-{}", text(volume), name(jobset))}});
            pod["volumes"] = [items(&pod["volumes"]), &[added]].concat().into();
        }
    }
}

/// The last pod of a Job, as the API server defaulted and labelled that Job.
fn pod(job: &Value) -> Value {
    let (template, job_name) = (&job["spec"]["template"], text(&job["metadata"]["name"]));
    let own = &template["metadata"];
    let metadata = json!({"generateName": format!("{job_name}-"), "labels": own["labels"], "annotations": own["annotations"], "finalizers": own["finalizers"]});
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]});
    if job["spec"]["completionMode"] == "Indexed" {
        let index = (job["spec"]["completions"].as_i64().unwrap() - 1).max(0).to_string();
        pod["spec"]["hostname"] = json!(format!("{job_name}-{index}"));
        for map in ["labels", "annotations"] {
            pod["metadata"][map]["batch.kubernetes.io/job-completion-index"] = json!(index);
        }
    }
    pod
}
