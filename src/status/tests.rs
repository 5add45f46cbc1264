use std::sync::Arc;

use serde_json::{Value, json};

use super::Outcome;
use super::main_run::MainRun;
use super::nodes::FleetResults;
use super::workload::{PodRun, WorkloadOutcome};
use crate::api::SignedDuration;
use crate::api::node::NodeHealth;
use crate::api::pod_status::PodStatus;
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
            Outcome::Workload(WorkloadOutcome::new(JobSet::new(jobset).workload(), Vec::new(), &Window::default()))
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
    read(&jobset(Value::Null), |jobset| {
        read(&pod, |pod| PodRun::read(pod, JobSet::new(jobset).workload()).unwrap().state)
    })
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

/// How many pods are ready and reclaimable in each set, and whether all are ready.
fn tally(job: Value, pods: &[Value]) -> (Vec<(i64, i64)>, bool) {
    read(&job, |job| {
        let workload = crate::workload::kinds::read(job).unwrap();
        let runs = pods.iter().filter_map(|pod| read(pod, |pod| PodRun::read(pod, workload))).collect();
        let outcome = WorkloadOutcome::new(workload, runs, &Window::default());
        (outcome.pod_sets.iter().map(|set| (set.ready, set.reclaimable)).collect(), outcome.pods_ready)
    })
}

fn pod_in(phase: &str, ready: &str, replica_type: &str) -> Value {
    let status = json!({"phase": phase, "conditions": [{"type": "Ready", "status": ready}]});
    json!({"metadata": {"labels": {"training.kubeflow.org/replica-type": replica_type}}, "status": status})
}

#[test]
fn an_operators_pods_are_counted_in_their_own_sets() {
    let job = json!({"kind": "PyTorchJob", "spec": {"pytorchReplicaSpecs": {"Master": {}, "Worker": {"replicas": 2}}}});
    let pods = |last: &str| {
        [("True", "master"), ("True", "worker"), (last, "worker")].map(|(ready, set)| pod_in("Running", ready, set))
    };
    assert_eq!(tally(job.clone(), &pods("False")), (vec![(1, 0), (1, 0)], false));
    assert_eq!(tally(job, &pods("True")), (vec![(1, 0), (2, 0)], true));
}

#[test]
fn a_job_gives_back_only_the_pods_that_it_will_not_replace() {
    let job = |completions: i64| json!({"kind": "Job", "spec": {"parallelism": 2, "completions": completions}});
    let pods = [pod_in("Succeeded", "False", ""), pod_in("Running", "True", "")];
    assert_eq!(tally(job(2), &pods).0, [(1, 1)]);
    assert_eq!(tally(job(3), &pods).0, [(1, 0)]);
}

#[test]
fn a_named_container_has_its_own_progress() {
    let init = json!([{"name": "fetch", "state": {"terminated": {"exitCode": 0}}}]);
    let main = json!([{"name": "main", "state": {"waiting": {"reason": "ImagePullBackOff"}}}]);
    let pod = json!({
        "spec": {"initContainers": [{"name": "fetch"}], "containers": [{"name": "main"}]},
        "status": {"initContainerStatuses": init, "containerStatuses": main},
    });
    let run = read(&pod, |pod| MainRun::read(pod, &PodStatus::read(pod)));
    assert_eq!(["fetch", "main"].map(|name| run.of_container(name).exit_code), [Some(0), None]);
}
