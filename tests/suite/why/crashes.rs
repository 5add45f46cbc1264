//! `why -f` on failures: when they are an accident, and when the job is stuck.

use serde_json::{Value, json};

use super::dumps::{changed, clock, dump, first, report, verdict, without};
use crate::rig::with;

/// A gang of four running pods, some hours after it started.
fn gang() -> Vec<Value> {
    [without(&dump("node-whole-fleet"), &["Event"]), vec![clock(&at("30:00"))]].concat()
}

fn at(minute_and_second: &str) -> String {
    format!("2027-01-01T00:{minute_and_second}Z")
}

fn crash(ended: &str) -> Value {
    json!({"terminated": {"exitCode": 1, "reason": "Error", "finishedAt": at(ended)}})
}

#[test]
fn a_running_container_is_in_a_loop_just_after_its_third_restart() {
    for (restarts, ended, state) in [(3, "29:01", "Stuck"), (2, "29:01", "Running"), (3, "29:00", "Running")] {
        let status = json!({"name": "main", "state": {"running": {"startedAt": at(ended)}}, "lastState": crash(ended), "restartCount": restarts});
        let report = report(&changed(&gang(), "Pod", json!({"status": {"containerStatuses": [status]}})));
        assert_eq!(verdict(&report), (state, "crash"), "{restarts} restarts, the last at {ended}");
    }
}

/// The gang's pods are gone, but for some that were created and failed at these times.
fn after_failures(runs: &[(&str, &str)]) -> Value {
    after_failures_with_indexes(runs, |_| json!("0"))
}

fn after_failures_with_indexes(runs: &[(&str, &str)], completion_index: impl Fn(usize) -> Value) -> Value {
    let running = first(&gang(), "Pod");
    let mut objects = without(&gang(), &["Pod"]);
    for (index, (created, ended)) in runs.iter().enumerate() {
        let status = json!({"phase": "Failed", "containerStatuses": [{"name": "main", "state": crash(ended)}]});
        let labels = json!({"batch.kubernetes.io/job-completion-index": completion_index(index)});
        let metadata = json!({"name": format!("failed-{index}"), "labels": labels, "creationTimestamp": at(created)});
        objects.push(with(&running, json!({"metadata": metadata, "status": status})));
    }
    report(&objects)
}

#[test]
fn three_failures_in_a_row_are_stuck() {
    let runs = [("26:00", "26:10"), ("26:20", "26:30"), ("26:50", "27:00")];
    assert_eq!(verdict(&after_failures(&runs)), ("Stuck", "crash"));
    assert_eq!(verdict(&after_failures(&runs[1..])), ("Starting", "crash"));
}

#[test]
fn pods_that_fail_in_turns_are_counted_apart() {
    let runs = [("26:00", "26:10"), ("26:20", "26:30"), ("26:40", "26:50"), ("27:00", "27:10")];
    let two_indexes = after_failures_with_indexes(&runs, |position| json!((position % 2).to_string()));
    assert_eq!(verdict(&two_indexes), ("Starting", "crash"));
    assert_eq!(verdict(&after_failures_with_indexes(&runs, |_| Value::Null)), ("Starting", "crash"));
}

#[test]
fn pods_without_an_index_are_stuck_after_more_than_two_failures_each() {
    let times: Vec<String> = (10..19).map(|second| format!("27:{second}")).collect();
    let runs: Vec<(&str, &str)> = times.iter().map(|time| (time.as_str(), time.as_str())).collect();
    assert_eq!(verdict(&after_failures_with_indexes(&runs, |_| Value::Null)), ("Stuck", "crash"));
    assert_eq!(verdict(&after_failures_with_indexes(&runs[1..], |_| Value::Null)), ("Starting", "crash"));
}

#[test]
fn three_pods_that_fail_together_are_one_failure() {
    assert_eq!(verdict(&after_failures(&[("26:00", "27:00"); 3])), ("Starting", "crash"));
}

#[test]
fn a_job_wants_pods_only_for_the_work_that_is_left() {
    let holding = |kind: &str| json!({"status": {"conditions": [{"type": kind, "status": "True"}]}});
    for (patch, wanted) in [
        (json!({}), 4),
        (holding("Complete"), 0),
        (holding("SuccessCriteriaMet"), 0),
        // The JobSet has not ended, so it will create the Job again.
        (holding("Failed"), 4),
        (json!({"status": {"conditions": [{"type": "Failed", "status": "False"}]}}), 4),
        (json!({"status": {"succeeded": 1}}), 3),
        (json!({"status": {"failedIndexes": "0,2-3"}}), 1),
        (json!({"spec": {"completions": null}, "status": {"succeeded": 1, "active": 2}}), 2),
    ] {
        let report = report(&changed(&without(&gang(), &["Pod"]), "Job", patch.clone()));
        assert_eq!(report["pods"]["wanted"], wanted, "{patch}");
    }
}

#[test]
fn a_crash_loop_is_no_proof_while_a_peer_has_not_started() {
    let waiting = json!({"waiting": {"reason": "CrashLoopBackOff"}});
    let status = json!({"name": "main", "state": waiting, "lastState": crash("29:50"), "restartCount": 4});
    let mut objects = changed(&gang(), "Pod", json!({"status": {"containerStatuses": [status]}}));
    assert_eq!(verdict(&report(&objects)), ("Stuck", "crash"));

    let pulling = json!({"metadata": {"creationTimestamp": at("28:00")}, "status": {"phase": "Pending", "containerStatuses": null}});
    let peer = objects.iter_mut().find(|object| object["kind"] == "Pod").unwrap();
    *peer = with(peer, pulling);
    assert_eq!(verdict(&report(&objects)), ("Starting", "crash"));
}
