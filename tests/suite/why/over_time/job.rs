//! The manifests of the generated jobs, and what their containers do.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::rig::{text, with};

pub const GPU: &str = "nvidia.com/gpu";
pub const IMAGE: &str = "localhost/busybox:test";
pub const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";
/// On each pod, with the name of the job that was applied.
pub const JOB_LABEL: &str = "example.org/job";
pub const SCRIPT_ANNOTATION: &str = "example.org/script";

/// What a pod does. A real kubelet runs it as a command, and a played one reads it from an annotation.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Script {
    pub init_seconds: u32,
    pub unready_seconds: u32,
    pub run_seconds: u32,
    /// So many attempts fail before one succeeds.
    pub failures: u32,
    /// The annotation in which a controller counts the attempts. Without one, the container restarts in its pod.
    pub attempt_annotation: Option<String>,
}

impl Script {
    pub fn endless() -> Self {
        Self { run_seconds: 3600, ..Self::default() }
    }

    pub fn restarts_in_place(&self) -> bool {
        self.failures > 0 && self.attempt_annotation.is_none()
    }

    pub fn pod_template(&self, job: &str, gpus: u32) -> Value {
        let mut main = container("main", "");
        let mut spec = json!({"restartPolicy": "Never", "automountServiceAccountToken": false});
        let mut command = String::from("trap 'exit 143' TERM; ");
        if gpus > 0 {
            main["resources"]["limits"][GPU] = gpus.into();
        }
        if self.init_seconds > 0 {
            spec["initContainers"] = json!([container("download", &format!("sleep {}", self.init_seconds))]);
        }
        if self.unready_seconds > 0 {
            command += &format!("(sleep {}; touch /tmp/ready) & ", self.unready_seconds);
            main["readinessProbe"] = json!({"exec": {"command": ["test", "-e", "/tmp/ready"]}, "periodSeconds": 3});
        }
        if let Some(annotation) = &self.attempt_annotation {
            let source = json!({"fieldRef": {"fieldPath": format!("metadata.annotations['{annotation}']")}});
            main["env"] = json!([{"name": "ATTEMPT", "valueFrom": source}]);
        }
        if self.restarts_in_place() {
            command += "touch /state/runs; ATTEMPT=$(wc -l </state/runs); echo >>/state/runs; ";
            main["volumeMounts"] = json!([{"name": "state", "mountPath": "/state"}]);
            spec["volumes"] = json!([{"name": "state", "emptyDir": {}}]);
            spec["restartPolicy"] = "OnFailure".into();
        }
        command += &format!("sleep {} & wait; [ ${{ATTEMPT:-0}} -ge {} ]", self.run_seconds, self.failures);
        main["command"][2] = command.into();
        spec["containers"] = json!([main]);
        spec["terminationGracePeriodSeconds"] = 2.into();
        let annotations = json!({SCRIPT_ANNOTATION: json!(self).to_string()});
        json!({"metadata": {"labels": {JOB_LABEL: job}, "annotations": annotations}, "spec": spec})
    }
}

pub fn container(name: &str, command: &str) -> Value {
    let resources = json!({"requests": {"cpu": "5m", "memory": "8Mi"}});
    json!({"name": name, "image": IMAGE, "command": ["sh", "-c", command], "resources": resources})
}

/// Its pods run at once, and it outlives many failures.
pub fn job_spec(pods: u32, template: Value) -> Value {
    json!({"completionMode": "Indexed", "completions": pods, "parallelism": pods, "backoffLimit": 100, "template": template})
}

pub fn batch_job(namespace: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"namespace": namespace, "name": name}, "spec": spec})
}

pub fn replicated_job(name: &str, spec: Value) -> Value {
    json!({"name": name, "replicas": 1, "template": {"spec": spec}})
}

/// A leader, and workers that start once it is `Ready` or `Complete`.
pub fn leader_then_workers(leader: Value, status: &str, workers: Value) -> Vec<Value> {
    let depends_on = json!({"dependsOn": [{"name": "leader", "status": status}]});
    vec![replicated_job("leader", leader), with(&replicated_job("workers", workers), depends_on)]
}

pub fn jobset(namespace: &str, name: &str, replicated_jobs: Vec<Value>) -> Value {
    json!({
        "apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"namespace": namespace, "name": name},
        "spec": {"failurePolicy": {"maxRestarts": 100}, "replicatedJobs": replicated_jobs},
    })
}

pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}
