//! Where the variable in a `subPathExpr` may come from.

use serde_json::json;

use crate::rig::answer::{Answer, Offline, assert_says};
use crate::rig::objects::{POD, jobset_of};
use crate::rig::{with, yaml};

fn judge(variable: &str, container: &str, pod: &str) -> Answer {
    let mount = json!({"name": "v", "mountPath": "/v", "subPathExpr": format!("$({variable})")});
    let container = with(&json!({"name": "c", "image": "i:1", "volumeMounts": [mount]}), yaml(container));
    let spec = json!({"containers": [container], "volumes": [{"name": "v", "emptyDir": {}}]});
    Offline::on("1.35").create(&jobset_of(with(&spec, yaml(pod))))
}

#[track_caller]
fn assert_warns(answer: &Answer, says: &str) {
    let field = format!("{POD}.containers[0].volumeMounts[0].subPathExpr");
    assert_says(answer.warned("preflight/kubelet", &field), &[says]);
}

#[test]
fn a_containers_own_variable_needs_a_value() {
    assert_warns(&judge("RUN", "{}", "{}"), "is not set");
    assert_warns(&judge("RUN", "env: [{name: RUN}]", "{}"), "is empty");
    judge("RUN", "env: [{name: RUN, value: a}]", "{}").silent();
    judge("RUN", "env: [{name: RUN, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]", "{}").silent();
}

#[test]
fn a_variable_may_be_imported_under_a_prefix_that_it_has() {
    let prefixed = "envFrom: [{prefix: APP_, configMapRef: {name: c}}]";
    judge("RUN", "envFrom: [{configMapRef: {name: c}}]", "{}").silent();
    judge("APP_RUN", prefixed, "{}").silent();
    assert_warns(&judge("RUN", prefixed, "{}"), "is not set");
    assert_warns(&judge("APP_", prefixed, "{}"), "is not set");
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
    assert_warns(&judge("DB_SERVICE_HOST", "{}", unlinked), "is not set");
}
