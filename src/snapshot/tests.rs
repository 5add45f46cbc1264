use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Namespace, Pod};
use serde_json::{Value, json};

use super::fields::{ALLOW_LIST, AllowList};
use super::messages;
use crate::api::Timestamp;
use crate::api::schema::{self, Shape};
use crate::check::file::File;
use crate::check::input::Input;
use crate::document::Document;
use crate::facts::{ALL, Facts, LookUpMode, Names, Store};
use crate::policy::Settings;
use crate::rules::{self, Report};
use crate::why::answer_from_dumps;

const PLANTED: &str = "planted";

fn redacted(object: &Value) -> Value {
    super::redacted(object.as_object().unwrap()).into()
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn items_in(file: &Path) -> Vec<Value> {
    let list: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    list["items"].as_array().unwrap().clone()
}

/// Has every field of the shape, and a field that no schema knows.
fn planted(shape: &Shape) -> Value {
    match shape {
        Shape::Bool => json!(true),
        Shape::Int32 | Shape::Int64 => json!(1),
        Shape::Any | Shape::Text | Shape::IntOrText | Shape::Quantity => json!(PLANTED),
        Shape::List(item) => json!([planted(item)]),
        Shape::Map(entry) => json!({"KEY": planted(entry)}),
        Shape::Object(fields) => {
            let known = fields.iter().map(|(name, field)| (&**name, planted(field)));
            known.chain([("unknownField", json!(PLANTED))]).collect()
        }
    }
}

fn add_planted_paths(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| add_planted_paths(item, path, found)),
        Value::Object(fields) => {
            fields.iter().for_each(|(name, field)| add_planted_paths(field, &format!("{path}.{name}"), found));
        }
        _ if value == PLANTED => {
            found.insert(path.to_owned());
        }
        _ => {}
    }
}

/// Names a field of a template, or of any list of containers, as the pod's own, so that each is listed once.
fn shortened(path: &str) -> String {
    let path = match path.rsplit_once(".template.") {
        Some((_, field)) if field.starts_with("ephemeralContainers") => format!("Pod.spec.{field}"),
        Some((_, field)) => format!("Pod.{field}"),
        None => path.to_owned(),
    };
    path.replace(".initContainer", ".container").replace(".ephemeralContainer", ".container")
}

#[test]
fn the_allow_lists_can_be_read() {
    AllowList::parse().unwrap();
    messages::parse().unwrap();
}

#[test]
fn every_kind_of_fact_or_job_is_on_the_allow_list() {
    let sources = ALL.iter().map(|declaration| declaration.source).filter(|source| source.names != Names::KruiseLease);
    let jobs = crate::workload::explainable_kinds();
    for kind in sources.map(|source| source.kind).chain(jobs).map(|kind| kind.name) {
        assert!(ALLOW_LIST.kinds.rule_for(kind).is_some(), "add {kind} to src/snapshot/fields.yaml");
    }
}

#[test]
fn keeps_a_planted_marker_only_in_listed_fields() {
    let mut kept = BTreeSet::new();
    for (kind, shape) in [
        ("Pod", schema::from_type::<Pod>()),
        ("Job", schema::from_type::<Job>()),
        ("Namespace", schema::from_type::<Namespace>()),
        ("JobSet", schema::JOBSET.clone()),
        ("EphemeralJob", schema::EPHEMERAL_JOB.clone()),
    ] {
        let mut object = planted(&shape);
        object["kind"] = kind.into();
        add_planted_paths(&redacted(&object), kind, &mut kept);
    }
    let kept: BTreeSet<String> =
        kept.iter().map(|path| shortened(&path.replace("JobSet.spec.replicatedJobs.template", "Job"))).collect();
    let never = [
        "command",
        "args",
        "env.value",
        "message",
        "annotations",
        "managedFields",
        "volumeAttributes",
        "flexVolume.options",
        "httpGet.path",
        "httpHeaders.value",
        "repository",
        "unknownField",
    ];
    for field in never {
        assert_eq!(kept.iter().find(|path| format!("{path}.").contains(&format!(".{field}."))), None);
    }

    let (file, listed) =
        (fixture("snapshots/kept-fields.txt"), kept.into_iter().map(|path| path + "\n").collect::<String>());
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&file, &listed).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == listed,
        "run the test with UPDATE_GENERATED=1, and read the diff"
    );
}

#[test]
fn a_secret_keeps_only_names() {
    let metadata = json!({"name": "a", "labels": {"copy": "x"}, "annotations": {"jobgate.dev/copy": "x"}});
    assert_eq!(
        redacted(&json!({"kind": "Secret", "metadata": metadata, "data": {"k": "x"}, "stringData": {"s": "x"}})),
        json!({"kind": "Secret", "metadata": {"name": "a"}, "data": {"k": ""}})
    );
}

#[test]
fn keeps_the_value_of_no_variable_but_a_marker() {
    let pod = |value: &str| {
        let env = json!([{"name": "A", "value": value}, {"name": "B", "value": ""}, {"name": "KRUISE_EJOB_ID", "value": "1"}]);
        json!({"kind": "Pod", "spec": {"ephemeralContainers": [{"env": env}]}})
    };
    assert_eq!(redacted(&pod("x")), pod("redacted"));
}

#[test]
fn an_operators_job_loses_what_it_runs() {
    let (words, env) = (json!([PLANTED]), json!([{"name": "A", "value": PLANTED}]));
    let program = json!({"command": words, "args": words, "env": env});
    let group = json!({"rayStartParams": {"redis-password": PLANTED}, "template": {"spec": {"containers": [program]}}});
    let cluster = json!({"headGroupSpec": group, "workerGroupSpecs": [group], "autoscalerOptions": program});
    let source = json!({"storageUri": PLANTED, "env": env});
    for (kind, spec) in [
        ("RayJob", json!({"entrypoint": PLANTED, "runtimeEnvYAML": PLANTED, "rayClusterSpec": cluster})),
        ("RayService", json!({"serveConfigV2": PLANTED, "rayClusterConfig": cluster})),
        ("RayCluster", cluster),
        ("TrainJob", json!({"trainer": program, "initializer": {"dataset": source, "model": source}})),
    ] {
        let kept = redacted(&json!({"kind": kind, "spec": spec})).to_string();
        assert!(kept.contains(r#""name":"A""#) && !kept.contains(PLANTED), "{kept}");
    }
}

#[test]
fn a_value_of_an_unexpected_shape_is_left_out() {
    let job =
        |container: Value| json!({"kind": "EphemeralJob", "spec": {"template": {"ephemeralContainers": [container]}}});
    let odd = json!({"image": {"a": {"b": "x"}}, "args": [["x"], {"a": "x"}], "env": "A=x"});
    assert_eq!(redacted(&job(odd)), job(json!({"args": []})));
}

#[test]
fn a_message_loses_what_it_quotes() {
    for (reason, message, expected) in [
        ("RunContainerError", r#"exec: "train --token=x": not found"#, "redacted"),
        ("Failed", r#"Error: exec: "train --token=x": executable file not found in $PATH"#, "redacted"),
        ("FailedPostStartHook", "Exec lifecycle hook ([login x]) failed", "redacted"),
        ("SomethingNew", "forbidden: x", "redacted"),
        ("Unhealthy", "Liveness probe errored: x probe failed", "Liveness probe errored: redacted"),
        ("FailedMount", "SetUp failed: mount failed: -o password=x", "SetUp failed: mount failed: redacted"),
        (
            "FailedCreate",
            r#"webhook "a" denied the request: x not found"#,
            r#"webhook "a" denied the request: redacted"#,
        ),
        (
            "FailedCreate",
            r#"webhook "a" denied the request: JobSet "x" not found"#,
            r#"webhook "a" denied the request: "redacted" not found"#,
        ),
        ("FailedToCreateHeadPod", "pods x is forbidden: exceeded quota: a", "pods x is forbidden: exceeded quota: a"),
        ("FailedCreatePod", r#"env: Invalid value: "x""#, "env: Invalid value: redacted"),
        ("AppFailed", "last available logs: x", "redacted"),
        ("ErrImagePull", r#"Get "https://me:x@host/blob?sig=x": EOF"#, r#"Get "https://host/blob": EOF"#),
        ("FailedScheduling", "0/2 nodes are available", "0/2 nodes are available"),
    ] {
        assert_eq!(redacted(&json!({"kind": "Event", "reason": reason, "message": message}))["message"], expected);
    }
}

#[test]
fn keeps_only_the_limit_on_pod_sets_of_a_crd() {
    let crd = |pod_sets: Value| {
        let schema = json!({"openAPIV3Schema": {"properties": {"spec": {"properties": {"podSets": pod_sets}}}}});
        json!({"kind": "CustomResourceDefinition", "spec": {"versions": [{"storage": true, "schema": schema}]}})
    };
    let whole = crd(json!({"maxItems": 8, "description": "x", "items": {"type": "object"}}));
    assert_eq!(redacted(&whole), crd(json!({"maxItems": 8})));
}

#[test]
fn a_pattern_has_one_star_for_any_text() {
    for (pattern, expected) in [
        ("ab", [true, false, false, false]),
        ("ab*", [true, true, false, false]),
        ("*ab", [true, false, true, false]),
        ("a*b", [true, false, false, true]),
        ("ab*b", [false; 4]),
    ] {
        assert_eq!(
            ["ab", "abx", "xab", "axb"].map(|name| super::pattern::matches(pattern, name)),
            expected,
            "{pattern}"
        );
    }
}

fn rules(written: Value) -> super::fields::Fields {
    serde_json::from_value(written).unwrap()
}

#[test]
fn a_name_outranks_a_pattern_as_a_longer_pattern_does_a_shorter() {
    let rules = rules(json!({"*": "empty", "a*": "mask", "ab c": "keep"}));
    let object = json!({"ab": "x", "c": "x", "ax": "x", "z": "x"});
    let kept = super::kept_fields(object.as_object().unwrap(), |name| rules.rule_for(name));
    assert_eq!(json!(kept), json!({"ab": "x", "c": "x", "ax": "redacted", "z": ""}));
}

#[test]
fn each_rule_keeps_only_what_it_describes() {
    for (rule, value, expected) in [
        (json!("keep"), Value::Null, None),
        (json!("keep"), json!(["x", null, ["y"]]), Some(json!(["x"]))),
        (json!("keep"), json!({"a": "x", "b": 1}), Some(json!({"a": "x", "b": 1}))),
        (json!("keep"), json!({"a": "x", "b": ["y"]}), None),
        (json!("keep"), json!({"a": "x", "b": {}}), None),
        (
            json!({"a": "keep"}),
            json!({"a": "x", "b": "y", "c": 1, "d": false}),
            Some(json!({"a": "x", "c": 1, "d": false})),
        ),
        (json!({"a": "keep"}), json!("x"), None),
        (json!("mask"), json!(["false", "", 1]), Some(json!(["redacted", "", "redacted"]))),
        (json!("mask"), json!({"a": "x"}), None),
        (json!("empty"), json!("x"), Some(json!(""))),
        (json!("probe"), json!(["/bin/false", "true", ""]), Some(json!(["/bin/false", "redacted", ""]))),
        (json!("message"), json!(1), None),
    ] {
        let (rules, object) = (rules(json!({"field": rule})), json!({"field": value}));
        let kept = super::kept_fields(object.as_object().unwrap(), |name| rules.rule_for(name));
        assert_eq!(kept.get("field"), expected.as_ref(), "{rule} of {value}");
    }
}

#[test]
fn a_message_is_kept_as_far_as_its_reason_allows() {
    for (reason, message, expected) in [
        ("SomethingNew", "", ""),
        ("OutOfmemory", "any words", "any words"),
        ("Failed", "Error: ErrImagePull", "Error: ErrImagePull"),
        ("Unhealthy", "Readiness probe failed", "Readiness probe failed"),
        ("Unhealthy", "Readiness probe failed!", "Readiness probe failed: redacted"),
        ("Unhealthy", "other words", "redacted"),
        ("AttemptFailed", "exit code 1. Log: x", "exit code 1. Log: redacted"),
        ("AttemptFailed", "exit code 1", "exit code 1"),
    ] {
        assert_eq!(messages::redacted(message, &["", reason]), expected, "{reason}");
    }
}

#[test]
fn a_url_loses_its_secrets_wherever_it_ends() {
    for (message, expected) in [
        ("at https://me:x@host", "at https://host"),
        ("https://host/a@b#x and oci://me@other?x then?", "https://host/a@b and oci://other then?"),
        (r#""https://host?x"!"#, r#""https://host"!"#),
    ] {
        assert_eq!(messages::redacted(message, &["ErrImagePull"]), expected);
    }
}

/// All but the wording of the evidence.
fn verdicts(objects: Vec<Value>) -> Value {
    let list = json!({"kind": "List", "items": objects}).to_string();
    let input = Input { files: Vec::new(), dumps: vec![File::new("dump".to_owned(), Ok(list))] };
    let mut reports = json!(answer_from_dumps(&input, None, None, &Settings::default()).unwrap().reports);
    for report in reports.as_array_mut().unwrap() {
        report["causes"].as_array_mut().unwrap().iter_mut().for_each(|cause| cause["evidence"] = Value::Null);
    }
    reports
}

#[test]
fn every_recorded_job_gets_the_same_answer_once_redacted() {
    let fleet = items_in(&fixture("stuck/fleet.json"));
    let files: Vec<PathBuf> = fixture("stuck/dumps").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    for file in files {
        let whole = [fleet.clone(), items_in(&file)].concat();
        assert_eq!(verdicts(whole.iter().map(redacted).collect()), verdicts(whole), "{}", file.display());
    }
}

#[test]
fn redaction_gives_a_job_no_new_finding() {
    let findings = |job: &Value| {
        let (json, settings, store) = (job.to_string(), Settings::default(), Store::default());
        let facts = Facts::new(&store, LookUpMode::Nobody, None, Timestamp::UNIX_EPOCH);
        let report = Report::new(&settings, "lab", None);
        let document = Document::parse(json.as_bytes()).unwrap();
        rules::predict_blockers(&report, crate::workload::kinds::read(document.root()).unwrap(), &facts);
        report.finish().listed.iter().map(|found| format!("{}: {found}", found.path)).collect::<BTreeSet<_>>()
    };
    let mut jobsets = Vec::new();
    for entry in fixture("rich").read_dir().unwrap() {
        let object: Value = serde_saphyr::from_str(&std::fs::read_to_string(entry.unwrap().path()).unwrap()).unwrap();
        let set = json!({"name": "w", "template": {"spec": {"template": {"spec": object}}}});
        let around_a_pod = json!({"kind": "JobSet", "metadata": {"name": "a"}, "spec": {"replicatedJobs": [set]}});
        jobsets.push(if object["kind"].is_null() { around_a_pod } else { object });
    }
    for line in std::fs::read_to_string(fixture("cases/jobset.jsonl")).unwrap().lines() {
        let mut case: Value = serde_json::from_str(line).unwrap();
        jobsets.extend((case["expect"] == "allow").then(|| case["object"].take()));
    }
    for jobset in jobsets.iter().filter(|object| object["kind"] == "JobSet") {
        let new: Vec<String> = findings(&redacted(jobset)).difference(&findings(jobset)).cloned().collect();
        assert_eq!(new, [""; 0]);
    }
}
