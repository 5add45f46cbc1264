//! Conditions that pass by themselves are not `Stuck` until they have lasted too long.

use serde_json::json;

use super::dumps::{Recording, changed, clock, dump, report, verdict, without};
use crate::rig::read;

#[track_caller]
fn assert_stuck_only_later(recording: Recording, state: &str, cause: &str, words: &[&str]) {
    recording.assert(state, cause, words);
    recording.much_later().assert("Stuck", cause, words);
}

#[test]
fn a_csi_driver_may_be_starting() {
    assert_stuck_only_later(Recording::new("csi-driver-starting", "job/train"), "Starting", "volume", &["FailedMount"]);
}

#[test]
fn a_placer_may_lift_its_gate() {
    let gated = Recording::new("gate-of-a-placer", "job/train");
    assert_stuck_only_later(gated, "Starting", "held", &["gke.io/topology-aware-auto-train"]);
}

#[test]
fn an_init_container_may_end() {
    let words = ["wait-for-master", "initContainers[0]", "kubectl logs"];
    assert_stuck_only_later(Recording::new("init-hangs", "jobset/c-init"), "Starting", "startup", &words);
}

#[test]
fn a_readiness_probe_may_pass() {
    assert_stuck_only_later(
        Recording::new("slow-to-be-ready", "jobset/train"),
        "Running",
        "dependency",
        &["readinessProbe"],
    );
}

#[test]
fn a_pool_may_grow_from_zero() {
    assert_stuck_only_later(Recording::new("scale-from-zero", "job/train"), "Starting", "nodes", &["autoscaler"]);
}

#[test]
fn a_node_may_come_back() {
    let stranded = Recording::new("pod-on-a-dead-node", "jobset/n-restart");
    assert_stuck_only_later(stranded, "Starting", "node-failure", &["a100-2"]);
}

#[test]
fn a_job_may_replace_the_pods_of_one_incident() {
    let failed = Recording::new("one-incident", "job/train");
    failed.assert("Starting", "crash", &["3 pods failed"]);
    failed.much_later().assert("Stuck", "unknown", &["nothing has changed"]);
}

#[test]
fn a_registry_may_stop_throttling() {
    let pulling = |message: &str| {
        let waiting = json!({"reason": "ErrImagePull", "message": message});
        let status = json!({"containerStatuses": [{"name": "main", "state": {"waiting": waiting}}]});
        changed(&without(&dump("later-image-pull"), &["Event"]), "Pod", json!({"status": status}))
    };
    let throttled = pulling("failed to pull: 429 Too Many Requests");
    assert_eq!(verdict(&report(&throttled)), ("Starting", "image"));
    assert_eq!(verdict(&report(&[throttled, vec![clock("2027-02-01T00:00:00Z")]].concat())), ("Stuck", "image"));
    assert_eq!(verdict(&report(&pulling("failed to pull: manifest unknown"))), ("Stuck", "image"));
}

#[test]
fn a_node_that_is_joining_may_become_ready() {
    let not_ready = json!([{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]);
    let patch = json!({"spec": {"taints": not_ready}});
    let joining = Recording::new("holder-on-another-pool", "job/j").remove("Pod", "holder").change("Node", patch);
    joining.assert("Waiting", "nodes", &["is not ready yet"]);
    joining.much_later().assert("Stuck", "nodes", &["is not ready"]);
}

#[test]
fn the_manual_has_every_patience() {
    let source = read("src/why/patience.rs");
    let in_code =
        source.lines().filter_map(|line| line.split_once(": Patience = ")?.1.strip_suffix(");")?.split_once('('));
    let seconds =
        |unit: &str, number: &str| number.parse::<u32>().unwrap() * if unit.starts_with("min") { 60 } else { 1 };
    let in_code: Vec<u32> = in_code.map(|(unit, number)| seconds(unit, number)).collect();

    let page = read("docs/why.md");
    let times = page.lines().filter_map(|row| row.strip_prefix("| ")?.split_once(" |")?.0.split_once(' '));
    let times = times.filter(|(_, unit)| ["s", "min"].contains(unit));
    assert_eq!(times.map(|(number, unit)| seconds(unit, number)).collect::<Vec<_>>(), in_code);
    assert!(!in_code.is_empty());
}

#[test]
fn a_queue_may_get_its_missing_part() {
    let created = json!({"metadata": {"creationTimestamp": "2027-02-01T00:00:00Z"}});
    let objects = changed(&changed(&dump("kueue-flavor-missing"), "JobSet", created.clone()), "Workload", created);
    for (now, state) in [("2027-02-01T00:00:29Z", "Starting"), ("2027-02-01T00:00:30Z", "Stuck")] {
        let metadata = json!({"name": "facts", "creationTimestamp": now});
        let read = ["resourceflavors.kueue.x-k8s.io"];
        let snapshot = json!({"apiVersion": "jobgate.dev/v1", "kind": "Snapshot", "metadata": metadata, "read": read});
        assert_eq!(verdict(&report(&[objects.clone(), vec![snapshot]].concat())), (state, "kueue"), "at {now}");
    }
}
