//! `Running` needs work that runs.

use serde_json::json;

use super::dumps::{Recording, changed, clock, dump, report, verdict, without};

fn beside_a_proxy() -> Recording {
    Recording::new("proxy-outlives-main", "jobset/train")
}

#[test]
fn a_pod_on_a_dead_node_does_not_count_as_running() {
    let stranded = Recording::new("pod-on-a-dead-node", "jobset/n-restart");
    assert_eq!(stranded.report()["pods"], json!({"wanted": 4, "running": 3}));
    let ready = json!({"spec": {"taints": null}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}});
    assert_eq!(stranded.change_named("Node", "a100-2", ready).report()["pods"]["running"], 4);
}

#[test]
fn a_restart_is_held_by_a_pod_that_cannot_terminate() {
    let held = Recording::new("terminating-on-a-dead-node", "jobset/n-restart");
    held.assert("Stuck", "node-failure", &["Terminating", "a100-2"]);
    assert_ne!(held.remove("Pod", "n-restart").report()["state"], "Stuck");
}

#[test]
fn a_proxy_that_outlives_the_work_is_stuck() {
    beside_a_proxy().assert("Stuck", "lingering", &["istio-proxy", "containers[1]", "restartPolicy: Always"]);
}

#[test]
fn work_that_outlives_its_proxy_is_running() {
    let statuses = json!([{"name": "main", "state": {"running": {}}}, {"name": "istio-proxy", "state": {"terminated": {"exitCode": 0}}}]);
    beside_a_proxy().change("Pod", json!({"status": {"containerStatuses": statuses}})).assert("Running", "", &[]);
}

#[test]
fn a_probe_that_kills_the_container_is_the_cause() {
    let killed = Recording::new("probe-kills-a-slow-start", "jobset/train");
    killed.assert("Stuck", "startup", &["containers[0].livenessProbe", "add a startupProbe"]);
    killed.change("Event", json!({"message": "Stopping container main"})).assert("Stuck", "crash", &["143"]);
}

#[test]
fn a_webhook_that_is_down_is_not_the_templates_fault() {
    Recording::new("webhook-is-down", "jobset/train").assert(
        "Stuck",
        "policy",
        &["pods.down.example", "needs no change"],
    );
}

#[test]
fn an_admitted_job_must_not_stay_suspended() {
    let suspended = changed(&without(&dump("kueue-admitted"), &["Pod"]), "JobSet", json!({"spec": {"suspend": true}}));
    let admitted = json!([{"type": "Admitted", "status": "True", "lastTransitionTime": "2027-02-01T00:00:00Z"}]);
    let objects = changed(&suspended, "Workload", json!({"status": {"conditions": admitted}}));
    let at = |time: &str| report(&[objects.clone(), vec![clock(time)]].concat());
    assert_eq!(verdict(&at("2027-02-01T00:00:59Z")), ("Starting", ""));
    assert_eq!(verdict(&at("2027-02-01T00:01:00Z")), ("Stuck", "kueue"));
}

#[test]
fn a_claim_that_cannot_be_provisioned_is_named_with_its_event() {
    let words = ["ProvisioningFailed", "persistentVolumeClaim.claimName"];
    Recording::new("claim-cannot-be-made", "jobset/train").assert("Stuck", "volume", &words);
}

#[test]
fn a_disk_for_one_node_cannot_serve_a_gang_on_two() {
    let shared = Recording::new("one-disk-for-two", "jobset/a-rwo");
    shared.assert("Stuck", "volume", &["ReadWriteOnce"]);
    let for_many = json!({"spec": {"accessModes": ["ReadWriteMany"]}});
    shared.change("PersistentVolumeClaim", for_many).assert("Starting", "volume", &[]);
}
