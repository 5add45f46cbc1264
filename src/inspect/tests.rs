//! What no dump can show: a live clock, a kind that may not be read, and `status`.

use std::sync::Arc;

use serde_json::{Value, json};

use super::ephemeral_job::{Bystander, EphemeralJobOutcome, StoredStatus};
use super::jobset::JobSetOutcome;
use super::nodes::FleetResults;
use super::why::records::Records;
use super::why::{CauseKind, Inquiry, State, Verdicts};
use super::{Outcome, Window};
use crate::api::SignedDuration;
use crate::api::node::NodeHealth;
use crate::ephemeral::targets::Scene;
use crate::ephemeral::targets::tests::{at, held, job, merged, pod, read};
use crate::facts::Store;
use crate::policy::Settings;
use crate::workload::JobSet;

fn jobset(status: Value) -> Value {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox:1"}]});
    let set = json!({"name": "w", "replicas": 2, "template": {"spec": {"template": {"spec": pod}}}});
    let metadata = json!({"name": "train", "uid": "u-1", "creationTimestamp": "2027-01-01T00:00:00Z"});
    json!({"kind": "JobSet", "metadata": metadata, "spec": {"replicatedJobs": [set]}, "status": status})
}

fn verdicts(records: &Records, seconds_old: u32) -> Verdicts {
    let (store, settings) = (&Store::default(), &Settings::default());
    let now = format!("2027-01-01T00:00:{seconds_old:02}Z").parse().unwrap();
    Inquiry { records, store, settings, kubernetes: None, now, is_a_dump: false, holders: Default::default() }
        .verdicts(None, None)
        .unwrap()
}

fn verdict(jobset: &Value, mut records: Records, seconds_old: u32) -> (State, Option<CauseKind>) {
    read(jobset, |jobset| records.add("JobSet", jobset, true));
    let report = verdicts(&records, seconds_old).reports.remove(0);
    (report.state, report.causes.first().map(|cause| cause.kind))
}

#[test]
fn a_controller_gets_five_seconds_to_take_notice() {
    let at = |seconds| verdict(&jobset(Value::Null), Records::default(), seconds);
    assert_eq!(at(5), (State::Starting, None));
    assert_eq!(at(6), (State::Stuck, Some(CauseKind::Held)));
}

#[test]
fn with_no_sight_of_its_pods_a_jobset_runs_once_every_job_is_ready_or_done() {
    let with_ready = |ready: u32| {
        let status = json!({"replicatedJobsStatus": [{"name": "w", "ready": ready, "succeeded": 1}]});
        let mut records = Records::default();
        records.unread.add("pods", "forbidden");
        verdict(&jobset(status), records, 30)
    };
    assert_eq!(with_ready(0), (State::Starting, None));
    assert_eq!(with_ready(1), (State::Running, None));
}

#[test]
fn a_jobset_that_has_ended_has_failed_only_if_it_says_so() {
    for (condition, is_final, has_failed) in
        [("Failed", true, true), ("Completed", true, false), ("Suspended", false, false)]
    {
        let outcome = read(&jobset(json!({"conditions": [{"type": condition, "status": "True"}]})), |jobset| {
            Outcome::JobSet(JobSetOutcome::new(JobSet::new(jobset), Vec::new(), &Window::default()))
        });
        assert_eq!((outcome.is_final(), outcome.has_failed()), (is_final, has_failed), "{condition}");
    }
}

/// Of an EphemeralJob that has been taken up, and selects one pod.
fn verdicts_on_a_pod(change: Value) -> Verdicts {
    let labels = json!({"app": "shop"});
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"ephemeralContainers": [{"name": "probe"}]}});
    let job = json!({"metadata": {"namespace": "ns", "name": "job", "uid": "job-uid"}, "spec": spec, "status": {"phase": "Running"}});
    let pod = json!({"metadata": {"namespace": "ns", "name": "a", "uid": "a", "labels": labels}, "spec": {"nodeName": "node"}});
    let mut records = Records::default();
    read(&job, |job| records.add("EphemeralJob", job, true));
    read(&merged(pod, change), |pod| records.add("Pod", pod, true));
    verdicts(&records, 30)
}

fn entered(state: Value) -> Value {
    merged(held(), json!({"status": {"ephemeralContainerStatuses": [{"name": "probe", "state": state}]}}))
}

#[test]
fn only_an_ephemeral_container_that_ran_has_a_log_to_show() {
    let cause = |state| verdicts_on_a_pod(entered(state)).reports.remove(0).causes.remove(0);
    let crashed = cause(json!({"terminated": {"exitCode": 1}}));
    let source = crashed.log_source.unwrap();
    assert_eq!(
        (crashed.kind, &*source.pod, &*source.container, source.is_previous),
        (CauseKind::Crash, "a", "probe", false)
    );
    let unpulled = cause(json!({"waiting": {"reason": "ErrImagePull"}}));
    assert_eq!((unpulled.kind, unpulled.state, unpulled.log_source.is_some()), (CauseKind::Image, State::Stuck, false));
}

#[test]
fn a_job_waits_only_for_a_cause_that_will_pass() {
    let unscheduled = verdicts_on_a_pod(json!({"spec": {"nodeName": null}}));
    assert!(unscheduled.wait_for(CauseKind::Dependency) && !unscheduled.wait_for(CauseKind::Nodes));
    assert!(!verdicts_on_a_pod(entered(json!({"waiting": {"reason": "ErrImagePull"}}))).wait_for(CauseKind::Image));
}

#[test]
fn a_pod_that_is_not_yet_entered_is_either_queued_or_left_out() {
    let pods = vec![pod("a", held()), pod("b", json!({})), pod("c", json!({}))];
    let (job, scene) = (job(json!({"spec": {"replicas": 2}})), Scene { pods, ..Scene::default() });
    let outcome = EphemeralJobOutcome::new(&job, StoredStatus::default(), &scene, &Window::default());
    let listed = |pods: &[Bystander]| pods.iter().map(|one| format!("{}: {}", one.pod, one.reason)).collect::<Vec<_>>();
    assert_eq!(listed(&outcome.queued), ["b: "]);
    assert_eq!(listed(&outcome.left_out), ["c: beyond replicas"]);
}

#[test]
fn one_failed_condition_puts_a_node_first_and_one_unknown_next() {
    let node = |(name, ready, disk): (&str, &str, &str)| {
        let conditions = [("Ready", ready), ("jobgate.dev/gpu", "True"), ("jobgate.dev/disk", disk)]
            .map(|(kind, status)| json!({"type": kind, "status": status, "lastHeartbeatTime": at(0)}));
        Arc::new(read(&json!({"metadata": {"name": name}, "status": {"conditions": conditions}}), NodeHealth::read))
    };
    let all =
        [("a", "True", "True"), ("b", "True", "Unknown"), ("c", "True", "False"), ("d", "False", "False")].map(node);
    let fleet = FleetResults::new(&all, at(0), SignedDuration::from_mins(1));
    let failing: Vec<_> = fleet.nodes.iter().map(|node| (node.name.as_str(), node.has("False"))).collect();
    assert_eq!((failing, fleet.not_ready), (vec![("c", true), ("b", false), ("a", false)], 1));
}
