//! All that `check` and `why` print for each stuck fixture, as text and as JSON.

use serde_json::{Value, json};

use super::dumps::{dump, why};
use crate::rig::process::jobgate;
use crate::rig::{Ran, assert_current, path, run, stuck, text};

fn transcript(command: &str, ran: &Ran) -> String {
    format!("$ jobgate {command}\n{}{}(exit {})\n\n", ran.stdout, ran.stderr, ran.code)
}

fn check(case: &Value, format: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let facts = json!({"apiVersion": "v1", "kind": "List", "items": stuck::given(case)});
    std::fs::write(folder.path().join("facts.json"), facts.to_string()).unwrap();
    std::fs::write(folder.path().join("job.yaml"), serde_saphyr::to_string(&case["object"]).unwrap()).unwrap();
    let args = ["check", "--kube-version", "1.34", "job.yaml", "-o", format, "--facts", "facts.json", "--facts"];
    run(jobgate().current_dir(folder.path()).args(args).arg(path("tests/fixtures/stuck/fleet.json")), "")
}

/// A failure shows the first line that differs. `UPDATE_GENERATED=1` accepts the new output.
fn pin(command: &str, run: impl Fn(&Value, &str) -> Ran) {
    let mut pinned = String::new();
    for case in stuck::cases() {
        for format in ["text", "json"] {
            pinned += &transcript(&format!("{command} -o {format}  # {}", text(&case["id"])), &run(&case, format));
        }
    }
    assert_current(&format!("tests/fixtures/stuck/{command}.pinned.txt"), &pinned);
}

#[test]
fn check_prints_what_is_pinned() {
    pin("check", check);
}

#[test]
fn why_prints_what_is_pinned() {
    pin("why", |case, format| why(&format!("jobset/train -o {format}"), &dump(text(&case["id"]))));
}
