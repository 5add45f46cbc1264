//! The operators' kinds, in the webhook and in `check --live`. Their CRDs were installed after the server started.

use serde_json::{Value, json};

use crate::preflight::cluster::references::{command, findings};
use crate::rig::answer::{Answer, assert_says};
use crate::rig::cluster::Api;
use crate::rig::operators::{controlled_by, pytorch_job, ray_cluster, ray_job, train_job, training_runtime};
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{eventually, items, text, until};

const MISSING: &str = "jobset/missing-reference";
const ACCOUNT: &str = "spec.pytorchReplicaSpecs.Master.template.spec.serviceAccountName";

fn lost_account() -> Value {
    json!({"serviceAccountName": "gone"})
}

/// The answer to a dry run, once the server's watches have what it needs to warn.
fn warned_about(api: Api<'_>, object: &Value) -> Answer {
    eventually("a warning", || Some(api.dry_run().create(object)).filter(|answer| !answer.warnings.is_empty()))
}

fn await_event(api: Api<'_>, namespace: &str, stored: &Value) {
    until("the Event", || {
        let events = api.fetch(&format!("/apis/events.k8s.io/v1/namespaces/{namespace}/events")).allowed();
        items(&events["items"]).iter().any(|event| event["regarding"]["uid"] == stored["metadata"]["uid"])
    });
}

#[test]
fn admits_a_pytorch_job_with_its_warning() {
    let api = api_in("operator-pytorch");
    let answer = warned_about(api, &pytorch_job("a", lost_account()));
    answer.warned(MISSING, ACCOUNT);
    answer.allowed();
    api.create(&pytorch_job("a", json!({}))).silent();
}

#[test]
fn admits_a_train_job_with_the_warning_of_its_runtime() {
    let api = api_in("operator-train");
    api.create(&training_runtime("operator-doubtful", lost_account())).allowed();
    api.create(&training_runtime("operator-fine", json!({}))).silent();
    let answer = warned_about(api, &train_job("a", "operator-doubtful"));
    assert_says(answer.warned(MISSING, "spec.runtimeRef"), &["\"gone\""]);
    answer.allowed();
    api.create(&train_job("a", "operator-fine")).silent();
}

#[test]
fn a_ray_jobs_cluster_is_not_judged_again() {
    let api = api_in("operator-owned");
    let (owner, cluster) = (api.create(&ray_job("a", json!({}))).allowed(), ray_cluster("a-1", lost_account()));
    warned_about(api, &cluster).warned(MISSING, "spec.headGroupSpec.template.spec.serviceAccountName");
    api.create(&controlled_by(&cluster, &owner)).silent();
}

#[test]
fn a_jobs_warning_becomes_an_event() {
    let (api, job) = (api_in("operator-events"), pytorch_job("a", lost_account()));
    warned_about(api, &job);
    await_event(api, "operator-events", &api.create(&job).allowed());
}

#[test]
fn a_cluster_wide_runtimes_warning_becomes_an_event() {
    let api = SHARED.cluster.api();
    let answer = api.create(&training_runtime("operator-invalid", json!({"dnsPolicy": "None"})));
    assert_says(&answer.warnings.concat(), &["dnsConfig"]);
    await_event(api, "default", &answer.allowed());
}

#[test]
fn reviews_are_counted_under_their_own_subject() {
    api_in("operator-metrics").create(&pytorch_job("a", json!({}))).allowed();
    let series = r#"jobgate_requests_total{webhook="validate",subject="operator-job",verdict="allowed"}"#;
    assert!(SHARED.server.metric(series) > 0);
}

#[test]
fn check_live_covers_each_stored_job_once() {
    let api = api_in("operator-live");
    api.create_all(&[pytorch_job("fine", json!({})), pytorch_job("doubtful", lost_account())]);
    let owner = api.create(&ray_job("tune", json!({}))).allowed();
    api.create(&controlled_by(&ray_cluster("tune-1", lost_account()), &owner)).allowed();

    let ran = command(&SHARED.cluster, "check --live -n operator-live -o json", &[]);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((&report["summary"]["checked"], &report["unread"]), (&json!(3), &json!({})), "{report:#}");
    assert_eq!(findings(&ran).len(), 1, "{report:#}");
    assert_eq!(text(&report["diagnostics"][0]["field"]), ACCOUNT);
}
