//! The first Job of a replicatedJob, with all that JobSet's controller adds to it.

use json_patch::merge;
use serde_json::{Map, Value, json};

use crate::api::jobset::{annotation, dedicated_node, group_name, label};
use crate::api::pod_spec;
use crate::workload::children::{NO_UID, job_from_template, owned_by};
use crate::workload::job_template::JobTemplate;
use crate::workload::model::{PodSet, Workload};
use crate::workload::properties::Exclusive;

/// Of the length of the hash that the controller writes.
const JOB_KEY: &str = "0000000000000000000000000000000000000000";

/// The JobSet must have its defaults. Merging, unlike assigning, copes with a field of the wrong type.
pub fn first_job(template: JobTemplate<'_>, namespace: &str) -> Value {
    let set = template.set;
    let name = format!("{}-{}-0", set.workload.name(), set.name);
    let mut job = job_from_template(template, &name, namespace, owned_by(set.workload));

    let metadata = added_metadata(template);
    let pod = json!({"metadata": metadata, "spec": pod_spec_in(set, &format!("{namespace}_{name}"))});
    merge(&mut job, &json!({"metadata": metadata, "spec": {"suspend": false, "template": pod}}));
    job
}

fn subdomain(jobset: Workload<'_>) -> String {
    jobset.spec.get("network").get("subdomain").text_or(&jobset.name()).to_owned()
}

/// The labels and annotations that JobSet puts on a Job and on its pods.
fn added_metadata(job: JobTemplate<'_>) -> Value {
    let (set, jobset) = (job.set, job.set.workload);
    let (name, sets) = (jobset.name(), jobset.pod_sets());
    let earlier = sets.clone().take_while(|other| other.origin.anchor() != set.origin.anchor());
    let is_of_its_group = |other: &PodSet<'_>| group_name(other.origin) == group_name(set.origin);
    let mut marks = vec![
        ("jobset-name", name.to_string()),
        ("jobset-uid", jobset.metadata.get("uid").text_or(NO_UID).to_owned()),
        ("replicatedjob-name", set.name.to_owned()),
        ("replicatedjob-replicas", set.replicas.value.to_string()),
        ("restart-attempt", "0".to_owned()),
        ("job-index", "0".to_owned()),
        ("job-key", JOB_KEY.to_owned()),
        ("global-replicas", jobs_in(sets.clone())),
        ("job-global-index", jobs_in(earlier.clone())),
        ("group-name", group_name(set.origin).to_owned()),
        ("group-replicas", jobs_in(sets.filter(is_of_its_group))),
        ("job-group-index", jobs_in(earlier.filter(is_of_its_group))),
    ];
    if let Some(coordinator) = jobset.spec.get("coordinator").present() {
        let [job_index, pod_index] = ["jobIndex", "podIndex"].map(|index| coordinator.get(index).int().unwrap_or(0));
        let its_set = coordinator.get("replicatedJob").text();
        marks.push(("coordinator", format!("{name}-{its_set}-{job_index}-{pod_index}.{}", subdomain(jobset))));
    }
    let labels: Map<String, Value> =
        marks.into_iter().map(|(key, value)| (format!("{}{key}", label::PREFIX), value.into())).collect();

    let mut annotations = labels.clone();
    for level in [jobset.metadata, job.metadata()].map(|metadata| metadata.get("annotations")) {
        if level.get(annotation::EXCLUSIVE_TOPOLOGY).exists() {
            let asked = [annotation::EXCLUSIVE_TOPOLOGY, annotation::BY_NODE_SELECTOR].map(|key| level.get(key));
            let given = asked.into_iter().filter(|field| field.exists());
            annotations.extend(given.map(|field| (field.key().to_owned(), field.to_json())));
        }
    }
    json!({"labels": labels, "annotations": annotations})
}

fn pod_spec_in(set: PodSet<'_>, namespaced_job: &str) -> Value {
    let mut pod = set.pod.to_json();
    if set.workload.headless_service().is_some() {
        merge(&mut pod, &json!({"subdomain": subdomain(set.workload)}));
    }
    if matches!(set.exclusive(), Exclusive::ByNodeSelector) {
        merge(&mut pod, &json!({"nodeSelector": {dedicated_node::LABEL: namespaced_job}}));
        let toleration = json!({"key": dedicated_node::TAINT, "operator": "Exists", "effect": "NoSchedule"});
        append(&mut pod, "tolerations", toleration);
    }
    for claim in set.workload.claims() {
        let volume = claim.template.get("metadata").get("name").text();
        if pod_spec::mounted_volumes(set.pod).any(|mounted| mounted == volume) {
            append(&mut pod, "volumes", json!({"name": volume, "persistentVolumeClaim": {"claimName": claim.name}}));
        }
    }
    pod
}

fn append(parent: &mut Value, list: &str, item: Value) {
    let mut items = parent[list].as_array().cloned().unwrap_or_default();
    items.push(item);
    merge(parent, &json!({list: items}));
}

fn jobs_in<'a>(sets: impl Iterator<Item = PodSet<'a>>) -> String {
    sets.map(|set| set.replicas.value).fold(0, i64::saturating_add).to_string()
}
