//! The first Job and the first pod of a set, as their controllers would send them to the API server.

use json_patch::merge;
use serde_json::{Map, Value, json};

use super::{Exclusive, PodSet, WorkloadKind};
use crate::api::jobset::{annotation, label};
use crate::api::{kinds, pod_spec};

/// For an owner that does not exist yet.
const NO_UID: &str = "00000000-0000-0000-0000-000000000000";
/// Of the length of the hash that the controller writes.
const JOB_KEY: &str = "0000000000000000000000000000000000000000";
const COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";

/// With no `blockOwnerDeletion`, which some clusters let only the controllers set.
fn owner(api_version: &str, kind: &str, name: &str, uid: &str) -> Value {
    json!([{"apiVersion": api_version, "kind": kind, "name": name, "uid": uid, "controller": true}])
}

fn append(parent: &mut Value, list: &str, item: Value) {
    let mut items = parent[list].as_array().cloned().unwrap_or_default();
    items.push(item);
    merge(parent, &json!({list: items}));
}

impl PodSet<'_> {
    /// A JobSet must have its defaults. Merging, unlike assigning, copes with a field of the wrong type.
    pub fn first_job(self, namespace: &str) -> Value {
        if self.is_of_a_jobset() { self.first_job_of_a_jobset(namespace) } else { self.only_job(namespace) }
    }

    /// A Job itself, or the next of a CronJob.
    fn only_job(self, namespace: &str) -> Value {
        let owners = if self.workload.kind == WorkloadKind::CronJob {
            let uid = self.workload.metadata.get("uid").text_or(NO_UID);
            owner(&kinds::CRON_JOB.api_version(), kinds::CRON_JOB.name, &self.workload.name(), uid)
        } else {
            self.job_metadata.get("ownerReferences").to_json()
        };
        let [labels, annotations] = ["labels", "annotations"].map(|map| self.job_metadata.get(map));
        let metadata = json!({"name": self.last_job_name(), "namespace": namespace, "labels": labels, "annotations": annotations, "ownerReferences": owners});
        let mut job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": self.job});

        // A stored Job has a selector and labels that the API server made for it, and refuses on a new one.
        if !self.job.get("manualSelector").is_true() {
            let labels: Map<String, Value> = label::OF_JOB.iter().map(|key| ((*key).to_owned(), Value::Null)).collect();
            merge(&mut job, &json!({"spec": {"selector": null, "template": {"metadata": {"labels": labels}}}}));
        }
        job
    }

    fn first_job_of_a_jobset(self, namespace: &str) -> Value {
        let jobset = self.workload.name();
        let name = format!("{jobset}-{}-0", self.name);
        let uid = self.workload.metadata.get("uid").text_or(NO_UID);
        let owners = owner(&kinds::JOBSET.api_version(), kinds::JOBSET.name, &jobset, uid);
        let [labels, annotations] = ["labels", "annotations"].map(|map| self.job_metadata.get(map));
        let metadata = json!({"name": name, "namespace": namespace, "labels": labels, "annotations": annotations, "ownerReferences": owners});
        let mut job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": self.job});

        let stamp = self.stamp(uid);
        let template = json!({"metadata": stamp, "spec": self.pod_spec_in(&format!("{namespace}_{name}"))});
        merge(&mut job, &json!({"metadata": stamp, "spec": {"suspend": false, "template": template}}));
        job
    }

    fn subdomain(self) -> String {
        self.workload.spec.get("network").get("subdomain").text_or(&self.workload.name()).to_owned()
    }

    /// The labels and annotations that JobSet puts on a Job and on its pods.
    fn stamp(self, uid: &str) -> Value {
        let (jobset, sets) = (self.workload.name(), self.workload.pod_sets());
        let earlier = sets.clone().take_while(|set| set.origin.anchor() != self.origin.anchor());
        let is_of_its_group = |set: &PodSet<'_>| set.group_name() == self.group_name();
        let mut marks = vec![
            ("jobset-name", jobset.to_string()),
            ("jobset-uid", uid.to_owned()),
            ("replicatedjob-name", self.name.to_owned()),
            ("replicatedjob-replicas", self.replicas().to_string()),
            ("restart-attempt", "0".to_owned()),
            ("job-index", "0".to_owned()),
            ("job-key", JOB_KEY.to_owned()),
            ("global-replicas", jobs_in(sets.clone())),
            ("job-global-index", jobs_in(earlier.clone())),
            ("group-name", self.group_name().to_owned()),
            ("group-replicas", jobs_in(sets.filter(is_of_its_group))),
            ("job-group-index", jobs_in(earlier.filter(is_of_its_group))),
        ];
        if let Some(coordinator) = self.workload.spec.get("coordinator").present() {
            let [job, pod] = ["jobIndex", "podIndex"].map(|index| coordinator.get(index).int().unwrap_or(0));
            let set = coordinator.get("replicatedJob").text();
            marks.push(("coordinator", format!("{jobset}-{set}-{job}-{pod}.{}", self.subdomain())));
        }
        let labels: Map<String, Value> =
            marks.into_iter().map(|(key, value)| (format!("{}{key}", label::PREFIX), value.into())).collect();

        let mut annotations = labels.clone();
        for level in [self.workload.metadata, self.job_metadata].map(|metadata| metadata.get("annotations")) {
            if level.get(annotation::EXCLUSIVE_TOPOLOGY).exists() {
                let asked = [annotation::EXCLUSIVE_TOPOLOGY, annotation::BY_NODE_SELECTOR].map(|key| level.get(key));
                let given = asked.into_iter().filter(|field| field.exists());
                annotations.extend(given.map(|field| (field.key().to_owned(), field.to_json())));
            }
        }
        json!({"labels": labels, "annotations": annotations})
    }

    fn pod_spec_in(self, namespaced_job: &str) -> Value {
        let mut pod = self.pod.to_json();
        if self.workload.has_dns_hostnames() {
            merge(&mut pod, &json!({"subdomain": self.subdomain()}));
        }
        if matches!(self.exclusive(), Exclusive::ByNodeSelector) {
            merge(&mut pod, &json!({"nodeSelector": {"alpha.jobset.sigs.k8s.io/namespaced-job": namespaced_job}}));
            let toleration =
                json!({"key": "alpha.jobset.sigs.k8s.io/no-schedule", "operator": "Exists", "effect": "NoSchedule"});
            append(&mut pod, "tolerations", toleration);
        }
        for template in self.workload.claim_templates() {
            let name = template.get("metadata").get("name").text();
            if pod_spec::mounted_volumes(self.pod).any(|mounted| mounted == name) {
                let claim = json!({"claimName": self.workload.claim_name(template)});
                append(&mut pod, "volumes", json!({"name": name, "persistentVolumeClaim": claim}));
            }
        }
        pod
    }
}

fn jobs_in<'a>(sets: impl Iterator<Item = PodSet<'a>>) -> String {
    sets.map(PodSet::replicas).fold(0, i64::saturating_add).to_string()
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
