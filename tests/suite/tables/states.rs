//! Dumps that differ in one thing, each with the state and the first cause that `why` must give.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Results, list_of};
use crate::rig::process::jobgate;
use crate::rig::{items, read, run, text};

super::tables!("states": crashes, creation, operators, queues, scheduling, startup);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Claim {
    claim: String,
    /// Lists of objects, by their paths in `tests/fixtures/` without `.json`.
    #[serde(default)]
    dumps: Vec<String>,
    #[serde(default)]
    given: Vec<Value>,
    /// Made in every try, before its own.
    #[serde(default)]
    change: Vec<Change>,
    ask: String,
    tries: Vec<Try>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Try {
    /// Such as `Stuck nodes`, or only the state if there is no cause.
    is: String,
    #[serde(default)]
    change: Vec<Change>,
    #[serde(default)]
    add: Vec<Value>,
    now: Option<String>,
}

/// `Kind` or `Kind/start-of-a-name`, and a merge patch for each such object. A null patch removes them.
#[derive(Deserialize)]
struct Change(String, Value);

impl Change {
    fn apply(&self, objects: &mut Vec<Value>, claim: &str) {
        let (kind, start) = self.0.split_once('/').unwrap_or((&self.0, ""));
        let is_chosen = |object: &Value| object["kind"] == kind && text(&object["metadata"]["name"]).starts_with(start);
        assert!(objects.iter().any(is_chosen), "{claim}: there is no {}", self.0);
        objects.iter_mut().filter(|object| is_chosen(object)).for_each(|object| json_patch::merge(object, &self.1));
        objects.retain(|object| !object.is_null());
    }
}

impl Claim {
    fn try_out(&self, results: &mut Results) {
        let mut common = self.given.clone();
        for dump in &self.dumps {
            let list: Value = serde_json::from_str(&read(&format!("tests/fixtures/{dump}.json"))).unwrap();
            common.extend_from_slice(items(&list["items"]));
        }
        self.change.iter().for_each(|change| change.apply(&mut common, &self.claim));
        for (number, one) in (1..).zip(&self.tries) {
            let mut objects = [&common[..], &one.add].concat();
            one.change.iter().for_each(|change| change.apply(&mut objects, &self.claim));
            // A dump's "now" is its newest time.
            let clock = |now| json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "clock", "creationTimestamp": now}});
            objects.extend(one.now.as_ref().map(clock));

            let ran = run(jobgate().args(["why", &self.ask, "-f", "-", "-o", "json"]), list_of(&objects));
            let answer: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}: {ran:?}", self.claim));
            let report = &answer["reports"][0];
            let verdict = format!("{} {}", text(&report["state"]), text(&report["causes"][0]["cause"]));
            let words = words(report, &answer["unread"]);
            if verdict.trim_end() != one.is {
                write!(results.wrong, "{}: try {number} is not {}, but\n{words}\n", self.claim, one.is).unwrap();
            }
            results.words += &words;
        }
    }
}

fn words(report: &Value, unread: &Value) -> String {
    let (pods, state) = (&report["pods"], text(&report["state"]));
    let mut words =
        format!("{state}, {} of {} pods, {} restarts\n", pods["running"], pods["wanted"], report["restarts"]);
    for cause in items(&report["causes"]) {
        let [kind, message, field, fix] = ["cause", "message", "field", "fix"].map(|key| text(&cause[key]));
        let seen: Vec<&str> = items(&cause["evidence"]).iter().map(|evidence| text(&evidence["message"])).collect();
        writeln!(words, "  {kind}: {message} | {field} | {fix} | {}", seen.join(" | ")).unwrap();
    }
    let held = [&report["holds"]["accelerators"], &report["holds"]["kueueQuota"], &report["claimsDeletedWithIt"]];
    let names = ["accelerators", "quota", "claims", "attempts", "unread"];
    for (name, value) in names.into_iter().zip(held.into_iter().chain([&report["attempts"], unread])) {
        if ![Value::Null, json!([]), json!({})].contains(value) {
            writeln!(words, "  {name}: {value}").unwrap();
        }
    }
    words
}
