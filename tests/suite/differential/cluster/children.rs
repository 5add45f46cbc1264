//! Builds what the JobSet and Job controllers would create, sharing no code with jobgate, and asks the API server.

use serde_json::{Value, json};

use super::Bench;
use super::schemas::{CLAIM_SPEC, JOB_TEMPLATE, of_type};
use super::truth::{Cause, Stop, Truth, verdict};
use crate::rig::{items, text, with};

/// The Service, the claims, and the last Job of each replicatedJob with its last pod. The first refusal ends it.
pub fn of_jobset(bench: &Bench, jobset: &Value) -> Truth {
    if has_service(jobset) {
        let spec = json!({"clusterIP": "None", "selector": {"jobset.sigs.k8s.io/jobset-name": name(jobset)}});
        let service =
            json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": subdomain(jobset)}, "spec": spec});
        let origins =
            [("metadata.name", "spec.network.subdomain"), ("metadata.name", "metadata.name"), ("", "metadata.name")];
        verdict(bench.dry_run(&service), &service).map_err(|stop| stop.traced_to(&origins))?;
    }
    for (at, template) in claim_templates(jobset) {
        let mut claim = claim(jobset, template);
        bench.schemas.round_trip(&mut claim["spec"], &of_type(CLAIM_SPEC));
        verdict(bench.dry_run(&claim), &claim).map_err(|stop| stop.traced_to(&[("", &at)]))?;
    }
    for (index, replicated) in items(&jobset["spec"]["replicatedJobs"]).iter().enumerate() {
        let Some(mut job) = last_job(jobset, replicated) else { continue };
        bench.schemas.round_trip(&mut job, &of_type(JOB_TEMPLATE));
        let [own_name, template] = ["name", "template"].map(|key| format!("spec.replicatedJobs[{index}].{key}"));
        let origins = [("", template.as_str()), ("metadata.name", &own_name), ("metadata.name", "metadata.name")];
        let stored = verdict(bench.dry_run(&job), &job).map_err(|stop| labels_at_the_name(stop, replicated));
        stored.and_then(|job| of_job(bench, &job)).map_err(|stop| stop.traced_to(&origins))?;
    }
    Ok(())
}

/// The replicatedJob's name is the value of a label too.
fn labels_at_the_name(mut stop: Stop, replicated: &Value) -> Stop {
    let quoted = format!("Invalid value: {}:", replicated["name"]);
    if let Stop::Refused(causes) = &mut stop {
        let of_the_name = |cause: &&mut Cause| cause.field.ends_with(".labels") && cause.message.starts_with(&quoted);
        causes.iter_mut().filter(of_the_name).for_each(|cause| cause.field = "metadata.name".into());
    }
    stop
}

/// The last pod of a Job, as the API server defaulted and labelled that Job.
pub fn of_job(bench: &Bench, job: &Value) -> Truth {
    let (template, job_name) = (&job["spec"]["template"], text(&job["metadata"]["name"]));
    let own = &template["metadata"];
    let metadata = json!({"generateName": format!("{job_name}-"), "labels": own["labels"], "annotations": own["annotations"], "finalizers": own["finalizers"]});
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]});
    let mut origins =
        vec![("", "spec.template"), ("metadata.name", "metadata.name"), ("metadata.generateName", "metadata.name")];
    if job["spec"]["completionMode"] == "Indexed" {
        let index = (job["spec"]["completions"].as_i64().unwrap() - 1).max(0).to_string();
        pod["spec"]["hostname"] = json!(format!("{job_name}-{index}"));
        origins.push(("spec.hostname", "metadata.name"));
        for map in ["labels", "annotations"] {
            pod["metadata"][map]["batch.kubernetes.io/job-completion-index"] = json!(index);
        }
    }
    verdict(bench.dry_run(&pod), &pod).map(drop).map_err(|stop| stop.traced_to(&origins))
}

/// Whether it holds an Indexed Job with a successPolicy and no completions. The API server's validation of that
/// dereferences the missing number, panics and drops the connection, so there is no verdict to compare with.
pub fn would_panic_the_api_server(value: &Value) -> bool {
    let Value::Object(fields) = value else { return items(value).iter().any(would_panic_the_api_server) };
    let is_such_a_job = value["successPolicy"]["rules"].is_array()
        && value["completions"].is_null()
        && value["completionMode"] != "NonIndexed";
    is_such_a_job || fields.values().any(would_panic_the_api_server)
}

fn name(jobset: &Value) -> &str {
    text(&jobset["metadata"]["name"])
}

fn has_service(jobset: &Value) -> bool {
    jobset["spec"]["network"]["enableDNSHostnames"] == true
}

fn subdomain(jobset: &Value) -> &str {
    jobset["spec"]["network"]["subdomain"].as_str().filter(|own| !own.is_empty()).unwrap_or(name(jobset))
}

/// Each with its path.
fn claim_templates(jobset: &Value) -> Vec<(String, &Value)> {
    let mut all = Vec::new();
    for (outer, policy) in items(&jobset["spec"]["volumeClaimPolicies"]).iter().enumerate() {
        for (inner, template) in items(&policy["templates"]).iter().enumerate() {
            all.push((format!("spec.volumeClaimPolicies[{outer}].templates[{inner}]"), template));
        }
    }
    all
}

fn claim(jobset: &Value, template: &Value) -> Value {
    let own = &template["metadata"];
    let metadata = json!({"name": format!("{}-{}", text(&own["name"]), name(jobset)), "labels": own["labels"], "annotations": own["annotations"]});
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": template["spec"]})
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

fn last_job(jobset: &Value, replicated: &Value) -> Option<Value> {
    let (replicas, job_name) = (replicated["replicas"].as_u64().unwrap_or(1), text(&replicated["name"]));
    let (count, index) = (replicas.to_string(), replicas.checked_sub(1)?.to_string());
    let stamp = |metadata: &mut Value| {
        let marks = [
            ("jobset-name", name(jobset)),
            ("jobset-uid", "0b354a0b-774b"),
            ("replicatedjob-name", job_name),
            ("restart-attempt", "0"),
            ("replicatedjob-replicas", &count),
            ("global-replicas", &count),
            ("group-replicas", &count),
            ("group-name", replicated["groupName"].as_str().unwrap_or("default")),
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
        edit(spec, "template", |template| {
            edit(template, "metadata", stamp);
            edit(template, "spec", |pod| {
                if has_service(jobset) && (pod["subdomain"].is_null() || pod["subdomain"].is_string()) {
                    pod["subdomain"] = json!(subdomain(jobset));
                }
                add_claim_volumes(pod, jobset);
            });
        });
    });
    Some(job)
}

pub fn add_claim_volumes(pod: &mut Value, jobset: &Value) {
    for (_, template) in claim_templates(jobset) {
        let volume = &template["metadata"]["name"];
        let containers = items(&pod["containers"]).iter().chain(items(&pod["initContainers"]));
        let is_mounted =
            containers.flat_map(|container| items(&container["volumeMounts"])).any(|mount| mount["name"] == *volume);
        if is_mounted && (pod["volumes"].is_null() || pod["volumes"].is_array()) {
            let added = json!({"name": volume, "persistentVolumeClaim": {"claimName": claim(jobset, template)["metadata"]["name"]}});
            pod["volumes"] = [items(&pod["volumes"]), &[added]].concat().into();
        }
    }
}
