//! `why -f` on failures: when they are an accident, and when the job is stuck.

use serde_json::{Value, json};

use super::files::{changed, dump, first, report, verdict, without};
use crate::rig::with;

/// A gang of four running pods, some hours after it started.
fn gang() -> Vec<Value> {
    let now =
        json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "tick", "creationTimestamp": at("30:00")}});
    [without(&dump("node-whole-fleet"), &["Event"]), vec![now]].concat()
}

fn at(minute_and_second: &str) -> String {
    format!("2027-01-01T00:{minute_and_second}Z")
}

fn crash(ended: &str) -> Value {
    json!({"terminated": {"exitCode": 1, "reason": "Error", "finishedAt": at(ended)}})
}

#[test]
fn a_running_container_is_in_a_loop_just_after_its_second_restart() {
    for (restarts, ended, state) in [(2, "29:01", "Stuck"), (1, "29:01", "Running"), (2, "29:00", "Running")] {
        let status =
            json!({"name": "main", "state": {"running": {}}, "lastState": crash(ended), "restartCount": restarts});
        let report = report(&changed(&gang(), "Pod", json!({"status": {"containerStatuses": [status]}})));
        assert_eq!(verdict(&report), (state, "crash"), "{restarts} restarts, the last at {ended}");
    }
}

#[test]
fn failed_pods_are_stuck_once_they_are_three_and_recent_and_none_runs() {
    let running = first(&gang(), "Pod");
    for (count, ended, one_runs, state) in [
        (3, "20:01", false, "Stuck"),
        (2, "20:01", false, "Starting"),
        (3, "20:00", false, "Starting"),
        (3, "20:01", true, "Starting"),
    ] {
        let status = json!({"phase": "Failed", "containerStatuses": [{"name": "main", "state": crash(ended)}]});
        let failed = |index| with(&running, json!({"metadata": {"name": format!("failed-{index}")}, "status": status}));
        let mut objects = without(&gang(), &["Pod"]);
        objects.extend((0..count).map(failed).chain(one_runs.then(|| running.clone())));
        let report = report(&objects);
        assert_eq!(verdict(&report), (state, "crash"), "{count} at {ended}, one runs: {one_runs}");
    }
}

#[test]
fn a_job_wants_pods_only_for_the_work_that_is_left() {
    let holding = |kind: &str| json!({"status": {"conditions": [{"type": kind, "status": "True"}]}});
    for (patch, wanted) in [
        (json!({}), 4),
        (holding("Complete"), 0),
        (holding("SuccessCriteriaMet"), 0),
        (holding("Failed"), 0),
        (holding("FailureTarget"), 0),
        (json!({"status": {"conditions": [{"type": "Failed", "status": "False"}]}}), 4),
        (json!({"status": {"succeeded": 1}}), 3),
        (json!({"status": {"failedIndexes": "0,2-3"}}), 1),
        (json!({"spec": {"completions": null}, "status": {"succeeded": 1, "active": 2}}), 2),
    ] {
        let report = report(&changed(&without(&gang(), &["Pod"]), "Job", patch.clone()));
        assert_eq!(report["pods"]["wanted"], wanted, "{patch}");
    }
}
