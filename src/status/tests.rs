use std::sync::Arc;

use serde_json::{Value, json};

use super::main_run::MainRun;
use super::nodes::FleetResults;
use super::workload::{PodRun, WorkloadOutcome};
use super::{Outcome, OutcomeWithCause};
use crate::api::SignedDuration;
use crate::api::node::NodeHealth;
use crate::api::pod_status::PodStatus;
use crate::api::window::Window;
use crate::ephemeral::outcome::{EphemeralJobOutcome, PodNotEntered, StoredStatus};
use crate::ephemeral::targets::TargetInputs;
use crate::ephemeral::targets::tests::{at, held, job, merged, pod, read};
use crate::facts::Unread;
use crate::finding::CauseKind;
use crate::why::State;
use crate::why::tests::{cause, diagnosis};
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

fn exit(code: i64, reason: &str, started: i64, ended: i64) -> Value {
    json!({"terminated": {"exitCode": code, "reason": reason, "startedAt": at(started), "finishedAt": at(ended)}})
}

/// The pod `p`, with the init container `fetch` and the containers `a` and `b` in these states.
fn pod_with(phase: &str, [fetch, a, b]: [Value; 3]) -> Value {
    json!({
        "metadata": {"name": "p"},
        "spec": {"nodeName": "n1", "initContainers": [{"name": "fetch"}], "containers": [{"name": "a"}, {"name": "b"}]},
        "status": {
            "phase": phase,
            "initContainerStatuses": [{"name": "fetch", "state": fetch}],
            "containerStatuses": [{"name": "a", "state": a}, {"name": "b", "state": b}],
        },
    })
}

fn fetched() -> Value {
    exit(0, "Completed", 1, 2)
}

fn running() -> Value {
    json!({"running": {"startedAt": at(3)}})
}

fn main_run(pod: &Value) -> MainRun {
    read(pod, |pod| MainRun::read(pod, &PodStatus::read(pod)))
}

fn pod_run(job: &Value, pod: &Value) -> Option<PodRun> {
    read(job, |job| read(pod, |pod| PodRun::read(pod, crate::workload::kinds::read(job).unwrap())))
}

fn outcome(job: &Value, pods: &[Value], window: &Window) -> WorkloadOutcome {
    let runs = pods.iter().filter_map(|pod| pod_run(job, pod)).collect();
    read(job, |job| WorkloadOutcome::new(crate::workload::kinds::read(job).unwrap(), runs, window))
}

#[test]
fn the_main_container_is_the_one_whose_log_says_most() {
    for (states, expected) in [
        ([fetched(), running(), running()], "a Running []"),
        ([running(), Value::Null, Value::Null], "fetch Running []"),
        ([Value::Null, Value::Null, Value::Null], "a NotStarted []"),
        ([fetched(), fetched(), running()], "a Succeeded [Completed, exit code 0]"),
        ([fetched(), running(), exit(137, "OOMKilled", 3, 4)], "b Failed [OOMKilled, exit code 137]"),
        ([exit(1, "", 1, 2), Value::Null, Value::Null], "fetch Failed [exit code 1]"),
    ] {
        let MainRun { container, run, .. } = main_run(&pod_with("Running", states));
        assert_eq!(format!("{container} {:?} [{}]", run.state, run.describe(", ")), expected);
        assert_eq!([run.pod, run.node], ["p", "n1"]);
    }
}

#[test]
fn an_earlier_failure_counts_only_while_the_container_is_down() {
    for (state, expected) in [(running(), ("a", None)), (json!({"waiting": {}}), ("b", Some(3)))] {
        let mut pod = pod_with("Running", [fetched(), running(), state]);
        pod["status"]["containerStatuses"][1]["lastState"] = exit(3, "Error", 1, 2);
        let found = main_run(&pod);
        assert_eq!((found.container.as_str(), found.run.exit_code), expected);
    }
}

#[test]
fn a_pod_may_name_its_main_container() {
    let named = json!({"metadata": {"annotations": {"kubectl.kubernetes.io/default-container": "b"}}});
    assert_eq!(main_run(&merged(pod_with("Running", [fetched(), running(), running()]), named)).container, "b");
}

#[test]
fn any_containers_run_names_its_pod() {
    let found = main_run(&pod_with("Running", [fetched(), running(), running()]));
    let own = found.of_container("fetch");
    assert_eq!([own.pod, own.node], ["p", "n1"]);
    assert_eq!(found.of_container("missing"), found.run);
}

#[test]
fn an_ephemeral_job_says_itself_how_it_ended() {
    for (phase, is_over) in [("Failed", true), ("Running", false)] {
        let outcome =
            Outcome::EphemeralJob(EphemeralJobOutcome { phase: phase.to_owned(), is_over, ..Default::default() });
        assert_eq!((outcome.is_final(), outcome.has_failed()), (is_over, is_over));
    }
}

#[test]
fn the_json_has_the_first_cause_beside_the_outcome() {
    let diagnosis =
        diagnosis(State::Stuck, vec![cause(CauseKind::Image, State::Stuck), cause(CauseKind::Quota, State::Waiting)]);
    let outcome = Outcome::EphemeralJob(EphemeralJobOutcome { name: "look".to_owned(), ..Default::default() });
    let printed = json!(OutcomeWithCause::new(&outcome, Some(&diagnosis), &Unread::default()));
    assert_eq!(
        ["name", "state", "cause", "causeMessage"].map(|key| &printed[key]),
        ["look", "Stuck", "image", "it broke"]
    );
}

#[test]
fn a_ready_node_is_unknown_for_a_condition_that_only_others_have() {
    let node = |name: &str, kind: &str| {
        let conditions =
            ["Ready", kind].map(|kind| json!({"type": kind, "status": "True", "lastHeartbeatTime": at(0)}));
        Arc::new(read(&json!({"metadata": {"name": name}, "status": {"conditions": conditions}}), NodeHealth::read))
    };
    let fleet =
        FleetResults::new(&[node("a", "jobgate.dev/gpu"), node("b", "example.com/disk")], at(0), SignedDuration::ZERO);
    let nodes = json!([{"name": "b", "conditions": {"jobgate.dev/gpu": "Unknown"}}, {"name": "a", "conditions": {"jobgate.dev/gpu": "True"}}]);
    assert_eq!(json!(fleet), json!({"nodes": nodes, "notReady": 0}));
}

#[test]
fn a_jobsets_pods_are_counted_by_its_status() {
    for (ready, active, expected) in
        [(0, 0, (0, "Pending", false)), (1, 1, (3, "Running", false)), (2, 2, (6, "Running", true))]
    {
        let set = json!({"name": "w", "replicas": 4, "template": {"spec": {"parallelism": 3}}});
        let counts = json!({"name": "w", "ready": ready, "active": active, "succeeded": 2});
        let job = merged(jobset(json!({"replicatedJobsStatus": [counts]})), json!({"spec": {"replicatedJobs": [set]}}));
        let found = outcome(&job, &[], &Window::default());
        assert_eq!((found.pod_sets[0].ready, found.state(), found.pods_ready), expected);
        assert_eq!((found.pod_sets[0].count, found.pod_sets[0].reclaimable), (12, 6));
    }
}

#[test]
fn a_job_with_no_pod_sets_is_not_ready() {
    assert!(!outcome(&jobset(Value::Null), &[], &Window::default()).pods_ready);
}

#[test]
fn a_job_runs_while_it_has_a_pod_that_has_not_ended() {
    for (suspend, phase, expected) in
        [(false, "Pending", "Running"), (false, "Failed", "Pending"), (true, "Running", "Suspended")]
    {
        let job = json!({"kind": "Job", "spec": {"suspend": suspend}});
        assert_eq!(outcome(&job, &[pod_in(phase, "False", "")], &Window::default()).state(), expected);
    }
}

#[test]
fn a_pod_that_has_ended_or_is_being_deleted_is_not_ready() {
    let job = || json!({"kind": "Job", "spec": {"parallelism": 1}});
    let deleting = merged(pod_in("Running", "True", ""), json!({"metadata": {"deletionTimestamp": at(0)}}));
    assert_eq!(tally(job(), &[deleting]), (vec![(0, 0)], false));
    assert_eq!(tally(job(), &[pod_in("Failed", "True", "")]), (vec![(0, 0)], false));
    assert_eq!(tally(job(), &[pod_in("Succeeded", "False", "")]), (vec![(0, 1)], true));
}

#[test]
fn the_pod_of_an_earlier_job_of_the_same_name_is_left_out() {
    let job = |kind: &str| json!({"kind": kind, "metadata": {"name": "train", "uid": "new"}});
    let labelled = |uid: &str| json!({"metadata": {"labels": {"jobset.sigs.k8s.io/jobset-uid": uid}}});
    let owned = |kind: &str, name: &str, uid: &str| json!({"metadata": {"ownerReferences": [{"kind": kind, "name": name, "uid": uid, "controller": true}]}});
    for (kind, pod, is_kept) in [
        ("JobSet", labelled("new"), true),
        ("JobSet", labelled("old"), false),
        ("Job", owned("Job", "train", "new"), true),
        ("Job", owned("Job", "train", "old"), false),
        ("Job", owned("Job", "other", "old"), true),
        ("MPIJob", owned("Job", "train", "old"), true),
    ] {
        assert_eq!(pod_run(&job(kind), &pod).is_some(), is_kept, "{kind} {pod}");
    }
}

#[test]
fn a_pod_has_an_end_only_once_it_is_over() {
    let span = |phase, states| {
        let run = pod_run(&jobset(Value::Null), &pod_with(phase, states)).unwrap();
        (run.started_at, run.finished_at, run.exit_code)
    };
    let ended = |code| [fetched(), exit(0, "", 3, 9), exit(code, "", 3, 5)];
    assert_eq!(span("Running", ended(7)), (Some(at(1)), None, None));
    assert_eq!(span("Failed", ended(7)), (Some(at(1)), Some(at(9)), Some(7)));
    assert_eq!(span("Succeeded", ended(0)), (Some(at(1)), Some(at(9)), Some(0)));
    let unstarted = json!({"terminated": {"exitCode": 128, "finishedAt": at(2)}});
    assert_eq!(span("Failed", [unstarted, Value::Null, Value::Null]), (None, None, Some(128)));
}

#[test]
fn a_pod_began_with_the_earliest_run_that_it_shows() {
    let statuses = json!([
        {"name": "a", "state": running(), "lastState": exit(1, "", 1, 2), "restartCount": 2},
        {"name": "b", "state": running(), "restartCount": 3},
    ]);
    let run = pod_run(&jobset(Value::Null), &json!({"status": {"containerStatuses": statuses}})).unwrap();
    assert_eq!((run.started_at, run.restarts), (Some(at(1)), 5));
}

#[test]
fn a_window_keeps_the_pods_that_ran_in_it() {
    let pod = pod_with("Succeeded", [fetched(), exit(0, "", 3, 9), exit(0, "", 3, 5)]);
    let kept = |since| {
        outcome(&jobset(Value::Null), std::slice::from_ref(&pod), &Window::new(Some(at(since)), None).unwrap())
            .runs
            .len()
    };
    assert_eq!([9, 10].map(kept), [1, 0]);
}

#[test]
fn a_container_that_is_only_on_its_way_or_done_leaves_the_phase() {
    let initializing = json!({"waiting": {"reason": "PodInitializing"}});
    assert_eq!(state_of_pod(pod_with("Pending", [running(), initializing, Value::Null])), "Pending");
    assert_eq!(state_of_pod(pod_with("Running", [fetched(), running(), exit(1, "", 3, 4)])), "Running");
}
