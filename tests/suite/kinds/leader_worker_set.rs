//! LeaderWorkerSet.

use serde_json::{Value, json};

use super::objects::{assert_found, assert_noted, assert_silent, named, object, plain, queued, template, whole_node};
use crate::rig::with;

fn leader_worker_set(replicas: u32, group: Value) -> Value {
    object(
        "leaderworkerset.x-k8s.io/v1",
        "LeaderWorkerSet",
        json!({"replicas": replicas, "leaderWorkerTemplate": group}),
    )
}

#[test]
fn kueue_admits_each_group_by_itself() {
    let worker = template("worker", json!({"resources": {"requests": {"cpu": "1"}}}), json!({}));
    let set = leader_worker_set(3, json!({"size": 2, "workerTemplate": worker}));
    let (over, small_queue) = queued(&set, "1");
    assert_found(&over, &small_queue, "kueue/never-fits", "spec.leaderWorkerTemplate.size");
    let (within, queue) = queued(&set, "6");
    assert_silent(&within, &queue);
}

#[test]
fn a_claim_template_gives_each_pod_a_volume() {
    let set = |volume: &str| {
        let worker = template("worker", json!({"volumeMounts": [{"name": volume, "mountPath": "/data"}]}), json!({}));
        let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
        let claims = json!([{"metadata": {"name": "data"}, "spec": claim}]);
        leader_worker_set(1, json!({"size": 2, "workerTemplate": worker, "volumeClaimTemplates": claims}))
    };
    let field = "spec.leaderWorkerTemplate.workerTemplate.spec.containers[0].volumeMounts[0].name";
    assert_found(&set("cache"), &[], "container/mounts", field);
    assert_silent(&set("data"), &[named("PersistentVolumeClaim", "other")]);
}

#[test]
fn a_value_may_use_the_variables_that_the_operator_puts_first() {
    let set = |value: &str| {
        let worker = template("worker", json!({"env": [{"name": "LEADER", "value": value}]}), json!({}));
        leader_worker_set(1, json!({"size": 2, "workerTemplate": worker}))
    };
    let field = "spec.leaderWorkerTemplate.workerTemplate.spec.containers[0].env[0].value";
    assert_noted(&set("$(LWS_LEADER)"), "container/unknown-variable", field);
    assert_silent(&set("$(LWS_LEADER_ADDRESS)"), &[]);
}

#[test]
fn its_pods_must_always_restart() {
    let set = |policy: &str| {
        leader_worker_set(1, json!({"workerTemplate": template("worker", json!({}), json!({"restartPolicy": policy}))}))
    };
    assert_found(&set("Never"), &[], "pod/settings", "spec.leaderWorkerTemplate.workerTemplate.spec.restartPolicy");
    assert_silent(&set("Always"), &[]);
}

#[test]
fn a_leader_as_large_as_a_worker_takes_a_place_in_its_rack() {
    // A rack has two of the nodes with GPUs.
    let set = |leader: Value| {
        let group = json!({"size": 3, "leaderTemplate": leader, "workerTemplate": whole_node("worker")});
        let annotations = json!({"leaderworkerset.sigs.k8s.io/exclusive-topology": "example.com/rack"});
        with(&leader_worker_set(1, group), json!({"metadata": {"annotations": annotations}}))
    };
    let said = assert_found(&set(whole_node("leader")), &[], "preflight/nodes", "spec.leaderWorkerTemplate.size");
    assert!(said.contains("lower size to 2"), "{said}");
    assert_silent(&set(plain("leader")), &[]);
}
