//! Where the variable in a `subPathExpr` may come from.

use serde_json::{Value, json};

use crate::rig::answer::{Answer, Offline, assert_says};
use crate::rig::objects::{POD, jobset_of};
use crate::rig::{with, yaml};

fn mounting(variable: &str, container: &str, pod: &str) -> Value {
    let mount = json!({"name": "v", "mountPath": "/v", "subPathExpr": format!("$({variable})")});
    let container = with(&json!({"name": "c", "image": "i:1", "volumeMounts": [mount]}), yaml(container));
    let spec = json!({"containers": [container], "volumes": [{"name": "v", "emptyDir": {}}]});
    jobset_of(with(&spec, yaml(pod)))
}

fn judge(variable: &str, container: &str, pod: &str) -> Answer {
    Offline::on("1.35").create(&mounting(variable, container, pod))
}

/// Another webhook may set it.
#[track_caller]
fn assert_unset(variable: &str, container: &str, pod: &str) {
    let field = format!("{POD}.containers[0].volumeMounts[0].subPathExpr");
    Offline::on("1.35").assert_notes(&mounting(variable, container, pod), None, "preflight/kubelet", &field);
}

#[track_caller]
fn assert_warns(answer: &Answer, says: &str) {
    let field = format!("{POD}.containers[0].volumeMounts[0].subPathExpr");
    assert_says(answer.warned("preflight/kubelet", &field), &[says]);
}

#[test]
fn a_containers_own_variable_needs_a_value() {
    assert_unset("RUN", "{}", "{}");
    assert_warns(&judge("RUN", "env: [{name: RUN}]", "{}"), "is empty");
    judge("RUN", "env: [{name: RUN, value: a}]", "{}").silent();
    judge("RUN", "env: [{name: RUN, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]", "{}").silent();
}

#[test]
fn a_variable_may_be_imported_under_a_prefix_that_it_has() {
    let prefixed = "envFrom: [{prefix: APP_, configMapRef: {name: c}}]";
    judge("RUN", "envFrom: [{configMapRef: {name: c}}]", "{}").silent();
    judge("APP_RUN", prefixed, "{}").silent();
    assert_unset("RUN", prefixed, "{}");
    assert_unset("APP_", prefixed, "{}");
}

#[test]
fn the_job_controller_adds_the_index() {
    judge("JOB_COMPLETION_INDEX", "{}", "{}").silent();
}

#[test]
fn the_kubelet_adds_the_linked_services() {
    let unlinked = "enableServiceLinks: false";
    judge("DB_SERVICE_HOST", "{}", "{}").silent();
    judge("KUBERNETES_SERVICE_HOST", "{}", unlinked).silent();
    assert_unset("DB_SERVICE_HOST", "{}", unlinked);
}

#[test]
fn a_typo_for_a_variable_that_is_set_is_a_warning() {
    assert_warns(&judge("RUN_NMAE", "env: [{name: RUN_NAME, value: a}]", "{}"), "is not set");
}
