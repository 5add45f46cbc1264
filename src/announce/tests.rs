//! The watcher's decisions over time, against a store into which its own writes are fed back.

use serde_json::{Value, json};

use super::{EventWrite, PendingAttempts, Tracker, subscriptions};
use crate::api::{SignedDuration, Timestamp};
use crate::check::file::File;
use crate::check::input::Input;
use crate::ephemeral::targets::tests::{merged, read};
use crate::facts::{Change, Facts, LookUpMode, Store, rights};
use crate::policy::Settings;
use crate::why::{Answer, Context};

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
