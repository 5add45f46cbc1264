//! What no dump can show: a live clock, and a kind that may not be read.

use serde_json::{Value, json};

use super::{Answer, Context, State};
use crate::api::kinds;
use crate::ephemeral::targets::tests::{held, merged, read};
use crate::facts::{Store, Trust};
use crate::finding::CauseKind;
use crate::policy::Settings;

fn jobset(status: Value) -> Value {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox:1"}]});
    let set = json!({"name": "w", "replicas": 2, "template": {"spec": {"template": {"spec": pod}}}});
    let metadata = json!({"name": "train", "uid": "u-1", "creationTimestamp": "2027-01-01T00:00:00Z"});
    json!({"kind": "JobSet", "metadata": metadata, "spec": {"replicatedJobs": [set]}, "status": status})
}

fn answer(store: &Store, seconds_old: u32) -> Answer {
    let now = format!("2027-01-01T00:00:{seconds_old:02}Z").parse().unwrap();
    Answer::new(&Context::new(store, &Settings::default(), None, now), None, None).unwrap()
}

fn verdict(jobset: &Value, mut store: Store, seconds_old: u32) -> (State, Option<CauseKind>) {
    read(jobset, |jobset| store.add_job(kinds::JOBSET, jobset, "ns"));
    let report = answer(&store, seconds_old).reports.remove(0);
    (report.state, report.causes.first().map(|cause| cause.kind))
}

#[test]
fn a_controller_gets_thirty_seconds_to_take_notice() {
    let at = |seconds| verdict(&jobset(Value::Null), Store::default(), seconds);
    assert_eq!(at(29), (State::Starting, None));
    assert_eq!(at(30), (State::Stuck, Some(CauseKind::Held)));
}

#[test]
fn with_no_sight_of_its_pods_a_jobset_runs_once_every_job_is_ready_or_done() {
    let with_ready = |ready: u32| {
        let status = json!({"replicatedJobsStatus": [{"name": "w", "ready": ready, "succeeded": 1}]});
        let mut store = Store::default();
        store.mark_unread("pods", "forbidden");
        verdict(&jobset(status), store, 30)
    };
    assert_eq!(with_ready(0), (State::Starting, None));
    assert_eq!(with_ready(1), (State::Running, None));
}

/// Of an EphemeralJob that has been taken up, and selects one pod.
fn answer_on_a_pod(change: Value) -> Answer {
    let labels = json!({"app": "shop"});
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"ephemeralContainers": [{"name": "probe"}]}});
    let job = json!({"metadata": {"namespace": "ns", "name": "job", "uid": "job-uid"}, "spec": spec, "status": {"phase": "Running"}});
    let pod = json!({"metadata": {"namespace": "ns", "name": "a", "uid": "a", "labels": labels}, "spec": {"nodeName": "node"}});
    let mut store = Store::default();
    read(&job, |job| store.add_job(kinds::EPHEMERAL_JOB, job, "ns"));
    read(&merged(pod, change), |pod| store.add("v1", "Pod", pod, "ns", Trust::Overlay));
    answer(&store, 30)
}

fn entered(state: Value) -> Value {
    merged(held(), json!({"status": {"ephemeralContainerStatuses": [{"name": "probe", "state": state}]}}))
}

#[test]
fn only_an_ephemeral_container_that_ran_has_a_log_to_show() {
    let cause = |state| answer_on_a_pod(entered(state)).reports.remove(0).causes.remove(0);
    let crashed = cause(json!({"terminated": {"exitCode": 1}}));
    let source = &crashed.log_sources[0];
    assert_eq!(
        (crashed.kind, &*source.pod, &*source.container, source.is_previous),
        (CauseKind::Crash, "a", "probe", false)
    );
    let unpulled = cause(json!({"waiting": {"reason": "ErrImagePull", "message": "not found"}}));
    assert_eq!((unpulled.kind, unpulled.state, unpulled.log_sources.len()), (CauseKind::Image, State::Stuck, 0));
}

#[test]
fn a_job_waits_only_for_a_cause_that_will_pass() {
    let unscheduled = answer_on_a_pod(json!({"spec": {"nodeName": null}}));
    assert!(unscheduled.wait_for(CauseKind::Dependency) && !unscheduled.wait_for(CauseKind::Nodes));
    assert!(!answer_on_a_pod(entered(json!({"waiting": {"reason": "ErrImagePull"}}))).wait_for(CauseKind::Image));
}
