//! The recorded dumps, ways to change them, and `why -f` on the result.

use serde_json::{Value, json};

use crate::rig::process::jobgate;
use crate::rig::{Ran, items, path, read, run, text, with};

pub fn dump(id: &str) -> Vec<Value> {
    items(&serde_json::from_str::<Value>(&read(&format!("tests/fixtures/stuck/dumps/{id}.json"))).unwrap()["items"])
        .to_vec()
}

pub fn why(args: &str, objects: &[Value]) -> Ran {
    let mut command = jobgate();
    command
        .arg("why")
        .args(args.split_whitespace())
        .args(["-f", "-", "-f"])
        .arg(path("tests/fixtures/stuck/fleet.json"));
    run(&mut command, json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string())
}

pub fn report(objects: &[Value]) -> Value {
    let ran = why("jobset/train -o json", objects);
    let report = serde_json::from_str::<Value>(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"))["reports"][0].take();
    assert_eq!(ran.code, i32::from(report["state"] == "Stuck" || report["state"] == "Failed"), "{ran:?}");
    report
}

pub fn verdict(report: &Value) -> (&str, &str) {
    (text(&report["state"]), text(&report["causes"][0]["cause"]))
}

pub fn without(objects: &[Value], kinds: &[&str]) -> Vec<Value> {
    objects.iter().filter(|object| !kinds.contains(&text(&object["kind"]))).cloned().collect()
}

/// As they were when the Jobs had been created, and their pods had not.
pub fn before_any_pod(objects: &[Value]) -> Vec<Value> {
    changed(&without(objects, &["Pod"]), "Job", json!({"status": {"active": 0, "ready": 0}}))
}

pub fn first(objects: &[Value], kind: &str) -> Value {
    objects.iter().find(|object| object["kind"] == kind).unwrap().clone()
}

pub fn changed(objects: &[Value], kind: &str, patch: Value) -> Vec<Value> {
    objects
        .iter()
        .map(|object| if object["kind"] == kind { with(object, patch.clone()) } else { object.clone() })
        .collect()
}

/// One of `tests/fixtures/verdicts`, which has its own nodes.
#[derive(Clone)]
pub struct Recording {
    job: &'static str,
    pub objects: Vec<Value>,
}

impl Recording {
    pub fn new(id: &str, job: &'static str) -> Self {
        let list: Value = serde_json::from_str(&read(&format!("tests/fixtures/verdicts/{id}.json"))).unwrap();
        Self { job, objects: items(&list["items"]).to_vec() }
    }

    pub fn change(self, kind: &str, patch: Value) -> Self {
        self.change_named(kind, "", patch)
    }

    /// Changes the objects whose name starts so, of which there must be one.
    pub fn change_named(mut self, kind: &str, start: &str, patch: Value) -> Self {
        let mut chosen = self.objects.iter_mut().filter(|object| is_named(object, kind, start)).peekable();
        assert!(chosen.peek().is_some(), "there is no {kind} {start}");
        chosen.for_each(|object| *object = with(object, patch.clone()));
        self
    }

    pub fn remove(mut self, kind: &str, start: &str) -> Self {
        let before = self.objects.len();
        self.objects.retain(|object| !is_named(object, kind, start));
        assert!(self.objects.len() < before, "there is no {kind} {start}");
        self
    }

    pub fn much_later(mut self) -> Self {
        self.objects.push(clock("2027-02-01T00:00:00Z"));
        self
    }

    pub fn report(&self) -> Value {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": self.objects});
        let ran = run(jobgate().args(["why", self.job, "-f", "-", "-o", "json"]), list.to_string());
        serde_json::from_str::<Value>(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"))["reports"][0].take()
    }

    /// The state, the first cause, and words of that cause.
    #[track_caller]
    pub fn assert(&self, state: &str, cause: &str, words: &[&str]) {
        let report = self.report();
        assert_eq!(verdict(&report), (state, cause), "{report:#}");
        crate::rig::answer::assert_says(&report["causes"][0].to_string(), words);
    }
}

fn is_named(object: &Value, kind: &str, start: &str) -> bool {
    object["kind"] == kind && text(&object["metadata"]["name"]).starts_with(start)
}

/// Moves a dump's "now" on.
pub fn clock(time: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "clock", "creationTimestamp": time}})
}
