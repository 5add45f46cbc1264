//! Files that leave something out are not taken for the whole cluster.

use serde_json::{Value, json};

use super::dumps::{dump, report, verdict, why, without};
use crate::rig::answer::assert_says;
use crate::rig::process::jobgate;
use crate::rig::{Ran, run, stuck, text};

fn snapshot_that_read(kinds: &[&str]) -> Value {
    json!({"apiVersion": "jobgate.dev/v1", "kind": "Snapshot", "metadata": {"name": "facts"}, "read": kinds})
}

fn strict_check(facts: &str) -> Ran {
    run(jobgate().args(["check", "--strict", "--facts", "-", "examples/stuck/too-many-pods.yaml"]), facts)
}

fn running_job() -> Vec<Value> {
    let case = stuck::cases().into_iter().find(|case| case["expect"] == "runs").unwrap();
    dump(text(&case["id"]))
}

#[test]
fn a_snapshot_that_read_nothing_fails_a_strict_check() {
    let ran = strict_check(&snapshot_that_read(&[]).to_string());
    assert_eq!(ran.code, 2, "{ran:?}");
    assert_says(&ran.stdout, &["could not be read", "nodes"]);
}

#[test]
fn an_empty_file_of_facts_fails_a_strict_check() {
    assert_eq!(strict_check("").code, 2);
}

#[test]
fn a_dump_of_some_kinds_is_checked_without_complaint() {
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}});
    assert_eq!(strict_check(&namespace.to_string()).code, 0);
}

#[test]
fn a_running_job_is_not_stuck_in_a_snapshot_without_pods() {
    let mut objects = without(&running_job(), &["Pod"]);
    objects.push(snapshot_that_read(&["nodes"]));
    assert_eq!(verdict(&report(&objects)).1, "");
    assert_says(&why("jobset/train", &objects).ok(), &["could not be read", "pods"]);
}

#[test]
fn a_running_job_is_not_stuck_in_a_dump_without_its_children() {
    for left_out in [&["Pod"][..], &["Pod", "Job"]] {
        let objects = without(&running_job(), left_out);
        assert_eq!(verdict(&report(&objects)).1, "", "{left_out:?}");
        assert_says(&why("jobset/train", &objects).ok(), &["could not be read"]);
    }
}
