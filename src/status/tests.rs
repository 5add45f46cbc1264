use std::sync::Arc;

use serde_json::{Value, json};

use super::Outcome;
use super::jobset::{JobSetOutcome, PodRun};
use super::nodes::FleetResults;
use crate::api::SignedDuration;
use crate::api::node::NodeHealth;
use crate::api::window::Window;
use crate::ephemeral::outcome::{EphemeralJobOutcome, PodNotEntered, StoredStatus};
use crate::ephemeral::targets::TargetInputs;
use crate::ephemeral::targets::tests::{at, held, job, pod, read};
use crate::workload::JobSet;

fn jobset(status: Value) -> Value {
    json!({"kind": "JobSet", "metadata": {"name": "train"}, "status": status})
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

#[test]
fn a_pod_that_is_not_yet_entered_is_either_queued_or_left_out() {
    let pods = vec![pod("a", held()), pod("b", json!({})), pod("c", json!({}))];
    let (job, inputs) = (job(json!({"spec": {"replicas": 2}})), TargetInputs { pods, ..TargetInputs::default() });
    let outcome = EphemeralJobOutcome::new(&job, StoredStatus::default(), &inputs, &Window::default());
    let listed =
        |pods: &[PodNotEntered]| pods.iter().map(|one| format!("{}: {}", one.pod, one.reason)).collect::<Vec<_>>();
    assert_eq!(listed(&outcome.queued), ["b: "]);
    assert_eq!(listed(&outcome.left_out), ["c: over the replicas limit"]);
}

#[test]
fn nodes_are_sorted_by_their_worst_condition() {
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

fn state_of_pod(pod: Value) -> String {
    read(&jobset(Value::Null), |jobset| read(&pod, |pod| PodRun::read(pod, JobSet::new(jobset)).unwrap().state))
}

#[test]
fn a_pods_state_is_the_reason_that_a_container_is_down() {
    for (phase, state, expected) in [
        ("Running", json!({"waiting": {"reason": "CrashLoopBackOff"}}), "CrashLoopBackOff"),
        ("Running", json!({"terminated": {"reason": "OOMKilled", "exitCode": 137}}), "OOMKilled"),
        ("Running", json!({"running": {}}), "Running"),
        ("Pending", json!({"waiting": {"reason": "ContainerCreating"}}), "Pending"),
        ("Failed", json!({"terminated": {"reason": "Error", "exitCode": 1}}), "Failed"),
    ] {
        let status = json!({"phase": phase, "containerStatuses": [{"name": "main", "state": state}]});
        assert_eq!(state_of_pod(json!({"status": status})), expected);
    }
}

#[test]
fn a_deleted_pod_is_terminating() {
    let pod = json!({"metadata": {"deletionTimestamp": at(0)}, "status": {"phase": "Running"}});
    assert_eq!(state_of_pod(pod), "Terminating");
}
