use serde_json::{Value, json};

use super::*;
use crate::ephemeral::targets::tests::{at, held, job, merged, pod, read};

/// A job whose plans are carried out at once.
struct World {
    job: EphemeralJob,
    status: Status,
    inputs: TargetInputs,
    fault: Option<(&'static str, String)>,
    is_pruned: bool,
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
        }
    }

    fn plan(&self) -> Plan<'_> {
        static NONE: std::sync::LazyLock<HashMap<String, String>> = std::sync::LazyLock::new(HashMap::new);
        plan(&Input {
            job: &self.job,
            status: &self.status,
            inputs: &self.inputs,
            departed: &[],
            refusals: &NONE,
            missing_right: None,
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
