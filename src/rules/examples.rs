//! Runs the example of every rule.

use serde_json::{Value, json};

use super::preflight::rehearsal::Refusal;
use crate::admission::{self, Stage};
use crate::api::refusal::Cause;
use crate::api::review::{Request, Subject};
use crate::api::{KubeVersion, Timestamp};
use crate::document::Document;
use crate::ephemeral::targets::tests::{merged, read};
use crate::facts::lease::KruiseLease;
use crate::facts::{Fact, Facts, LookUpMode, Question, Replies, Reply, Store, Trust};
use crate::finding::{Example, Finding, Findings, Mode, Place};
use crate::manifest::Manifest;
use crate::policy::Settings;
use crate::rules::{Report, catalogue, schema};
use crate::workload::JobSet;

fn build(place: Place, fragment: &str) -> (Subject, Value) {
    let container = json!({"name": "probe", "image": "busybox:1"});
    let job = json!({"name": "w", "template": {"spec": {"template": {"spec": {"containers": [container]}}}}});
    let jobset = json!({"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"name": "demo"}, "spec": {"replicatedJobs": [job]}});
    let template = json!({"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}});
    let cron_job = json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "demo"}, "spec": {"jobTemplate": template}});
    let spec = json!({"selector": {"matchLabels": {"app": "shop"}}, "template": {"ephemeralContainers": [container]}});
    let ejob = json!({"metadata": {"name": "demo"}, "spec": spec});
    let pod =
        json!({"metadata": {"name": "shop-0", "labels": {"app": "shop"}}, "spec": {"containers": [{"name": "app"}]}});
    let (subject, mut object, pointer) = match place {
        Place::JobSet => (Subject::JobSet, jobset, ""),
        Place::Replicated => (Subject::JobSet, jobset, "/spec/replicatedJobs/0"),
        Place::Job => (Subject::JobSet, jobset, "/spec/replicatedJobs/0/template/spec"),
        Place::Pod => (Subject::JobSet, jobset, "/spec/replicatedJobs/0/template/spec/template/spec"),
        Place::Container => {
            (Subject::JobSet, jobset, "/spec/replicatedJobs/0/template/spec/template/spec/containers/0")
        }
        Place::CronJob => (Subject::Batch, cron_job, ""),
        Place::Ejob => (Subject::EphemeralJob, ejob, ""),
        Place::Ephemeral => (Subject::EphemeralJob, ejob, "/spec/template/ephemeralContainers/0"),
        Place::Debugged => (Subject::EphemeralContainers, pod, "/spec"),
    };
    let slot = object.pointer_mut(pointer).unwrap();
    *slot = merged(slot.take(), serde_saphyr::from_str(fragment).unwrap());
    (subject, object)
}

fn duplicate_keys(fragment: &str) -> Vec<Finding> {
    let ((manifest, _), mut found) = (Manifest::read(fragment.to_owned()), Vec::new());
    manifest.for_each_object(|object| {
        object.ok().unwrap().for_each_duplicate_key(|path, earlier, _| {
            found.push(schema::duplicate_key(Mode::Warn, path, manifest.place(earlier).line));
        });
    });
    found
}

fn findings(example: &Example, fragment: &str, when: &str) -> Vec<Finding> {
    let duplicates = duplicate_keys(fragment);
    if !duplicates.is_empty() {
        return duplicates;
    }
    let settings = Settings::from_yaml(example.config).unwrap();
    let (subject, object) = build(example.place, fragment);
    let before = Some(example.before)
        .filter(|text| !text.is_empty())
        .or((subject == Subject::EphemeralContainers).then_some("{}"));
    let text = json!([object, before.map(|before| build(example.place, before).1)]).to_string();
    let document = Document::parse(text.as_bytes()).unwrap();
    let mut both = document.root().items().map(|object| object.as_origin());
    let mut request = Request::creating(subject, both.next().unwrap(), "ns");
    request.old = both.next().unwrap().present();

    let mut store = Store::default();
    for object in serde_saphyr::from_str::<Option<Vec<Value>>>(example.given).unwrap().unwrap_or_default() {
        read(&object, |object| store.add("", object.get("kind").text(), object, "ns", Trust::Dump));
    }
    request.is_dry_run = when == "the request is a dry run";
    let judge = |replies: &Replies| {
        let facts = Facts::new(
            &store,
            LookUpMode::AfterLists(replies),
            Some(KubeVersion::NEWEST_VERIFIED),
            Timestamp::UNIX_EPOCH,
        );
        (admission::judge(Stage::Validate, &request, &settings, &facts).findings.listed, facts.into_questions())
    };
    if subject == Subject::JobSet && object["kind"] != "JobSet" {
        let meant = crate::api::intended_kind::intended_kind(
            object["apiVersion"].as_str().unwrap(),
            object["kind"].as_str().unwrap(),
        )
        .unwrap();
        let report = Report::new(&settings, "ns", None);
        read(&object, |object| schema::kind(&report, object, meant));
        return report.finish().listed;
    }
    if when == "a policy refuses pods with no cost-center label" {
        let job = JobSet::new(request.object).replicated_jobs().next().unwrap();
        let message = "ValidatingAdmissionPolicy 'costs' denied request: no cost-center".to_owned();
        let refusal = Refusal {
            child: "pod",
            path: job.spec.get("template").path(),
            set: job.set.origin.path(),
            cause: Cause::from_response(422, &message),
            message,
        };
        return refusal.finding(&Findings::default(), &settings.modes("ns", None)).into_iter().collect();
    }
    let (_, questions) = judge(&Replies::new());
    judge(&questions.into_iter().map(|question| (question.clone(), reply(&question, when))).collect()).0
}

fn reply(question: &Question, when: &str) -> Reply {
    match (question, when) {
        (Question::List { .. }, "the API server does not list the pods in time") => Reply::Failed("timed out".into()),
        (Question::May { .. }, "the requester may not patch pods/ephemeralcontainers") => Reply::Allowed(false),
        (Question::Get { .. }, "Kruise's manager holds its Lease") => {
            let lease = json!({"spec": {"renewTime": Timestamp::UNIX_EPOCH}});
            Reply::Objects(vec![std::sync::Arc::new(read(&lease, KruiseLease::read))])
        }
        _ => Reply::NotAsked,
    }
}

#[test]
fn every_rule_rejects_its_failing_example() {
    let mut wrong = Vec::new();
    for rule in catalogue::ALL.iter() {
        let example = &rule.example;
        let failing = findings(example, example.fails, example.when);
        if !matches!(&failing[..], [only] if only.rule.id == rule.id && only.path.to_string().ends_with(example.at)) {
            wrong.push(format!(
                "{} should fail once, at {}: {:?}",
                rule.id,
                example.at,
                failing.iter().map(|found| format!("{}: {found}", found.path)).collect::<Vec<_>>()
            ));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_rule_accepts_its_passing_example() {
    let mut wrong = Vec::new();
    for rule in catalogue::ALL.iter() {
        let example = &rule.example;
        wrong.extend(
            findings(example, example.passes, "")
                .iter()
                .map(|found| format!("{} should pass: {}: {found}", rule.id, found.path)),
        );
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
