//! Reading snapshots: one that an earlier release wrote, and changed copies of it.

use serde_json::Value;

use crate::rig::answer::assert_says;
use crate::rig::objects::jobset_of;
use crate::rig::process::jobgate;
use crate::rig::{Ran, read, run, yaml};

const MESSAGE: &str = "the last words";

fn released() -> String {
    read("tests/fixtures/snapshots/90b1ce8.json")
}

fn why(snapshot: &str) -> Ran {
    run(jobgate().args(["why", "job/train", "-f", "-"]), snapshot)
}

/// The field of each finding on a job that names the snapshot's Secret, and a key that it lacks.
fn check(snapshot: &str) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, snapshot).unwrap();
    let container = "{name: a, image: a, env: [{name: A, valueFrom: {secretKeyRef: {name: hub, key: gone}}}]}";
    let job = jobset_of(yaml(&format!("containers: [{container}]")));
    let ran = run(jobgate().args(["check", "-", "-o", "json", "--facts"]).arg(file.path()), job.to_string());
    let report: Value = serde_json::from_str(&ran.ok()).unwrap();
    let fields = report["diagnostics"].as_array().unwrap().iter().map(|found| found["field"].as_str().unwrap());
    fields.map(|field| field.rsplit("env[0].").next().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_both_read(snapshot: &str) {
    let ran = why(snapshot);
    assert_says(&(ran.stdout + &ran.stderr), &["Job lab/train is stuck", "exited with 3"]);
    assert_eq!(check(snapshot), ["valueFrom.secretKeyRef.key"]);
}

#[test]
fn a_snapshot_of_the_last_release_opens() {
    assert_both_read(&released());
}

#[test]
fn any_character_that_json_allows_is_read() {
    assert!(released().contains(MESSAGE));
    assert_both_read(&released().replace(MESSAGE, "\u{7f}\u{80}\u{85}\u{9f}\u{fffe}\u{ffff} \\ud83d\\ude00 \\ud83d"));
}

#[test]
fn a_snapshot_may_be_larger_than_a_manifest() {
    let item = format!("{{\"kind\": \"Other\", \"text\": \"{}\"}},\n", "x".repeat(1 << 20));
    assert_both_read(&released().replacen("[\n", &format!("[\n{}", item.repeat(65)), 1));
}

#[test]
fn foreign_text_gives_a_ci_runner_no_command() {
    let snapshot = released().replace(MESSAGE, "##vso[task.complete]").replace("node1", "\\n::error::x");
    let shown = why(&snapshot).stdout;
    assert_says(&shown, &["task.complete", "error::x"]);
    assert!(!shown.contains("##vso[") && !shown.lines().any(|line| line.trim().starts_with("::")), "{shown}");
}
