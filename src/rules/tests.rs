//! What only a connected server or the reconciler asks of the rules.

use serde_json::{Value, json};

use super::debug;
use super::ephemeral_job::stored;
use crate::admission::{self, Stage};
use crate::api::review::{Request, Subject};
use crate::api::{Timestamp, marker};
use crate::ephemeral::targets::tests::read;
use crate::facts::{Facts, LookUpMode, Question, Replies, Reply, Store, Trust};
use crate::policy::Settings;

fn job(metadata: Value) -> Value {
    let template = json!({"ephemeralContainers": [{"name": "trace", "image": "busybox:1"}]});
    json!({"metadata": metadata, "spec": {"selector": {"matchLabels": {"app": "shop"}}, "template": template}})
}

#[test]
fn a_stored_job_with_a_typo_runs_unless_typos_are_denied() {
    let mut job = job(json!({"name": "trace", "namespace": "shop"}));
    let fault = |job: &Value, config| read(job, |job| stored::fault(Ok(job), &Settings::from_yaml(config).unwrap()));
    assert_eq!(fault(&job, ""), None);
    job["spec"]["template"]["ephemeralContainers"][0]["comand"] = json!(["sh"]);
    let (reason, message) = fault(&job, "").unwrap();
    assert!(
        reason == "Invalid" && message.contains("comand") && message.contains("[schema/misspelt-field]"),
        "{message}"
    );
    assert_eq!(fault(&job, "rules: {schema/misspelt-field: warn}"), None);
}

#[test]
fn a_reconcilers_write_costs_a_look_up_only_for_a_job_that_the_watch_lacks() {
    let (mut store, replies) = (Store::default(), Replies::new());
    read(&job(json!({"name": "trace", "uid": "u-1"})), |job| store.add("", "EphemeralJob", job, "shop", Trust::Dump));
    let settings = Settings::from_yaml("trustedReconcilers: [reconciler]").unwrap();
    let questions = |uid: &str| {
        let container = json!({"name": "trace", "env": [{"name": marker::JOB_ID, "value": uid}]});
        let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
            "uid": "1", "operation": "UPDATE", "namespace": "shop", "userInfo": {"username": "reconciler"},
            "kind": {"group": "", "version": "v1", "kind": "Pod"}, "subResource": "ephemeralcontainers",
            "object": {"spec": {"ephemeralContainers": [container]}}, "oldObject": {"spec": {}},
        }});
        let facts = Facts::new(&store, LookUpMode::BehindWatches(&replies), None, Timestamp::UNIX_EPOCH);
        read(&review, |review| debug::jobs(&Request::read(review).ok().unwrap(), &settings, &facts, true));
        facts.into_questions().len()
    };
    assert_eq!((questions("u-1"), questions("u-2")), (0, 1));
}

#[test]
fn a_missing_right_is_named_with_the_place_where_it_is_needed() {
    let job = job(json!({"name": "trace", "annotations": {"jobgate.dev/report-node-condition": "Healthy"}}));
    let (store, settings) = (Store::default(), Settings::default());
    let judge = |replies: &Replies| {
        let facts = Facts::new(&store, LookUpMode::AfterLists(replies), None, Timestamp::UNIX_EPOCH);
        let found = read(&job, |job| {
            let request = Request::creating(Subject::EphemeralJob, job, "shop");
            admission::judge(Stage::Validate, &request, &settings, &facts).findings.listed
        });
        let of_rights = found.iter().filter(|found| found.rule.id == "ephemeraljob/rights");
        (
            of_rights.map(|found| format!("{}: {}", found.path, found.problem)).collect::<Vec<_>>(),
            facts.into_questions(),
        )
    };
    let told = |is_allowed| {
        let rights = judge(&Replies::new()).1.into_iter().filter(|question| matches!(question, Question::May { .. }));
        judge(&rights.map(|question| (question, Reply::Allowed(is_allowed))).collect()).0
    };
    assert_eq!(told(true), [""; 0]);
    let [nodes, pods] = told(false).try_into().unwrap();
    assert!(nodes.starts_with("metadata.annotations[") && nodes.contains("nodes/status in the cluster,"), "{nodes}");
    assert!(pods.starts_with("spec") && pods.contains("pods/ephemeralcontainers in shop,"), "{pods}");
}

#[test]
fn look_ups_that_the_server_left_out_are_said() {
    let mut store = Store::default();
    read(&json!({"metadata": {"name": "other"}}), |claim| {
        store.add("", "PersistentVolumeClaim", claim, "lab", Trust::Dump)
    });
    let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    let pod = json!({"containers": [{"name": "main", "image": "busybox:1"}], "volumes": volumes});
    let job = json!({"kind": "Job", "spec": {"template": {"spec": pod}}});
    let settings = Settings::default();
    let judge = |replies: &Replies| {
        let facts = Facts::new(&store, LookUpMode::BehindWatches(replies), None, Timestamp::UNIX_EPOCH);
        let report = super::Report::new(&settings, "lab", None);
        read(&job, |job| super::predict_blockers(&report, crate::workload::kinds::read(job).unwrap(), &facts));
        (report.finish().listed.iter().map(|found| found.rule.id).collect::<Vec<_>>(), facts.into_questions())
    };
    let told =
        |reply: fn() -> Reply| judge(&judge(&Replies::new()).1.into_iter().map(|asked| (asked, reply())).collect()).0;
    assert_eq!(told(|| Reply::NotAsked), ["preflight/not-judged"]);
    assert_eq!(told(|| Reply::Objects(Vec::new())), ["jobset/missing-reference"]);
}
