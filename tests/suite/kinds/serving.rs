//! Deployment, StatefulSet and Pod.

use serde_json::{Value, json};

use super::objects::{assert_found, assert_silent, object, queued, template, whole_node};
use crate::rig::with;

fn deployment(replicas: u32, template: Value) -> Value {
    object("apps/v1", "Deployment", json!({"replicas": replicas, "template": template}))
}

#[test]
fn only_one_of_a_deployments_pods_must_fit() {
    let too_large = template("main", json!({"resources": {"limits": {"nvidia.com/gpu": "9"}}}), json!({}));
    let field = "spec.template.spec.containers[0].resources.limits[nvidia.com/gpu]";
    assert_found(&deployment(1, too_large), &[], "preflight/nodes", field);
    assert_silent(&deployment(5, whole_node("main")), &[]);
}

#[test]
fn only_a_bare_pod_may_have_a_deadline() {
    let pod = with(&whole_node("main"), json!({"spec": {"activeDeadlineSeconds": 60}}));
    assert_found(&deployment(1, pod.clone()), &[], "pod/settings", "spec.template.spec.activeDeadlineSeconds");
    assert_silent(&object("v1", "Pod", pod["spec"].clone()), &[]);
}

#[test]
fn a_pod_is_one_pod_set_however_many_fields_it_has() {
    let spec = template("main", json!({}), json!({"restartPolicy": "Never", "hostname": "train"}))["spec"].take();
    let (pod, mut cluster) = queued(&object("v1", "Pod", spec), "1");
    let schema = json!({"properties": {"spec": {"properties": {"podSets": {"maxItems": 2}}}}});
    let version = json!({"name": "v1beta2", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", json!({"versions": [version]}));
    cluster.push(with(&crd, json!({"metadata": {"name": "workloads.kueue.x-k8s.io"}})));
    assert_silent(&pod, &cluster);
}
