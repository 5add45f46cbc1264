//! `Waiting` needs something that can end the wait.

use serde_json::json;

use super::dumps::Recording;

fn behind_a_pod() -> Recording {
    Recording::new("holder-on-another-pool", "job/j")
}

#[test]
fn only_the_holders_of_suitable_nodes_are_named() {
    behind_a_pod().assert("Waiting", "nodes", &["holder-a"]);
    assert!(!behind_a_pod().report().to_string().contains("holder-b"));
}

#[test]
fn a_wait_for_a_running_pod_has_no_deadline() {
    behind_a_pod().much_later().assert("Waiting", "nodes", &["holder-a"]);
}

#[test]
fn a_daemonset_ends_no_wait() {
    let owner = json!([{"kind": "DaemonSet", "name": "burn-in", "uid": "7", "controller": true}]);
    let held = behind_a_pod().change_named("Pod", "holder", json!({"metadata": {"ownerReferences": owner}}));
    held.assert("Stuck", "nodes", &["DaemonSets"]);
}

#[test]
fn a_cordon_that_took_the_room_is_named() {
    behind_a_pod().change("Node", json!({"spec": {"unschedulable": true}})).assert("Stuck", "nodes", &["cordon"]);
}

#[test]
fn a_dead_node_that_took_the_room_is_named() {
    let silent = json!([{"type": "Ready", "status": "Unknown", "reason": "NodeStatusUnknown"}]);
    let dead = behind_a_pod().change("Node", json!({"status": {"conditions": silent}}));
    dead.assert("Stuck", "node-failure", &["is not ready"]);
}

#[test]
fn a_taint_that_took_the_room_is_named() {
    Recording::new("admitted-onto-a-tainted-node", "jobset/train").assert("Stuck", "nodes", &["taint reserved"]);
}

#[test]
fn a_busy_device_is_a_wait() {
    Recording::new("dra-busy", "job/train").much_later().assert("Waiting", "nodes", &["Pod/other"]);
}

#[test]
fn of_two_gangs_that_block_each_other_the_newer_must_go() {
    Recording::new("deadlock", "jobset/d-1").assert("Stuck", "deadlock", &["delete JobSet/d-2"]);
}

#[test]
fn a_whole_gang_blocks_no_one_for_ever() {
    Recording::new("deadlock", "jobset/d-1").remove("Pod", "d-2-workers-0-1").assert(
        "Waiting",
        "nodes",
        &["JobSet/d-2"],
    );
}

#[test]
fn the_head_of_a_strict_queue_that_never_fits_blocks_the_rest() {
    Recording::new("behind-a-head-that-never-fits", "jobset/train").assert(
        "Stuck",
        "kueue",
        &["StrictFIFO", "JobSet/other"],
    );
}

#[test]
fn the_head_of_a_best_effort_queue_blocks_no_one() {
    let queued = Recording::new("behind-a-head-that-never-fits", "jobset/train");
    queued.change("ClusterQueue", json!({"spec": {"queueingStrategy": "BestEffortFIFO"}})).assert(
        "Waiting",
        "kueue",
        &["2nd of 2"],
    );
}

#[test]
fn a_preempted_job_is_told_who_took_its_place() {
    let queued = Recording::new("behind-a-head-that-never-fits", "jobset/train")
        .change("ClusterQueue", json!({"spec": {"queueingStrategy": "BestEffortFIFO"}}))
        .change_named("Workload", "jobset-other", json!({"metadata": {"uid": "u-urgent"}}));
    let preempted_by = |uid: &str| {
        let message = format!("Preempted to accommodate a workload (UID: {uid}, JobUID: u-job) due to prioritization");
        let evicted = json!({"type": "Evicted", "status": "True", "reason": "Preempted", "message": message,
            "lastTransitionTime": "2030-01-01T00:00:00Z"});
        let later = json!({"type": "Requeued", "status": "True", "lastTransitionTime": "2030-01-01T00:04:00Z"});
        queued.clone().change_named("Workload", "jobset-train", json!({"status": {"conditions": [evicted, later]}}))
    };
    preempted_by("u-urgent").assert("Waiting", "kueue", &["2nd of 2", "preempted 4m ago by JobSet/other"]);
    preempted_by("u-unseen").assert("Waiting", "kueue", &["preempted 4m ago"]);
}

#[test]
fn pods_that_take_turns_are_no_gang() {
    Recording::new("queued-job-takes-turns", "job/train").much_later().assert("Running", "quota", &["take turns"]);
}
