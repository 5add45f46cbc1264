use serde_json::{Value, json};

use super::*;
use crate::api::ephemeral_job_status::FoldedCounts;
use crate::ephemeral::runs::tests::{entered, run, running};
use crate::ephemeral::targets::tests::{at, held, job, merged, pod, read};

/// A job whose plans are carried out at once.
struct World {
    job: EphemeralJob,
    status: Status,
    inputs: TargetInputs,
    fault: Option<(&'static str, String)>,
    is_pruned: bool,
    refusals: HashMap<String, String>,
    missing_right: Option<&'static str>,
}

impl World {
    fn new(spec: Value, pods: usize) -> Self {
        let pods = (0..pods).map(|index| pod(&format!("p{index:04}"), json!({}))).collect();
        Self {
            job: job(json!({"spec": spec})),
            status: Status::default(),
            inputs: TargetInputs { pods, now: at(0), ..TargetInputs::default() },
            fault: None,
            is_pruned: false,
            refusals: HashMap::new(),
            missing_right: None,
        }
    }

    fn plan(&self) -> Plan<'_> {
        plan(&Input {
            job: &self.job,
            status: &self.status,
            inputs: &self.inputs,
            departed: &[],
            refusals: &self.refusals,
            missing_right: self.missing_right,
            fault: self.fault.clone(),
            is_pruned: self.is_pruned,
        })
    }

    /// Returns the pods that were entered.
    fn step(&mut self) -> Vec<String> {
        let Plan { status, inject, .. } = self.plan();
        let entered: Vec<String> = inject.iter().map(|pod| pod.name.to_string()).collect();
        self.status = status;
        entered.iter().for_each(|name| self.report(name, Value::Null));
        entered
    }

    /// The next plan's events, as `kubectl get events` shows them.
    fn events(&self) -> Vec<String> {
        let line =
            |it: &Event| format!("{} {}: {}", if it.is_warning { "Warning" } else { "Normal" }, it.reason, it.message);
        self.plan().events.iter().map(line).collect()
    }

    fn report(&mut self, name: &str, state: Value) {
        let index = self.inputs.pods.binary_search_by(|pod| (*pod.name).cmp(name)).unwrap();
        self.inputs.pods[index] = pod(
            name,
            merged(held(), json!({"status": {"ephemeralContainerStatuses": [{"name": "probe", "state": state}]}})),
        );
    }
}

fn with_two_containers(name: &str, a: &Value, b: &Value) -> std::sync::Arc<Pod> {
    let container = |name: &str| merged(held()["spec"]["ephemeralContainers"][0].clone(), json!({"name": name}));
    let statuses = json!([{"name": "a", "state": a}, {"name": "b", "state": b}]);
    pod(
        name,
        json!({"spec": {"ephemeralContainers": [container("a"), container("b")]}, "status": {"ephemeralContainerStatuses": statuses}}),
    )
}

fn exited(code: i64) -> Value {
    json!({"terminated": {"exitCode": code, "startedAt": at(1), "finishedAt": at(2)}})
}

fn waiting(reason: &str) -> Value {
    json!({"waiting": {"reason": reason, "message": format!("attempt {}", fastrand::u64(..))}})
}

#[test]
fn reads_every_recorded_outcome() {
    use RunState::{Failed, NotStarted, Running, Succeeded};
    for (file, state, reason, has_run) in [
        ("exit-0", Succeeded, "Completed", true),
        ("exit-3", Failed, "Error", true),
        ("running", Running, "", true),
        ("command-not-found-later", Failed, "RunContainerError", false),
        ("command-not-found", Failed, "RunContainerError", false),
        ("invalid-image-name", Failed, "InvalidImageName", false),
        ("image-never-pull", Failed, "ErrImageNeverPull", false),
        ("image-pull-fails", NotStarted, "ImagePullBackOff", false),
        ("missing-configmap", NotStarted, "CreateContainerConfigError", false),
        ("target-is-finished-init", NotStarted, "CreateContainerError", false),
        ("target-restarts", Failed, "Error", true),
        ("pod-finishes-targeted", Failed, "Error", true),
        ("added-after-pod-succeeded", Failed, "PodFinished", false),
    ] {
        let text =
            std::fs::read(format!("{}/tests/fixtures/pod-statuses/{file}.json", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut recorded = read(&serde_json::from_slice(&text).unwrap(), Pod::read);
        recorded.ephemeral.iter_mut().for_each(|container| container.job_uid = Some("uid".into()));
        let mut run = Run::assigned(&recorded);
        run.observe("uid", &recorded, at(0));
        assert_eq!(
            (run.state, run.reason.as_deref().unwrap_or(""), run.started_at.is_some()),
            (state, reason, has_run),
            "{file}"
        );
        assert_eq!(run.finished_at.is_some(), has_run && state.is_final(), "{file}");
    }
}

#[test]
fn a_record_of_two_containers_ends_the_same_in_any_order_of_events() {
    let view = |a: &Value, b: &Value| with_two_containers("p", a, b);
    let (running, late) = (
        json!({"running": {"startedAt": at(5)}}),
        json!({"terminated": {"exitCode": 0, "startedAt": at(5), "finishedAt": at(9)}}),
    );
    let mut views = [
        view(&json!({}), &json!({})),
        view(&exited(0), &json!({})),
        view(&exited(0), &running),
        view(&exited(0), &late),
    ];
    for seed in 0..30 {
        fastrand::Rng::with_seed(seed).shuffle(&mut views);
        let mut run = Run::default();
        views.iter().for_each(|view| run.observe("job-uid", view, at(99)));
        assert_eq!(
            (run.state, time_of(&run.started_at), time_of(&run.finished_at)),
            (RunState::Succeeded, Some(at(1)), Some(at(9)))
        );
    }
}

#[test]
fn a_failure_to_start_keeps_its_slot_until_one_pod_has_started() {
    let mut world = World::new(json!({"parallelism": 2}), 5);
    assert_eq!(world.step(), ["p0000", "p0001"]);
    world.report("p0000", waiting("RunContainerError"));
    assert!(world.step().is_empty());
    world.report("p0001", json!({"running": {"startedAt": at(1)}}));
    assert_eq!(world.step(), ["p0002"]);
}

#[test]
fn retries_of_a_waiting_container_change_nothing() {
    let mut world = World::new(json!({}), 2);
    world.step();
    world.report("p0000", waiting("ErrImagePull"));
    world.step();
    world.inputs.now = at(60);
    world.report("p0000", waiting("ImagePullBackOff"));
    assert_eq!(world.plan().status, world.status);
    assert!(world.plan().events.is_empty());
}

#[test]
fn a_conditions_transition_time_moves_only_with_its_status() {
    let mut world = World::new(json!({}), 0);
    world.step();
    let since = |world: &World| {
        time_of(
            &world.status.conditions.iter().find(|found| found.kind == "MatchedEmpty").unwrap().last_transition_time,
        )
    };
    (world.inputs.now, world.inputs.pods) = (at(10), vec![pod("p", json!({"spec": {"nodeName": null}}))]);
    world.step();
    assert_eq!(
        (since(&world), world.status.holding("MatchedEmpty").unwrap().reason.as_str()),
        (Some(at(0)), "AllLeftOut")
    );
    (world.inputs.now, world.inputs.pods) = (at(20), vec![pod("p", json!({}))]);
    world.step();
    assert_eq!(since(&world), Some(at(20)));
}

#[test]
fn a_finished_job_is_deleted_after_half_an_hour() {
    let mut world = World::new(json!({"replicas": 9}), 1);
    world.step();
    world.report("p0000", exited(0));
    world.step();
    assert_eq!(
        (world.status.phase.as_str(), world.plan().wake_at, world.plan().delete),
        ("Succeeded", Some(at(1800)), false)
    );
    world.inputs.now = at(1800);
    assert!(world.plan().delete);
}

#[test]
fn folds_the_oldest_successes_to_stay_under_a_mebibyte() {
    let mut world = World::new(json!({"parallelism": 1000}), 9000);
    while !world.status.is_finished() {
        for name in world.step() {
            world.report(&name, exited(i64::from(name == "p0000")));
        }
        assert!(serde_json::to_vec(&world.status).unwrap().len() < 1 << 20);
    }
    let packed = crate::ephemeral::ledger::packed(&world.status).unwrap();
    assert!(serde_json::to_vec(&packed).unwrap().len() < 1 << 20);
    let Status { succeeded, failed, runs, folded, .. } = &world.status;
    assert_eq!((*succeeded, *failed, folded.failed), (8999, 1, 0));
    assert_eq!((runs[0].pod.as_str(), runs[1].pod.clone()), ("p0000", format!("p{:04}", folded.succeeded + 1)));
    assert!(folded.succeeded > 0 && world.plan().status == world.status);
}

#[test]
fn without_records_it_keeps_to_its_limits() {
    let mut world = World::new(json!({"replicas": 3, "parallelism": 2}), 5);
    for name in world.step() {
        world.report(&name, exited(0));
    }
    assert_eq!(world.step(), ["p0002"]);
    world.status.runs.clear();
    world.inputs.pods.retain(|pod| &*pod.name != "p0000");
    assert!(world.step().is_empty());
    assert_eq!((world.status.succeeded, world.status.waiting), (2, 1));
}

#[test]
fn a_failed_pod_keeps_its_slot_while_another_of_its_containers_runs() {
    let mut world = World::new(json!({}), 2);
    world.step();
    world.inputs.pods[0] = with_two_containers("p0000", &exited(1), &json!({"running": {"startedAt": at(1)}}));
    assert!(world.step().is_empty());
    assert_eq!(world.status.failed, 1);
    world.inputs.pods[0] = with_two_containers("p0000", &exited(1), &exited(0));
    assert_eq!(world.step(), ["p0001"]);
}

#[test]
fn a_typo_does_not_spread_from_a_batch_too_wide_to_keep_records_of() {
    let mut world = World::new(json!({"parallelism": 1000}), 1100);
    for name in world.step() {
        world.report(&name, json!({"waiting": {"reason": "RunContainerError", "message": "x".repeat(300)}}));
    }
    assert!(world.step().is_empty());
    assert_eq!((world.status.phase.as_str(), world.status.failed), ("Failed", 1000));
}

#[test]
fn a_job_in_error_enters_no_more_pods_but_records_those_it_has_entered() {
    let mut world = World::new(json!({}), 2);
    world.step();
    world.fault = Some(("Invalid", "the spec is broken".to_owned()));
    world.report("p0000", exited(0));
    assert!(world.step().is_empty());
    assert_eq!((world.status.phase.as_str(), world.status.succeeded), ("Error", 1));
    world.fault = None;
    assert_eq!(world.step(), ["p0001"]);
    assert!(world.status.holding("JobError").is_none());
}

#[test]
fn a_finished_job_stops_saying_that_records_are_dropped_once_they_are_kept() {
    let mut world = World { is_pruned: true, ..World::new(json!({}), 1) };
    world.step();
    world.report("p0000", exited(0));
    world.step();
    assert!(world.status.is_finished() && world.status.holding("RunsPruned").is_some());
    world.is_pruned = false;
    assert!(world.plan().status.holding("RunsPruned").is_none());
}

#[test]
fn an_extreme_duration_never_runs_out() {
    for now in [at(0), Timestamp::MAX] {
        let mut world = World::new(json!({"activeDeadlineSeconds": i64::MAX, "ttlSecondsAfterFinished": i64::MAX}), 1);
        world.inputs.now = now;
        assert_eq!(world.step(), ["p0000"]);
        assert_eq!(world.plan().wake_at, None);
        world.report("p0000", exited(0));
        world.step();
        assert_eq!(
            (world.status.phase.as_str(), world.plan().wake_at, world.plan().delete),
            ("Succeeded", None, false)
        );
    }
}

#[test]
fn extreme_counts_saturate() {
    let mut world = World::new(json!({}), 1);
    world.status.succeeded = i32::MAX;
    world.status.failed = i32::MAX;
    assert_eq!(world.step(), ["p0000"]);
    assert_eq!((world.status.phase.as_str(), world.status.succeeded), ("Running", i32::MAX));
}

#[test]
fn counts_without_records_use_up_replicas_even_when_their_pods_have_gone() {
    for (has_gone, failed) in [(true, 1), (false, 0)] {
        let mut world = World { is_pruned: true, ..World::new(json!({"replicas": 2, "parallelism": 2}), 5) };
        world.step();
        world.status.runs.clear();
        world.inputs.pods.retain(|pod| !has_gone || &*pod.name != "p0000");
        for _ in 0..2 {
            assert!(world.step().is_empty());
            assert_eq!((world.status.failed, world.status.waiting), (failed, 2 - failed));
            assert_eq!(world.status.holding("ResultsLost").is_some(), has_gone);
        }
    }
}

#[test]
fn a_job_that_finished_without_records_is_left_as_it_is() {
    let mut world = World::new(json!({}), 1);
    world.report("p0000", exited(0));
    world.status.phase = "Failed".to_owned();
    assert_eq!(world.plan().status, world.status);
}

#[test]
fn a_job_that_is_at_fault_from_the_start_only_says_so() {
    let mut world = World { fault: Some(("Invalid", "no selector".to_owned())), ..World::new(json!({}), 1) };
    world.report("p0000", exited(0));
    assert_eq!(world.events(), ["Warning Invalid: no selector"]);
    assert!(world.plan().status.runs.is_empty());
}

#[test]
fn a_picked_pod_is_entered_only_while_the_job_is_active() {
    let entering = |change: fn(&mut World)| {
        let mut world = World::new(json!({}), 2);
        world.status = world.plan().status;
        change(&mut world);
        world.plan().inject.len()
    };
    assert_eq!(entering(|_| {}), 1);
    assert_eq!(entering(|world| world.job.is_paused = true), 0);
    assert_eq!(entering(|world| world.status.phase = "Failed".to_owned()), 0);
    assert_eq!(entering(|world| world.fault = Some(("Invalid", String::new()))), 0);
    assert_eq!(entering(|world| world.report("p0000", Value::Null)), 0);
}

#[test]
fn a_write_is_urgent_once_a_quarter_of_the_slots_or_all_work_waits_for_it() {
    for (parallelism, ended, queued, expected) in [
        (8, 0, 9, false),
        (8, 1, 9, false),
        (8, 2, 9, true),
        (8, 3, 9, true),
        (9, 2, 9, false),
        (8, 7, 1, false),
        (8, 8, 1, true),
    ] {
        let mut world = World::new(json!({"parallelism": parallelism}), parallelism + queued);
        let names = world.step();
        names.iter().for_each(|name| world.report(name, running()));
        world.step();
        names[..ended].iter().for_each(|name| world.report(name, exited(0)));
        assert_eq!(world.plan().is_urgent, expected, "{ended} of {parallelism}, {queued} queued");
    }
}

#[test]
fn with_nothing_picked_only_a_new_phase_is_urgent() {
    let mut world = World::new(json!({}), 0);
    assert!(world.plan().is_urgent);
    world.step();
    assert!(!world.plan().is_urgent);
}

#[test]
fn a_job_fails_in_the_second_of_its_deadline() {
    let mut world = World::new(json!({"activeDeadlineSeconds": 60}), 3);
    world.step();
    world.inputs.now = at(59);
    assert_eq!((world.plan().wake_at, world.events().len()), (Some(at(60)), 0));
    world.inputs.now = at(60);
    assert_eq!(
        world.events(),
        ["Warning DeadlineExceeded: The deadline passed with 1 pod in progress and 2 not started"]
    );
    world.step();
    assert!(world.status.holding("JobFailed").is_some());
    world.report("p0000", exited(0));
    assert!(world.step().is_empty());
    assert_eq!((world.status.phase.as_str(), world.status.succeeded), ("Failed", 1));
}

#[test]
fn a_job_is_not_deleted_before_its_end_is_stored() {
    let mut world = World::new(json!({"ttlSecondsAfterFinished": 0}), 1);
    world.step();
    world.report("p0000", exited(0));
    assert!(!world.plan().delete);
    world.step();
    assert!(world.plan().delete);
}

#[test]
fn a_refusal_fails_only_a_pod_that_was_not_entered() {
    let mut world = World::new(json!({"parallelism": 2}), 2);
    world.status = world.plan().status;
    world.report("p0001", running());
    world.status = world.plan().status;
    world.refusals = ["p0000", "p0001"].map(|uid| (uid.to_owned(), "denied".to_owned())).into();
    assert_eq!(world.events(), ["Warning TargetFailed: Failed on p0000. On p0000: Refused, denied"]);
}

#[test]
fn untraced_pods_are_written_off_only_where_records_were_dropped_under_a_limit() {
    let written_off = |spec: Value, is_pruned: bool, keeps_records: bool| {
        let mut world = World { is_pruned, ..World::new(spec, 2) };
        world.status = world.plan().status;
        world.status.runs.retain(|_| keeps_records);
        world.inputs.pods = vec![pod("p0000", json!({"status": {"phase": "Failed"}})), pod("p0001", json!({}))];
        world.plan().status.holding("ResultsLost").map(|found| found.message.clone())
    };
    assert_eq!(
        written_off(json!({"replicas": 2}), true, false).unwrap(),
        "Pods that were picked, but have no record and cannot be found: 1. They count as failed, and towards replicas"
    );
    assert_eq!(written_off(json!({}), true, false), None);
    assert_eq!(written_off(json!({"replicas": 2}), false, false), None);
    assert_eq!(written_off(json!({"replicas": 2}), true, true), None);
}

#[test]
fn the_matches_include_pods_that_are_left_out_while_they_live() {
    let mut world = World::new(json!({"replicas": 2}), 4);
    world.inputs.pods.extend([
        pod("unscheduled", json!({"spec": {"nodeName": null}})),
        pod("finished", json!({"status": {"phase": "Failed"}})),
        pod("deleting", json!({"metadata": {"deletionTimestamp": at(0)}})),
    ]);
    assert_eq!(world.plan().status.matched, 5);
}

#[test]
fn a_job_with_nothing_to_enter_says_why() {
    let started = "Normal Started: The job has started";
    assert_eq!(World::new(json!({}), 1).events(), [started]);
    let mut world = World::new(json!({}), 0);
    assert_eq!(world.events(), [started, "Warning NoMatchingPod: The selector matches no pod"]);
    world.inputs.pods = vec![pod("a", json!({"spec": {"nodeName": null}}))];
    assert_eq!(world.events(), [started, "Warning AllLeftOut: Every matching pod is left out: 1 not scheduled"]);
}

#[test]
fn a_job_whose_pods_have_all_gone_ends_by_its_counts() {
    let mut world = World::new(json!({}), 0);
    world.status.succeeded = 2;
    assert_eq!(world.events()[1..], ["Normal Completed: 2 succeeded and 0 failed"]);
    assert!(world.plan().status.holding("JobSucceeded").is_some());
    world.status.failed = 1;
    assert_eq!(world.events()[1..], ["Warning TargetsFailed: 2 succeeded and 1 failed"]);
}

#[test]
fn a_job_says_what_its_containers_wait_for() {
    let mut world = World::new(json!({"parallelism": 3}), 3);
    world.step();
    for name in ["p0000", "p0002"] {
        world.report(name, json!({"waiting": {"reason": "ErrImagePull", "message": "not found"}}));
    }
    assert_eq!(world.events(), ["Warning ImagePullBackOff: Waiting on p0000, p0002: ImagePullBackOff, not found"]);
    world.missing_right = Some("forbidden");
    assert_eq!(world.events(), ["Warning NotPermitted: forbidden"]);
}

#[test]
fn a_condition_that_comes_true_again_is_announced_again() {
    let mut world = World::new(json!({}), 1);
    world.step();
    for (missing_right, events) in
        [(Some("forbidden"), 1), (Some("forbidden"), 0), (None, 0), (None, 0), (Some("forbidden"), 1)]
    {
        world.missing_right = missing_right;
        assert_eq!(world.events().len(), events);
        world.step();
    }
}

#[test]
fn each_failure_is_announced_once() {
    let mut world = World::new(json!({"parallelism": 4}), 4);
    world.step();
    world.report("p0000", exited(1));
    world.step();
    world.report("p0001", exited(2));
    world.report("p0002", exited(3));
    assert_eq!(world.events(), ["Warning TargetFailed: Failed on p0001, p0002. On p0001: Error, exit code 2"]);
    world.step();
    world.status.runs.clear();
    assert_eq!(world.events(), [""; 0]);
}

#[test]
fn a_first_batch_that_fails_to_start_stops_the_pods_that_are_left() {
    let last_event = |pods| {
        let mut world = World::new(json!({}), pods);
        world.step();
        world.report("p0000", waiting("InvalidImageName"));
        world.events().pop().unwrap()
    };
    assert_eq!(last_event(1), "Warning TargetsFailed: 0 succeeded and 1 failed");
    assert_eq!(
        last_event(3),
        "Warning FirstBatchFailed: Stopped with 2 pods left: every pod of the first batch failed to start (InvalidImageName)"
    );
}

#[test]
fn a_failure_that_another_pod_on_the_node_made_good_does_not_fail_the_job() {
    let mut world = World::new(json!({}), 0);
    world.status.runs = vec![run("a", "n1", RunState::Failed, "PodDeleted"), run("b", "n1", RunState::Succeeded, "")];
    assert_eq!(world.plan().status.phase, "Failed");
    world.job.is_per_node = true;
    assert_eq!(world.plan().status.phase, "Succeeded");
}

#[test]
fn a_job_is_running_while_it_moves() {
    let phase = |first: Value, second: Value| {
        let mut world = World::new(json!({"parallelism": 2}), 2);
        world.step();
        world.report("p0000", first);
        world.report("p0001", second);
        world.plan().status.phase
    };
    assert_eq!(phase(Value::Null, Value::Null), "Waiting");
    assert_eq!(phase(running(), waiting("ErrImagePull")), "Running");
    assert_eq!(phase(exited(0), Value::Null), "Running");
    assert_eq!(phase(exited(1), Value::Null), "Running");
    assert_eq!(phase(exited(0), waiting("ErrImagePull")), "Waiting");
}

#[test]
fn a_paused_job_picks_no_pod() {
    let status = World::new(json!({"paused": true}), 1).plan().status;
    assert_eq!((status.phase.as_str(), status.runs.len()), ("Paused", 0));
}

#[test]
fn two_hundred_refusals_stop_a_job_once_its_last_pod_has_ended() {
    for (refusals, picked) in [(199, 1), (200, 0)] {
        let mut world = World::new(json!({"parallelism": 2}), 2);
        world.report("p0000", running());
        world.status.runs = vec![run("refused", "node", RunState::Failed, "Refused"); refusals];
        assert_eq!((world.step().len(), world.status.phase.as_str()), (picked, "Running"));
        world.report("p0000", exited(0));
        let stop = "Warning TooManyRefusals: Stopped with 1 pod left: 200 pods refused the containers".to_owned();
        assert_eq!(world.events().contains(&stop), picked == 0);
    }
}

#[test]
fn failures_to_start_hold_slots_until_a_success_even_a_folded_one() {
    let room = |parallelism: usize, failures: usize, succeeded: i32| {
        let mut runs = vec![run("a", "node", RunState::Failed, "StartError"); failures];
        runs.extend(vec![run("b", "node", RunState::NotStarted, ""); 3]);
        let status = Status { runs, folded: FoldedCounts { succeeded, failed: 0 }, ..Status::default() };
        let (slots, halt) = capacity(&status, &job(json!({"spec": {"parallelism": parallelism}})));
        (slots, halt.is_some())
    };
    assert_eq!([room(9, 2, 0), room(9, 2, 1)], [(4, false), (6, false)]);
    assert_eq!([room(9, 8, 0), room(9, 9, 0)], [(0, false), (0, true)]);
    assert_eq!([room(5000, 199, 0), room(5000, 200, 0)], [(798, false), (797, true)]);
}

#[test]
fn a_container_that_lingers_in_a_finished_pod_holds_no_slot() {
    let mut world = World::new(json!({}), 2);
    world.step();
    world.inputs.pods[0] =
        pod("p0000", merged(entered(&[exited(1), running()]), json!({"status": {"phase": "Failed"}})));
    assert_eq!(world.step(), ["p0001"]);
}

fn queued(job: &EphemeralJob, runs: Vec<Run>, folded: FoldedCounts, pods: &[(&str, &str, bool)]) -> String {
    let on_its_node = |&(name, node, is_entered): &(&str, &str, bool)| {
        pod(name, merged(if is_entered { held() } else { json!({}) }, json!({"spec": {"nodeName": node}})))
    };
    let inputs = TargetInputs { pods: pods.iter().map(on_its_node).collect(), ..TargetInputs::default() };
    let status = Status { runs, folded, ..Status::default() };
    queue(&status, job, &targets::select(job, &inputs)).iter().map(|pod| &*pod.name).collect()
}

#[test]
fn every_pod_ever_entered_counts_towards_replicas_but_no_refusal_does() {
    let pods = ["a", "b", "c", "d", "e", "f", "g"].map(|name| (name, "n1", false));
    let runs = vec![
        run("a", "n1", RunState::Failed, "Refused"),
        run("x", "n1", RunState::Succeeded, ""),
        run("y", "n1", RunState::Failed, "Error"),
    ];
    let folded = FoldedCounts { succeeded: 2, failed: 1 };
    assert_eq!(queued(&job(json!({"spec": {"replicas": 7}})), runs.clone(), folded, &pods), "bc");
    assert_eq!(
        queued(&job(json!({"spec": {"replicas": 3}})), runs[..1].to_vec(), FoldedCounts::default(), &pods),
        "bcd"
    );
}

#[test]
fn a_node_gets_another_pod_only_if_its_run_freed_it() {
    let job = job(json!({"metadata": {"annotations": {"jobgate.dev/per": "node"}}}));
    let pods = [("a", "n1", true), ("b", "n1", false), ("c", "n1", false), ("d", "n2", false), ("e", "", false)];
    let after = |reason| queued(&job, vec![run("a", "n1", RunState::Failed, reason)], FoldedCounts::default(), &pods);
    assert_eq!([after("Error"), after("PodFinished")], ["d", "db"]);
    assert_eq!(queued(&job, Vec::new(), FoldedCounts { succeeded: 1, failed: 0 }, &pods), "d");
}
