//! All that `check` and `why` print for each fixture. A failure shows the first line that differs, and
//! `UPDATE_GENERATED=1` accepts the new output.

use serde_json::{Value, json};

use super::dumps::{clock, why};
use crate::rig::process::jobgate;
use crate::rig::{Ran, assert_current, items, path, read, run, stuck, text};

fn transcript(command: &str, ran: &Ran) -> String {
    format!("$ jobgate {command}\n{}{}(exit {})\n\n", ran.stdout, ran.stderr, ran.code)
}

fn objects_in(file: &str) -> Vec<Value> {
    items(&serde_json::from_str::<Value>(&read(file)).unwrap()["items"]).to_vec()
}

fn check(_folder: &str, case: &Value, format: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let facts = json!({"apiVersion": "v1", "kind": "List", "items": stuck::given(case)});
    std::fs::write(folder.path().join("facts.json"), facts.to_string()).unwrap();
    std::fs::write(folder.path().join("job.yaml"), serde_saphyr::to_string(&case["object"]).unwrap()).unwrap();
    let args = ["check", "--kube-version", "1.34", "job.yaml", "-o", format, "--facts", "facts.json", "--facts"];
    run(jobgate().current_dir(folder.path()).args(args).arg(path("tests/fixtures/stuck/fleet.json")), "")
}

fn explain(folder: &str, case: &Value, format: &str) -> Ran {
    let job = format!("{}/{}", text(&case["object"]["kind"]), text(&case["object"]["metadata"]["name"]));
    why(&format!("{job} -o {format}"), &objects_in(&format!("{folder}/dumps/{}.json", text(&case["id"]))))
}

fn pin(folder: &str, command: &str, formats: &[&str], run: fn(&str, &Value, &str) -> Ran) {
    let mut pinned = String::new();
    for line in read(&format!("{folder}/cases.jsonl")).lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        for format in formats {
            pinned +=
                &transcript(&format!("{command} -o {format}  # {}", text(&case["id"])), &run(folder, &case, format));
        }
    }
    assert_current(&format!("{folder}/{command}.pinned.txt"), &pinned);
}

#[test]
fn check_prints_what_is_pinned_for_jobsets() {
    pin("tests/fixtures/stuck", "check", &["text", "json"], check);
}

#[test]
fn why_prints_what_is_pinned_for_jobsets() {
    pin("tests/fixtures/stuck", "why", &["text", "json"], explain);
}

#[test]
fn check_prints_what_is_pinned_for_other_kinds() {
    pin("tests/fixtures/stuck/kinds", "check", &["text"], check);
}

#[test]
fn why_prints_what_is_pinned_for_other_kinds() {
    pin("tests/fixtures/stuck/kinds", "why", &["text"], explain);
}

#[test]
fn check_prints_what_is_pinned_for_devices() {
    pin("tests/fixtures/stuck/devices", "check", &["text"], check);
}

#[test]
fn why_prints_what_is_pinned_for_devices() {
    pin("tests/fixtures/stuck/devices", "why", &["text"], explain);
}

#[test]
fn why_prints_what_is_pinned_for_hard_verdicts() {
    let files = std::fs::read_dir(path("tests/fixtures/verdicts")).unwrap().flatten();
    let mut names: Vec<String> = files.map(|file| file.file_name().into_string().unwrap()).collect();
    names.sort();
    let mut pinned = String::new();
    for name in names.iter().filter(|name| name.ends_with(".json")) {
        let mut objects = objects_in(&format!("tests/fixtures/verdicts/{name}"));
        let jobs = objects.iter().filter(|object| ["JobSet", "Job", "EphemeralJob"].contains(&text(&object["kind"])));
        let own = jobs.filter(|job| job["metadata"]["ownerReferences"].is_null()).take(2);
        let jobs: Vec<String> =
            own.map(|job| format!("{}/{}", text(&job["kind"]), text(&job["metadata"]["name"]))).collect();
        for when in ["as recorded", "weeks later"] {
            let list = json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string();
            for job in &jobs {
                let ran = run(jobgate().args(["why", job, "-f", "-"]), &list);
                pinned += &transcript(&format!("why {job}  # {name}, {when}"), &ran);
            }
            objects.push(clock("2027-02-01T00:00:00Z"));
        }
    }
    assert_current("tests/fixtures/verdicts/why.pinned.txt", &pinned);
}
