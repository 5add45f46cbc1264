//! `jobgate.dev/ignore`, the patterns and selectors of `namespaces`, and the chart's values as a config file.

use jobgate::{Settings, Stage};
use serde_json::{Value, json};

use crate::rig::answer::{Answer, Offline, assert_says, review};
use crate::rig::objects::{POD, ephemeral_job, jobset, jobset_of, pod, replicated_job};
use crate::rig::process::jobgate;
use crate::rig::{items, read, run, text, with};

const REPLICAS: &str = "spec.replicatedJobs[0].replicas";

fn ignoring(object: &Value, entries: &str) -> Value {
    with(object, json!({"metadata": {"annotations": {"jobgate.dev/ignore": entries}}}))
}

/// Gets the warning `jobset/no-pods`.
fn idle() -> Value {
    jobset("demo", json!([with(&replicated_job("w", json!({})), json!({"replicas": 0}))]))
}

/// Is denied under `pod/dns`.
fn misnamed() -> Value {
    jobset_of(json!({"hostname": "Not_A_Host"}))
}

fn hostname() -> String {
    format!("{POD}.hostname")
}

fn refusal(config: &str) -> String {
    Settings::from_yaml(config).map(drop).expect_err(config).to_string()
}

/// What `check` finds in the input with this config, each as `SEVERITY RULE FIELD`.
fn checked(config: &str, facts: &[Value], input: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("config.yaml"), config).unwrap();
    std::fs::write(folder.path().join("facts.json"), json!({"kind": "List", "items": facts}).to_string()).unwrap();
    let mut check = jobgate();
    check.current_dir(folder.path()).args(["check", "-", "-o", "json", "--config", "config.yaml"]);
    if !facts.is_empty() {
        check.args(["--facts", "facts.json"]);
    }
    let ran = run(&mut check, input);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    let line = |found: &Value| ["severity", "rule", "field"].map(|key| text(&found[key])).join(" ");
    items(&report["diagnostics"]).iter().map(line).collect()
}

fn create_ignoring(entries: &str) -> Answer {
    Offline::default().create(&ignoring(&idle(), entries))
}

#[test]
fn ignore_takes_an_id_or_a_prefix() {
    for entries in ["jobset/no-pods", "jobset", "jobset/", "jobset/*", " kueue , jobset/no-pods\n,"] {
        create_ignoring(entries).silent();
    }
    for entries in ["jobset/no-*", "*"] {
        assert!(!create_ignoring(entries).warnings.concat().contains("[jobset/no-pods]"), "{entries}");
    }
}

#[test]
fn ignore_takes_no_part_of_a_word() {
    for entries in ["", ",", "/", "job", "job/", "job/*", "jobset/no", "jobset/counts", "kueue jobset"] {
        create_ignoring(entries).warned("jobset/no-pods", REPLICAS);
    }
}

#[test]
fn ignore_lifts_no_denial() {
    let job = ignoring(&misnamed(), "pod/dns");
    Offline::default().create(&job).denied("pod/dns", &hostname());
}

#[test]
fn ignore_hides_nothing_from_the_audit_log() {
    let job = ignoring(&misnamed(), "pod/dns");
    for (mode, audited) in [("warn", "ignored"), ("audit", "audit")] {
        let offline = Offline::with_config(&format!("rules: {{pod/dns: {mode}}}"));
        offline.create(&job).silent();
        let response = offline.respond(Stage::Validate, &review(&job, None, ""));
        let logged: Value = serde_json::from_str(text(&response["auditAnnotations"]["violations"])).unwrap();
        assert_eq!(logged, json!([{"rule": "pod/dns", "mode": audited, "field": hostname()}]));
    }
}

#[test]
fn ignored_warnings_leave_room_for_the_others() {
    let sets: Vec<Value> =
        (0..80).map(|index| with(&replicated_job(&format!("w{index}"), json!({})), json!({"replicas": 0}))).collect();
    let sets = [sets, vec![replicated_job("last", json!({"hostname": "Not_A_Host"}))]].concat();
    let job = ignoring(&jobset("demo", json!(sets)), "jobset/no-pods");
    let answer = Offline::with_config("rules: {pod/dns: warn}").create(&job);
    answer.warned("pod/dns", &hostname().replace("[0]", "[80]"));
    assert_eq!(answer.warnings.len(), 1, "{answer:#?}");
}

#[test]
fn ignore_works_on_an_ephemeral_job() {
    let (offline, job) = (Offline::default(), ephemeral_job("probe", json!({"futureField": 1})));
    offline.create(&job).warned("schema/unknown-field", "spec.template.ephemeralContainers[0].futureField");
    offline.create(&ignoring(&job, "schema/unknown-field")).silent();
}

#[test]
fn ignore_counts_only_on_the_stored_pod_that_is_debugged() {
    let offline = Offline::default();
    let plain = with(&pod("shop"), json!({"spec": {"ephemeralContainers": [{"name": "shell", "image": "busybox:1"}]}}));
    let annotated = ignoring(&plain, "debug/no-op");
    offline.admit(&annotated, Some(&annotated)).silent();
    offline.admit(&annotated, Some(&plain)).warned("debug/no-op", "spec.ephemeralContainers");
}

#[test]
fn ignore_covers_every_warning_of_check() {
    let with_a_key_twice = |job: &Value| job.to_string().replace(r#""replicas":0"#, r#""replicas":0,"replicas":0"#);
    let (duplicate, no_pods) =
        (format!("warning schema/duplicate-key {REPLICAS}"), format!("warning jobset/no-pods {REPLICAS}"));
    let found = |config, entries| checked(config, &[], &with_a_key_twice(&ignoring(&idle(), entries)));
    assert_eq!(found("", "jobset"), [duplicate.as_str()]);
    assert_eq!(found("", "schema/duplicate-key"), [no_pods]);
    assert_eq!(found("", "jobset,schema"), [""; 0]);
    assert_eq!(found("rules: {schema/*: enforce}", "jobset,schema"), [duplicate.replace("warning", "error")]);
}

#[test]
fn why_gives_its_causes_whatever_is_ignored() {
    let why = |entries: &str| {
        let mut dump: Value = serde_json::from_str(&read("tests/fixtures/stuck/dumps/psa-host-network.json")).unwrap();
        for object in dump["items"].as_array_mut().unwrap().iter_mut().filter(|object| object["kind"] == "JobSet") {
            *object = ignoring(object, entries);
        }
        let ran = run(jobgate().args(["why", "jobset/train", "-o", "json", "-f", "-"]), dump.to_string());
        serde_json::from_str::<Value>(&ran.stdout).unwrap()["reports"][0]["causes"].take()
    };
    let causes = why("preflight");
    assert_eq!(causes[0]["cause"], "pod-security");
    assert_says(text(&causes[0]["field"]), &["spec.replicatedJobs[0]"]);
    assert_eq!(causes, why("debug"));
}

fn create_in(config: &str, namespace: &str) -> Answer {
    let mut review = review(&misnamed(), None, "");
    review["request"]["namespace"] = json!(namespace);
    let mut response = Offline::with_config(config).respond(Stage::Validate, &review);
    Answer {
        code: if response["allowed"] == true { 200 } else { 422 },
        warnings: items(&response["warnings"]).iter().map(|warning| text(warning).to_owned()).collect(),
        body: response["status"].take(),
    }
}

const PATTERNS: &str = "
namespaces:
  - {names: [team-*, lab, 'gpu-?'], rules: {pod/dns: warn}}
  - {names: ['*-prod'], rules: {'*': enforce}}
  - {names: [team-a], rules: {jobset/*: enforce}}";

#[test]
fn names_are_patterns() {
    for namespace in ["team-b", "lab", "gpu-1"] {
        create_in(PATTERNS, namespace).warned("pod/dns", &hostname());
    }
    for namespace in ["team", "my-team-a", "lab-2", "gpu-10"] {
        create_in(PATTERNS, namespace).denied("pod/dns", &hostname());
    }
}

#[test]
fn a_later_entry_wins_where_it_speaks() {
    create_in(PATTERNS, "team-a-prod").denied("pod/dns", &hostname());
    create_in(PATTERNS, "team-a").warned("pod/dns", &hostname());
}

#[test]
fn a_selector_matches_only_labels_that_are_known() {
    let job = with(&misnamed(), json!({"metadata": {"namespace": "lab"}})).to_string();
    let lab =
        |labels| [json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "lab", "labels": labels}})];
    let (sandbox, production) = (lab(json!({"tier": "sandbox"})), lab(json!({"tier": "prod"})));
    let [warned, denied] = ["warning", "error"].map(|severity| [format!("{severity} pod/dns {}", hostname())]);
    for entry in [
        "selector: {matchLabels: {tier: sandbox}}",
        "selector: {matchExpressions: [{key: tier, operator: NotIn, values: [prod]}]}",
        "names: [la*], selector: {matchLabels: {tier: sandbox}}",
    ] {
        let config = format!("namespaces: [{{{entry}, rules: {{pod/dns: warn}}}}]");
        assert_eq!(checked(&config, &sandbox, &job), warned, "{entry}");
        assert_eq!(checked(&config, &production, &job), denied, "{entry}");
        assert_eq!(checked(&config, &[], &job), denied, "{entry}");
    }
    let elsewhere = "namespaces: [{names: [team-*], selector: {matchLabels: {tier: sandbox}}, rules: {pod/dns: warn}}]";
    assert_eq!(checked(elsewhere, &sandbox, &job), denied);
}

#[test]
fn an_entry_that_cannot_mean_what_it_says_is_an_error() {
    for (entry, why) in [
        ("rules: {}", "names or a selector"),
        ("selecter: {}", "\"selector\""),
        ("names: [team-.*]", "cannot match any namespace"),
        ("names: ['team-[a']", "is not a valid pattern"),
        ("selector: {tier: sandbox}", "matchLabels"),
        ("selector: {matchLabels: {tier: null}}", "matchLabels.tier"),
        ("selector: {matchLabels: {tier: sand*}}", "\"sand*\" is not"),
        ("selector: {matchExpressions: [{key: tier, operator: in, values: [a]}]}", "`In`"),
        ("selector: {matchExpressions: [{key: tier, operator: NotIn}]}", "need values"),
        ("selector: {matchExpressions: [{key: tier, operator: Exists, values: [a]}]}", "take none"),
    ] {
        assert_says(&refusal(&format!("namespaces: [{{{entry}}}]")), &["namespaces", why]);
    }
}

#[test]
fn values_are_a_config_file_whole_or_in_part() {
    for values in [read("charts/jobgate/values.yaml").as_str(), "image: {tag: v1}", "config:\nreplicas: 3", "config:"] {
        Offline::with_config(values).create(&misnamed()).denied("pod/dns", &hostname());
    }
    for values in ["config: {rules: {pod/dns: warn}}", "{replicas: 3, config: {rules: {pod/*: warn}}}"] {
        Offline::with_config(values).create(&misnamed()).warned("pod/dns", &hostname());
    }
    Offline::with_config("config: {rules: {pod/dns: off}}").create(&misnamed()).silent();
}

#[test]
fn every_value_of_the_chart_marks_a_values_file() {
    let schema: Value = serde_json::from_str(&read("charts/jobgate/values.schema.json")).unwrap();
    for key in schema["properties"].as_object().unwrap().keys() {
        let outcome = Settings::from_yaml(&format!("{key}: {{}}"));
        assert!(outcome.is_ok(), "add {key} to KEYS in src/policy/values.rs");
    }
}

#[test]
fn a_typo_is_an_error_in_either_kind_of_file() {
    for (file, why) in [
        ("rule: {pod/dns: warn}", "unknown key \"rule\"; the nearest valid one is \"rules\""),
        ("{rules: {}, namespace: []}", "\"namespaces\""),
        ("confg: {rules: {}}", "the nearest valid one is \"config\""),
        ("{replicas: 3, Config: {rules: {}}}", "the nearest valid one is \"config\""),
        ("{replicas: 3, rules: {pod/dns: warn}}", "put the settings under \"config\""),
        ("config: {rule: {}}", "\"rules\""),
        ("config: {rules: {pod/dn: warn}}", "\"pod/dns\""),
        ("config: {excludedNamespaces: lab}", "excludedNamespaces"),
        ("config: [rules]", "config is not a map"),
    ] {
        assert_says(&refusal(file), &[why]);
    }
}
