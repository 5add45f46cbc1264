//! Who is told of a finding that is in doubt.

use jobgate::{Settings, Stage};
use serde_json::{Value, json};

use crate::rig::objects::{jobset, replicated_job};
use crate::rig::process::jobgate;
use crate::rig::{run, with};

/// `kueue/depends-on` cannot know whether Kueue has a timeout.
fn doubtful_job() -> Value {
    let later = with(&replicated_job("w", json!({})), json!({"dependsOn": [{"name": "fetch", "status": "Complete"}]}));
    let job = jobset("demo", json!([replicated_job("fetch", json!({})), later]));
    with(&job, json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "team"}}}))
}

fn strict_summary(job: &Value) -> Value {
    let report = run(jobgate().args(["check", "-", "--strict", "-o", "json"]), job.to_string()).ok();
    serde_json::from_str::<Value>(&report).unwrap()["summary"].take()
}

#[test]
fn a_note_passes_a_strict_check() {
    let summary = strict_summary(&doubtful_job());
    assert_eq!([&summary["warnings"], &summary["notes"]], [0, 1]);
}

#[test]
fn a_note_can_be_ignored() {
    let ignoring =
        with(&doubtful_job(), json!({"metadata": {"annotations": {"jobgate.dev/ignore": "kueue/depends-on"}}}));
    assert_eq!(strict_summary(&ignoring)["notes"], 0);
}

#[test]
fn an_enforced_note_reaches_only_the_audit_log() {
    let kind = json!({"group": "jobset.x-k8s.io", "version": "v1alpha2", "kind": "JobSet"});
    let request = json!({"uid": "1", "operation": "CREATE", "kind": kind, "object": doubtful_job()});
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    let settings = Settings::from_yaml("rules: {kueue/depends-on: enforce}").unwrap();
    let answer = jobgate::review(Stage::Validate, review.to_string().as_bytes(), &settings, None).unwrap();
    let response = serde_json::from_slice::<Value>(&answer).unwrap()["response"].take();
    assert_eq!([&response["allowed"], &response["warnings"]], [&json!(true), &Value::Null]);
    assert!(response["auditAnnotations"].to_string().contains("kueue/depends-on"), "{response}");
}
