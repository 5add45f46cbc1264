//! Small valid jobs of the operators' kinds. `pod` is merged into the spec of their pods.

use serde_json::{Value, json};

use super::objects::replicated_job;
use super::with;

fn template(container: &str, pod: Value) -> Value {
    json!({"spec": with(&json!({"containers": [{"name": container, "image": "busybox:1"}]}), pod)})
}

/// A master and no workers.
pub fn pytorch_job(name: &str, pod: Value) -> Value {
    let master = json!({"replicas": 1, "restartPolicy": "Never", "template": template("pytorch", pod)});
    json!({"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "metadata": {"name": name}, "spec": {"pytorchReplicaSpecs": {"Master": master}}})
}

pub fn training_runtime(name: &str, pod: Value) -> Value {
    let labels = json!({"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"});
    let job = replicated_job("node", template("node", pod)["spec"].take());
    let job = with(&job, json!({"template": {"metadata": {"labels": labels}}}));
    json!({
        "apiVersion": "trainer.kubeflow.org/v1alpha1", "kind": "ClusterTrainingRuntime", "metadata": {"name": name},
        "spec": {"mlPolicy": {"numNodes": 1}, "template": {"spec": {"replicatedJobs": [job]}}},
    })
}

pub fn train_job(name: &str, runtime: &str) -> Value {
    let runtime = json!({"apiGroup": "trainer.kubeflow.org", "kind": "ClusterTrainingRuntime", "name": runtime});
    json!({"apiVersion": "trainer.kubeflow.org/v1alpha1", "kind": "TrainJob", "metadata": {"name": name}, "spec": {"runtimeRef": runtime}})
}

/// A head and no workers.
pub fn ray_cluster(name: &str, pod: Value) -> Value {
    let head = json!({"template": template("ray-head", pod)});
    json!({"apiVersion": "ray.io/v1", "kind": "RayCluster", "metadata": {"name": name}, "spec": {"headGroupSpec": head}})
}

pub fn ray_job(name: &str, pod: Value) -> Value {
    let spec = json!({"entrypoint": "python train.py", "rayClusterSpec": ray_cluster(name, pod)["spec"]});
    json!({"apiVersion": "ray.io/v1", "kind": "RayJob", "metadata": {"name": name}, "spec": spec})
}

/// The object, with a stored one as its controller.
pub fn controlled_by(object: &Value, owner: &Value) -> Value {
    let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
    let reference =
        json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid, "controller": true});
    with(object, json!({"metadata": {"ownerReferences": [reference]}}))
}
