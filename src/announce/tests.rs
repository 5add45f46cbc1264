//! The watcher's decisions over time, against a store into which its own writes are fed back.

use serde_json::{Value, json};

use super::event_write::{JobEvents, Plan};
use super::{EventWrite, PendingAttempts, Tracker, Verdict, root_job, stuck, subscriptions};
use crate::api::{SignedDuration, Timestamp};
use crate::check::file::File;
use crate::check::input::Input;
use crate::ephemeral::targets::tests::{merged, read};
use crate::facts::job_pod::JobPod;
use crate::facts::{Change, FactId, Facts, LookUpMode, Store, rights};
use crate::finding::CauseKind;
use crate::policy::Settings;
use crate::why::tests::{cause, diagnosis};
use crate::why::{Answer, Cause, Context, State};

fn at(second: i64) -> Timestamp {
    "2027-01-01T00:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_secs(second)
}

#[derive(Default)]
struct World {
    store: Store,
    changes: Vec<Change>,
    tracker: Tracker,
    pending: PendingAttempts,
    /// By name.
    events: std::collections::BTreeMap<String, Value>,
    writes: usize,
    diagnoses: usize,
}

impl World {
    fn apply(&mut self, object: &Value) {
        let name = object["metadata"]["name"].as_str().unwrap();
        let all = subscriptions(&Settings::default());
        for (table, keep) in all.iter().filter(|it| object["kind"] == it.source.kind.name).flat_map(|it| &it.tables) {
            if let Some(object) = read(object, |object| keep("lab", object)) {
                self.store.insert(*table, "lab", name, object.clone());
                self.changes.push(Change::Object { namespace: "lab".to_owned(), object });
            }
        }
    }

    fn write(&mut self, write: EventWrite) {
        assert_eq!(write.is_new, !self.events.contains_key(&write.name));
        let event = merged(self.events.remove(&write.name).unwrap_or_default(), write.body);
        self.apply(&event);
        self.events.insert(write.name, event);
        self.writes += 1;
    }

    fn round(&mut self, second: i64) {
        let (store, settings, changes) = (self.store.clone(), Settings::default(), std::mem::take(&mut self.changes));
        self.tracker.note(&changes, &store, at(second));
        self.pending.note(&changes, &store, at(second));
        let facts = Facts::new(&store, LookUpMode::Nobody, None, at(second));
        self.pending.reconcile(&store, &facts);
        let mut writes = self.pending.writes(&store, &facts);
        for verdict in self.tracker.diagnose_due_jobs(&Context::new(&store, &settings, None, at(second))) {
            self.diagnoses += 1;
            writes.extend(self.tracker.accept(verdict, SignedDuration::from_secs(10)));
        }
        writes.into_iter().for_each(|write| self.write(write));
    }

    fn run(&mut self, seconds: std::ops::Range<i64>) {
        seconds.for_each(|second| self.round(second));
    }

    /// The verdicts that are due, which are neither accepted nor written.
    fn verdicts(&mut self, second: i64) -> Vec<Verdict> {
        self.tracker.note(&std::mem::take(&mut self.changes), &self.store, at(second));
        self.tracker.diagnose_due_jobs(&Context::new(&self.store, &Settings::default(), None, at(second)))
    }

    /// The seconds in which a job is diagnosed.
    fn diagnosed_in(&mut self, seconds: std::ops::Range<i64>) -> Vec<i64> {
        let is_diagnosed = |second: &i64| {
            let before = self.diagnoses;
            self.round(*second);
            self.diagnoses > before
        };
        seconds.filter(is_diagnosed).collect()
    }

    /// Carries out the plan for a diagnosis that is given. Returns how many writes it had, and when the next is due.
    fn announce(
        &mut self,
        second: i64,
        state: State,
        causes: Vec<Cause>,
        healthy_since: Option<i64>,
    ) -> (usize, Option<Timestamp>) {
        let (store, mut plan) = (self.store.clone(), Plan::default());
        let facts = Facts::new(&store, LookUpMode::Nobody, None, at(second));
        let events = JobEvents { facts: &facts, namespace: "lab", job: store.job("lab", "Job", "train").unwrap() };
        stuck::plan(&mut plan, events, &diagnosis(state, causes), healthy_since.map(at));
        let count = plan.writes.len();
        plan.writes.into_iter().for_each(|write| self.write(write));
        (count, plan.next)
    }

    fn restart(&mut self) {
        (self.tracker, self.pending) = Default::default();
        self.changes.push(Change::Listed);
    }

    fn events_for(&self, reason: &str) -> Vec<&Value> {
        self.events.values().filter(|event| event["reason"] == reason).collect()
    }

    fn counts(&self) -> [Vec<&Value>; 2] {
        ["Stuck", "Recovered"].map(|reason| self.events_for(reason).iter().map(|event| &event["count"]).collect())
    }

    fn failed_pods(&self) -> Vec<&str> {
        let attempts = self.events_for("AttemptFailed").into_iter();
        attempts.map(|event| event["metadata"]["annotations"]["jobgate.dev/pod"].as_str().unwrap()).collect()
    }
}

/// With no queue, it is stuck 30 s after it was created.
fn job(is_suspended: bool) -> Value {
    let container =
        json!({"name": "main", "image": "busybox:1", "command": ["hush"], "env": [{"name": "A", "value": "hush"}]});
    let pod = json!({"restartPolicy": "Never", "containers": [container]});
    json!({
        "apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "train", "uid": "u-1", "creationTimestamp": at(0)},
        "spec": {"suspend": is_suspended, "template": {"spec": pod}}, "status": {"startTime": at(0)},
    })
}

fn pod(name: &str, created: i64, phase: &str, state: Value) -> Value {
    let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": "train", "uid": "u-1", "controller": true});
    json!({
        "kind": "Pod", "metadata": {"name": name, "uid": name, "creationTimestamp": at(created), "ownerReferences": [owner]},
        "spec": {"nodeName": "node1", "containers": [{"name": "main"}]},
        "status": {"phase": phase, "containerStatuses": [{"name": "main", "state": state}]},
    })
}

fn failed_pod(name: &str, created: i64, ended: i64, code: i64) -> Value {
    pod(name, created, "Failed", json!({"terminated": {"exitCode": code, "reason": "Error", "finishedAt": at(ended)}}))
}

fn running_job() -> World {
    let mut world = World::default();
    world.apply(&job(false));
    world.apply(&pod("worker", 0, "Running", json!({"running": {"startedAt": at(0)}})));
    world
}

fn stuck_job() -> World {
    let mut world = running_job();
    world.apply(&job(true));
    world.run(0..31);
    world
}

#[test]
fn announces_a_job_in_the_second_that_its_patience_runs_out() {
    let mut world = World::default();
    world.apply(&job(true));
    world.run(0..30);
    assert_eq!(world.writes, 0);
    world.round(30);
    let message = world.events_for("Stuck")[0]["message"].as_str().unwrap();
    assert!(message.starts_with("held: it is suspended"), "{message}");
    assert!(message.ends_with("Field: spec.suspend. Fix: set spec.suspend to false"), "{message}");
}

#[test]
fn leaves_a_running_job_alone_until_it_changes() {
    let mut world = running_job();
    world.run(0..200);
    assert_eq!((world.diagnoses, world.writes), (1, 0));
}

#[test]
fn renews_the_event_every_ten_minutes() {
    let mut world = stuck_job();
    world.run(31..630);
    assert_eq!(world.writes, 1);
    world.round(630);
    assert_eq!((world.writes, &world.events_for("Stuck")[0]["lastTimestamp"]), (2, &json!(at(630))));
}

#[test]
fn a_restart_writes_nothing() {
    let mut world = stuck_job();
    world.apply(&failed_pod("a", 20, 30, 1));
    world.run(31..40);
    let before = world.writes;
    world.restart();
    world.run(40..100);
    assert_eq!((before, world.writes), (2, 2));
}

#[test]
fn a_job_has_recovered_after_ten_healthy_seconds() {
    let mut world = stuck_job();
    world.apply(&job(false));
    world.run(31..41);
    assert_eq!(world.counts(), [vec![1], vec![]]);
    world.round(41);
    assert_eq!(world.counts(), [[1], [1]]);
}

#[test]
fn a_job_that_flaps_quickly_stays_announced() {
    let mut world = stuck_job();
    for second in 31..200 {
        world.apply(&job(second % 10 < 5));
        world.round(second);
    }
    assert_eq!(world.writes, 1);
}

#[test]
fn a_job_that_is_stuck_again_reuses_its_events() {
    let mut world = stuck_job();
    for (start, is_suspended) in [(40, false), (60, true), (80, false), (100, true)] {
        world.apply(&job(is_suspended));
        world.run(start..start + 20);
    }
    assert_eq!(world.counts(), [[3], [2]]);
}

#[test]
fn a_job_that_fails_has_not_recovered() {
    let mut world = stuck_job();
    world.apply(&merged(job(false), json!({"status": {"conditions": [{"type": "Failed", "status": "True"}]}})));
    world.run(31..100);
    assert_eq!(world.counts(), [vec![1], vec![]]);
}

#[test]
fn keeps_no_command_or_env_value() {
    let world = running_job();
    let json = &world.store.job("lab", "Job", "train").unwrap().json;
    assert!(json.contains("busybox") && !json.contains("hush"), "{json}");
}

#[test]
fn records_only_the_pod_that_failed_first() {
    let mut world = running_job();
    for peer in [failed_pod("killed", 0, 5, 137), failed_pod("first", 0, 5, 1), failed_pod("late", 1, 9, 1)] {
        world.apply(&peer);
    }
    world.run(10..20);
    assert_eq!(world.failed_pods(), ["first"]);
}

#[test]
fn records_each_retry_in_order() {
    let mut world = running_job();
    for retry in [failed_pod("c", 30, 35, 1), failed_pod("a", 0, 5, 1), failed_pod("b", 15, 20, 1)] {
        world.apply(&retry);
    }
    world.run(40..50);
    assert_eq!(world.failed_pods(), ["a", "b", "c"]);
}

#[test]
fn records_a_container_that_restarts_in_place() {
    let mut world = running_job();
    for (restarts, started, ended) in [(1, 1, 5), (2, 5, 9)] {
        let last = json!({"terminated": {"exitCode": 1, "startedAt": at(started), "finishedAt": at(ended)}});
        let status = json!({"name": "main", "state": {"running": {}}, "lastState": last, "restartCount": restarts});
        world.apply(&merged(pod("a", 0, "Running", json!({})), json!({"status": {"containerStatuses": [status]}})));
        world.run(ended..ended + 3);
    }
    assert_eq!(world.failed_pods(), ["a", "a"]);
}

#[test]
fn records_no_pod_that_was_only_deleted() {
    let mut world = running_job();
    world.apply(&merged(failed_pod("a", 0, 5, 1), json!({"metadata": {"deletionTimestamp": at(34)}})));
    world.run(5..10);
    assert_eq!(world.writes, 0);
}

#[test]
fn records_no_failure_from_over_an_hour_ago() {
    for (now, expected) in [(3604, 1), (3605, 0)] {
        let mut world = running_job();
        world.apply(&failed_pod("a", 0, 5, 1));
        world.round(now);
        assert_eq!(world.failed_pods().len(), expected);
    }
}

#[test]
fn keeps_the_last_twenty_attempts() {
    let mut world = running_job();
    for number in 1..=22 {
        world.apply(&failed_pod(&format!("try-{number}"), 10 * number, 10 * number + 5, 1));
        world.run(10 * number + 5..10 * number + 7);
    }
    let kept = world.failed_pods();
    assert!(kept.len() == 20 && kept.contains(&"try-22") && kept.contains(&"try-3"), "{kept:?}");
}

#[test]
fn renews_an_attempt_for_four_days() {
    let mut world = running_job();
    world.apply(&failed_pod("a", 0, 5, 1));
    world.run(5..7);
    let writes_after = |second: i64| {
        world.round(second);
        world.writes
    };
    assert_eq!([1204, 1205, 4 * 86400, 5 * 86400].map(writes_after), [1, 2, 3, 3]);
}

#[test]
fn the_chart_has_the_rights_that_the_watcher_needs() {
    let everything = Settings::from_yaml("preflight: {configMaps: true, secrets: true}").unwrap();
    let mut sources: Vec<_> = subscriptions(&everything).iter().map(|subscription| subscription.source).collect();
    sources.sort_by_key(|source| (source.kind.group, source.kind.plural));
    let rules: String = sources.iter().map(|source| rights::switched_rule(source, &["list", "watch"])).collect();
    let head = "{{- /* Generated from src/announce/ by `UPDATE_GENERATED=1 cargo test`. */ -}}\n{{- define \"jobgate.watcherRules\" -}}";
    rights::assert_current("charts/jobgate/templates/_watcher-rules.tpl", |_| {
        format!("{head}\n{rules}{{{{- end -}}}}\n")
    });
}

#[test]
fn an_event_names_no_key_of_a_secret() {
    let dump = include_str!("../../tests/fixtures/verdicts/misspelt-secret-key.json");
    let input = Input { files: Vec::new(), dumps: vec![File::new("dump".to_owned(), Ok(dump.to_owned()))] };
    let (mut store, settings) = (input.facts("ml"), Settings::default());
    for object in serde_json::from_str::<Value>(dump).unwrap()["items"].as_array().unwrap() {
        let reads = crate::why::reads::lists(None, false);
        let read_of_it = reads.iter().filter(|it| object["kind"] == it.source.kind.name && object["kind"] != "Secret");
        read_of_it.for_each(|it| read(object, |object| it.add_to(&mut store, object)));
    }
    let advice = |is_for_events: bool| {
        let mut context = Context::new(&store, &settings, None, at(0));
        if is_for_events {
            context.write_for_events();
        }
        Answer::new(&context, None, None).unwrap().reports[0].causes[0].fix.clone()
    };
    assert!(advice(false).contains("hf-token"));
    assert_eq!(advice(true), "add the key, or correct its name");
}

fn stuck_on(kind: CauseKind, field: Option<&str>) -> Vec<Cause> {
    vec![Cause { field: field.map(str::to_owned), ..cause(kind, State::Stuck) }]
}

/// It is set to run no pods.
fn waiting_job() -> Value {
    merged(job(false), json!({"spec": {"parallelism": 0}}))
}

fn named(name: &str, job: Value) -> Value {
    merged(job, json!({"metadata": {"name": name, "uid": name}}))
}

/// `owner` is an API version, a kind and a name.
fn owned(kind: &str, name: &str, owner: [&str; 3]) -> Value {
    let owner =
        json!({"apiVersion": owner[0], "kind": owner[1], "name": owner[2], "uid": owner[2], "controller": true});
    json!({"kind": kind, "metadata": {"name": name, "uid": name, "ownerReferences": [owner]}})
}

#[test]
fn a_stuck_event_is_a_warning_on_the_job() {
    let mut world = running_job();
    world.announce(5, State::Stuck, stuck_on(CauseKind::Image, None), None);
    let expected = json!({
        "apiVersion": "v1", "kind": "Event",
        "metadata": {"name": "train.u-1.stuck", "annotations": {"jobgate.dev/cause": "image", "jobgate.dev/field": ""}},
        "involvedObject": {"apiVersion": "batch/v1", "kind": "Job", "namespace": "lab", "name": "train", "uid": "u-1"},
        "type": "Warning", "reason": "Stuck", "message": "image: it broke. Fix: repair it", "count": 1,
        "firstTimestamp": "2027-01-01T00:00:05Z", "lastTimestamp": "2027-01-01T00:00:05Z",
        "source": {"component": "jobgate-watcher"}, "reportingComponent": "jobgate-watcher",
    });
    assert_eq!(world.events_for("Stuck"), [&expected]);
}

#[test]
fn a_new_cause_or_field_is_written_after_thirty_seconds() {
    for (kind, field) in [(CauseKind::Quota, None), (CauseKind::Image, Some("spec"))] {
        let mut world = running_job();
        world.announce(0, State::Stuck, stuck_on(CauseKind::Image, None), None);
        assert_eq!(world.announce(29, State::Stuck, stuck_on(kind, field), None), (0, Some(at(30))));
        assert_eq!(world.announce(30, State::Stuck, stuck_on(kind, field), None), (1, None));
        let event = world.events_for("Stuck")[0];
        assert_eq!((&event["count"], &event["firstTimestamp"]), (&json!(1), &json!(at(0))));
    }
}

#[test]
fn a_job_that_succeeds_has_recovered_at_once() {
    let mut world = running_job();
    world.announce(0, State::Stuck, stuck_on(CauseKind::Image, None), None);
    assert_eq!(world.announce(1, State::Running, Vec::new(), Some(1)), (0, Some(at(11))));
    assert_eq!(world.announce(2, State::Succeeded, Vec::new(), Some(1)), (1, None));
    let event = world.events_for("Recovered")[0];
    assert_eq!([&event["type"], &event["message"]], ["Normal", "The job is no longer stuck. Its state is Succeeded."]);
}

#[test]
fn a_plan_comes_back_at_the_earliest_time_that_is_ahead() {
    let mut plan = Plan::default();
    assert_eq!(
        [4, 9, 5, 7, 8].map(|second| plan.has_reached(Some(at(second)), at(5))),
        [true, false, true, false, false]
    );
    assert_eq!(plan.next, Some(at(7)));
}

#[test]
fn secrets_are_watched_only_when_switched_on() {
    let is_watched =
        |config| subscriptions(&Settings::from_yaml(config).unwrap()).iter().any(|it| it.source.kind.name == "Secret");
    assert_eq!(["", "preflight: {secrets: true}"].map(is_watched), [false, true]);
}

#[test]
fn a_job_is_kept_unless_it_is_part_of_another() {
    for (object, is_kept) in [
        (owned("Job", "a", ["example.com/v1", "Workflow", "flow"]), true),
        (owned("Job", "a", ["batch/v1", "CronJob", "nightly"]), true),
        (owned("Job", "a", ["jobset.x-k8s.io/v1alpha2", "JobSet", "train"]), false),
        (json!({"kind": "Pod", "metadata": {"name": "a"}}), false),
    ] {
        let mut world = World::default();
        world.apply(&object);
        assert_eq!(world.store.jobs().count(), usize::from(is_kept), "{object}");
    }
}

#[test]
fn every_part_of_a_job_leads_up_to_it() {
    let mut world = World::default();
    world.apply(&json!({"kind": "TrainJob", "metadata": {"name": "tune", "uid": "tune"}}));
    let event = |kind: &str, name: &str| json!({"kind": "Event", "type": "Warning", "metadata": {"name": "e"}, "involvedObject": {"kind": kind, "name": name}});
    let train_job = ["trainer.kubeflow.org/v1alpha1", "TrainJob", "tune"];
    let orphan = merged(
        owned("Pod", "orphan", ["batch/v1", "Job", "gone"]),
        json!({"metadata": {"labels": {"jobset.sigs.k8s.io/jobset-name": "set"}}}),
    );
    for (object, expected) in [
        (json!({"kind": "TrainJob", "metadata": {"name": "tune", "uid": "tune"}}), Some("tune")),
        (owned("JobSet", "set", train_job), Some("tune")),
        (owned("Job", "part", ["jobset.x-k8s.io/v1alpha2", "JobSet", "set"]), Some("tune")),
        (owned("Pod", "worker", ["batch/v1", "Job", "part"]), Some("tune")),
        (owned("Workload", "entry", train_job), Some("tune")),
        (orphan, Some("tune")),
        (event("Pod", "worker"), Some("tune")),
        (event("Workload", "entry"), Some("tune")),
        (event("Service", "worker"), None),
        (owned("Job", "loop", ["batch/v1", "Job", "loop"]), None),
        (job(false), Some("train")),
    ] {
        world.changes.clear();
        world.apply(&object);
        assert!(!world.changes.is_empty(), "{object}");
        for change in &world.changes {
            let Change::Object { object: stored, .. } = change else { continue };
            assert_eq!(root_job::find(&world.store, "lab", stored).map(|job| job.name.as_str()), expected, "{object}");
        }
    }
}

#[test]
fn a_running_job_is_looked_at_again_for_its_own_pods_or_any_node() {
    let is_looked_at = |change: fn(&mut World)| {
        let mut world = running_job();
        world.round(0);
        change(&mut world);
        world.diagnosed_in(1..9) == [1]
    };
    assert!(is_looked_at(|world| world.apply(&pod("worker", 0, "Running", json!({"running": {}})))));
    assert!(is_looked_at(|world| world.apply(&json!({"kind": "Node", "metadata": {"name": "node1"}}))));
    assert!(is_looked_at(|world| world.changes.push(Change::Listed)));
    assert!(!is_looked_at(|world| world.apply(&json!({"kind": "Pod", "metadata": {"name": "other"}}))));
}

#[test]
fn a_waiting_job_is_looked_at_every_minute_or_four_seconds_after_any_change() {
    let mut world = World::default();
    world.apply(&waiting_job());
    assert_eq!(world.diagnosed_in(0..61), [0, 60]);
    world.apply(&json!({"kind": "Pod", "metadata": {"name": "other"}}));
    assert_eq!(world.diagnosed_in(61..125), [64, 124]);
}

#[test]
fn a_running_job_that_has_crashed_is_looked_at_again() {
    let mut world = running_job();
    let last = json!({"terminated": {"exitCode": 1, "startedAt": at(0), "finishedAt": at(1)}});
    let status =
        json!({"name": "main", "state": {"running": {"startedAt": at(2)}}, "lastState": last, "restartCount": 1});
    world.apply(&merged(pod("worker", 0, "Running", json!({})), json!({"status": {"containerStatuses": [status]}})));
    world.run(2..5);
    assert!(!world.diagnosed_in(5..70).is_empty());
    assert!(world.tracker.unhealthy_jobs().is_empty());
}

#[test]
fn a_stuck_job_that_goes_back_to_waiting_has_recovered() {
    let mut world = stuck_job();
    world.store.remove(FactId::for_type::<JobPod>().into(), "lab", "worker");
    world.apply(&waiting_job());
    world.run(31..42);
    assert_eq!(world.events_for("Recovered")[0]["message"], "The job is no longer stuck. Its state is Waiting.");
}

#[test]
fn a_job_that_has_ended_is_left_alone() {
    for condition in ["Complete", "Failed"] {
        let mut world = World::default();
        world.apply(&merged(job(false), json!({"status": {"conditions": [{"type": condition, "status": "True"}]}})));
        assert_eq!(world.diagnosed_in(0..70), [0]);
    }
}

#[test]
fn only_a_job_that_was_not_stuck_raises_an_alarm() {
    let mut world = World::default();
    let alarms = [waiting_job(), job(true), job(true), waiting_job()].map(|job| {
        world.apply(&job);
        let verdict = world.verdicts(40).remove(0);
        let is_an_alarm = world.tracker.is_an_alarm(&verdict);
        world.tracker.accept(verdict, SignedDuration::ZERO);
        is_an_alarm
    });
    assert_eq!(alarms, [false, true, false, false]);
}

#[test]
fn a_rejected_verdict_is_made_again() {
    let mut world = running_job();
    world.round(0);
    world.tracker.touch_all();
    let verdict = world.verdicts(1).remove(0);
    assert!(world.verdicts(1).is_empty());
    world.tracker.reject(verdict);
    assert_eq!(world.verdicts(1).len(), 1);
}

#[test]
fn a_write_that_is_lost_is_tried_again() {
    let mut world = World::default();
    world.apply(&job(true));
    let verdict = world.verdicts(40).remove(0);
    assert_eq!(world.tracker.accept(verdict, SignedDuration::from_secs(7)).len(), 1);
    assert_eq!(world.diagnosed_in(41..48), [47]);
}

#[test]
fn unhealthy_jobs_are_listed_with_the_most_wasteful_first() {
    let mut world = World::default();
    for job in [named("a", waiting_job()), named("c", job(true)), named("b", job(true)), job(true)] {
        world.apply(&job);
    }
    let limits = json!({"nvidia.com/gpu": "2", "example.com/fpga": "0"});
    let containers = json!([{"name": "main", "resources": {"requests": limits, "limits": limits}}]);
    world.apply(&merged(
        pod("worker", 0, "Running", json!({"running": {}})),
        json!({"spec": {"containers": containers}}),
    ));
    world.round(0);
    world.round(30);
    let jobs = world.tracker.unhealthy_jobs();
    let listed = jobs.iter().map(|job| {
        format!(
            "{:?} {} {}/{} {} {:?}",
            job.state,
            job.namespace,
            job.kind,
            job.name,
            job.cause.name(),
            job.accelerators
        )
    });
    assert_eq!(
        listed.collect::<Vec<_>>(),
        [
            "Stuck lab Job/train held [(\"nvidia.com/gpu\", 2)]",
            "Stuck lab Job/b held []",
            "Stuck lab Job/c held []",
            "Waiting lab Job/a held []"
        ]
    );
}

#[test]
fn a_job_that_is_gone_is_forgotten() {
    let mut world = stuck_job();
    assert_eq!(world.tracker.unhealthy_jobs().len(), 1);
    world.store = Store::default();
    world.round(31);
    assert_eq!(world.tracker.unhealthy_jobs().len(), 0);
}

#[test]
fn only_a_failed_pod_or_a_fresh_list_may_show_an_attempt() {
    let is_of_use = |object: Value| {
        let mut world = World::default();
        world.apply(&object);
        world.changes.iter().any(PendingAttempts::is_of_use)
    };
    let objects = [failed_pod("a", 0, 5, 1), pod("a", 0, "Running", json!({"running": {}})), job(false)];
    assert_eq!(objects.map(is_of_use), [true, false, false]);
    assert!(PendingAttempts::is_of_use(&Change::Listed));
}

#[test]
fn a_fresh_list_shows_failures_that_no_change_did() {
    let mut world = running_job();
    world.apply(&failed_pod("a", 0, 5, 1));
    world.changes.clear();
    world.round(6);
    assert_eq!(world.failed_pods(), [""; 0]);
    world.restart();
    world.round(7);
    assert_eq!(world.failed_pods(), ["a"]);
}

#[test]
fn an_attempt_quotes_the_error_in_its_log_or_else_the_last_line() {
    for (log, ending) in
        [("KeyError: 1\nbye\n", "(Error). Log: KeyError: 1"), ("one\ntwo\n\n", "(Error). Log: two"), ("", "(Error)")]
    {
        let mut world = running_job();
        let failed = json!({"name": "main", "state": {"terminated": {"exitCode": 1, "finishedAt": at(5)}}});
        let statuses = json!([{"name": "helper", "state": {"terminated": {"exitCode": 0}}}, failed]);
        world.apply(&merged(failed_pod("a", 0, 5, 1), json!({"status": {"containerStatuses": statuses}})));
        world.pending.note(&std::mem::take(&mut world.changes), &world.store, at(5));
        let wanted = world.pending.wanted_logs().remove(0);
        assert_eq!(wanted.source.command(wanted.namespace), "kubectl logs -n lab a -c main");
        wanted.keep_one_line(log);
        assert!(world.pending.wanted_logs().is_empty());
        world.round(5);
        let message = world.events_for("AttemptFailed")[0]["message"].as_str().unwrap();
        assert_eq!(
            message,
            format!("Attempt 1 failed: the container \"main\" of the pod a on node1 exited with 1 {ending}")
        );
    }
}

#[test]
fn a_failure_is_not_recorded_on_a_new_job_of_the_same_name() {
    let mut world = running_job();
    world.apply(&failed_pod("a", 0, 5, 1));
    world.pending.note(&std::mem::take(&mut world.changes), &world.store, at(5));
    world.apply(&merged(job(false), json!({"metadata": {"uid": "u-2"}})));
    world.round(6);
    assert_eq!(world.failed_pods(), [""; 0]);
}

#[test]
fn the_twenty_first_attempt_takes_the_event_of_the_first() {
    let mut world = running_job();
    (1..=21).for_each(|number| world.apply(&failed_pod(&format!("try-{number}"), 10 * number, 10 * number + 5, 1)));
    world.run(300..322);
    world.restart();
    world.run(322..324);
    let pod_in =
        |slot: u32| &world.events[&format!("train.u-1.attempt-{slot}")]["metadata"]["annotations"]["jobgate.dev/pod"];
    assert_eq!([1, 2, 20].map(pod_in), ["try-21", "try-2", "try-20"]);
}

#[test]
fn an_attempt_is_renewed_up_to_the_end_of_the_fourth_day_unless_the_job_succeeds() {
    let complete = json!({"status": {"conditions": [{"type": "Complete", "status": "True"}]}});
    for (age, change, renewals) in [(4 * 86400, json!({}), 1), (4 * 86400 + 1, json!({}), 0), (1200, complete, 0)] {
        let mut world = running_job();
        world.apply(&failed_pod("a", 0, 5, 1));
        world.run(5..7);
        world.apply(&merged(job(false), change));
        world.round(5 + age);
        let renewed = &world.events_for("AttemptFailed")[0]["metadata"]["annotations"]["jobgate.dev/renewed-at"];
        assert_eq!(renewed, &json!(at(5 + renewals * age)));
    }
}
