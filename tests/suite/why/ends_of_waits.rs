//! A job waits only for what can end, and is stuck only behind what cannot.

use serde_json::json;

use super::dumps::{Recording, verdict};

#[test]
fn a_set_that_takes_turns_can_end_after_its_finished_pods_are_gone() {
    let behind = Recording::new("sweep-whose-pods-are-gone", "jobset/mine");
    behind.assert("Waiting", "nodes", &["JobSet/sweep"]);
    let behind_a_gang = behind.change_named("Job", "sweep", json!({"status": {"succeeded": 0}}));
    behind_a_gang.assert("Stuck", "nodes", &["half started"]);
}

#[test]
fn an_elastic_job_that_has_its_minimum_can_end() {
    let behind = Recording::new("behind-an-elastic-job", "jobset/mine");
    behind.assert("Waiting", "nodes", &["PyTorchJob/el"]);
    let needing_more = behind.change("PyTorchJob", json!({"spec": {"elasticPolicy": {"minReplicas": 3}}}));
    needing_more.assert("Stuck", "nodes", &["half started"]);
}

#[test]
fn two_gangs_that_share_too_small_a_quota_are_stuck() {
    let deadlock = Recording::new("quota-deadlock", "jobset/a");
    deadlock.assert("Stuck", "quota", &["JobSet/b", "starting in full"]);
    let behind_a_whole_gang = deadlock.change_named("Job", "b", json!({"spec": {"parallelism": 2, "completions": 2}}));
    behind_a_whole_gang.assert("Waiting", "quota", &["JobSet/b"]);
}

#[test]
fn devices_come_free_only_from_a_pod_that_can_end() {
    Recording::new("device-quota-busy", "jobset/d").assert("Waiting", "quota", &["too few devices"]);
    Recording::new("device-quota-held-by-a-daemon", "jobset/d").assert("Stuck", "quota", &["too few devices"]);
}

#[test]
fn a_daemon_never_frees_its_host_port() {
    let taken = Recording::new("host-port-of-a-daemon", "jobset/hp");
    taken.assert("Stuck", "nodes", &["only DaemonSets"]);
    let by_a_bare_pod = taken.change_named("Pod", "ds", json!({"metadata": {"ownerReferences": null}}));
    by_a_bare_pod.assert("Waiting", "nodes", &["Pod/ds-1"]);
}

#[test]
fn a_workload_that_kueue_never_looks_at_is_stuck() {
    let ignored = Recording::new("kueue-is-silent", "jobset/k");
    ignored.assert("Stuck", "kueue", &["whether Kueue is running"]);
    let message = "insufficient unused quota for cpu in flavor a, 1 more needed";
    let conditions = json!([{"type": "QuotaReserved", "status": "False", "reason": "Pending", "message": message}]);
    ignored.change("Workload", json!({"status": {"conditions": conditions}})).assert("Waiting", "kueue", &["cpu"]);
}

#[test]
fn the_webhooks_own_event_is_no_sign_of_a_controller() {
    Recording::new("warned-and-untouched", "jobset/u").assert("Stuck", "held", &["no controller"]);
}

#[test]
fn an_ephemeral_job_is_stuck_on_a_dead_node() {
    let stranded = Recording::new("ephemeral-on-a-dead-node", "ejob/e");
    stranded.assert("Stuck", "node-failure", &["n2"]);
    let ready = json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}});
    assert_eq!(verdict(&stranded.change("Node", ready).report()), ("Running", ""));
}

#[test]
fn an_ephemeral_job_outwaits_a_busy_registry() {
    let throttled = Recording::new("ephemeral-throttled", "ejob/e");
    throttled.assert("Starting", "image", &["QPS"]);
    throttled.much_later().assert("Stuck", "image", &["QPS"]);
}

#[test]
fn an_ephemeral_jobs_unread_pods_are_not_called_deleted() {
    let report = Recording::new("ephemeral-throttled", "ejob/e").remove("Pod", "").report();
    assert!(!report.to_string().contains("PodDeleted"), "{report:#}");
}
