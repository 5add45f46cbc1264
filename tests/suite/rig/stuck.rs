//! JobSets that real controllers ran, or left stuck, and what jobgate should say of each, also as a batch Job.

use serde_json::{Map, Value, json};

use super::cluster::Api;
use super::process::jobgate;
use super::{items, path, read, run, text, with, yaml};

pub fn cases() -> Vec<Value> {
    read("tests/fixtures/stuck/cases.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn fleet() -> Vec<Value> {
    items(&serde_json::from_str::<Value>(&read("tests/fixtures/stuck/fleet.json")).unwrap()["items"]).to_vec()
}

/// The case's objects, with the ServiceAccount that every namespace gets.
pub fn given(case: &Value) -> Vec<Value> {
    let account =
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": case["id"]}});
    let mut objects = items(&case["given"]).to_vec();
    objects.insert(1, account);
    objects
}

/// A finding's rule and field.
pub type Finding = (String, String);

pub fn findings_in<'a>(diagnostics: impl IntoIterator<Item = &'a Value>) -> Vec<Finding> {
    let mut findings: Vec<Finding> = diagnostics
        .into_iter()
        .map(|found| (text(&found["rule"]).to_owned(), text(&found["field"]).to_owned()))
        .collect();
    findings.sort();
    findings
}

/// Takes one of the webhook's warnings.
pub fn finding_in(warning: &str) -> Option<Finding> {
    let (rule, field) = (warning.strip_suffix(']')?.rsplit_once('[')?.1, warning.split_once(": ")?.0);
    Some((rule.to_owned(), field.to_owned()))
}

/// Stores a given object. No controller runs, and a quota counts only once it has a status.
pub fn create(api: Api<'_>, object: &Value) {
    api.create(object).allowed();
    if let Some(hard) = object["spec"]["hard"].as_object() {
        let used: Map<String, Value> = hard.keys().map(|resource| (resource.clone(), json!("0"))).collect();
        api.set_status(object, json!({"hard": hard, "used": used})).allowed();
    }
}

/// Few jobs in these tests mount /dev/shm, and the note about that has tests of its own.
pub fn is_of_interest(found: &Value) -> bool {
    found["rule"] != "training/shared-memory"
}

pub fn check(object: &Value, given: &[Value], flags: &[&str]) -> Vec<Value> {
    check_in_full(object, given, flags).into_iter().filter(is_of_interest).collect()
}

/// What `check --facts` says of the object, in the fleet and among these objects.
pub fn check_in_full(object: &Value, given: &[Value], flags: &[&str]) -> Vec<Value> {
    let facts = tempfile::NamedTempFile::with_suffix(".json").unwrap();
    std::fs::write(&facts, json!({"apiVersion": "v1", "kind": "List", "items": given}).to_string()).unwrap();
    let mut command = jobgate();
    command.args(["check", "-", "-o", "json", "--kube-version", "1.34"]).args(flags).arg("--facts").arg(facts.path());
    let ran = run(command.arg("--facts").arg(path("tests/fixtures/stuck/fleet.json")), object.to_string());
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    items(&report["diagnostics"]).to_vec()
}

fn cause_of(rule: &str) -> &str {
    match rule {
        "jobset/missing-reference" => "reference",
        "preflight/rehearsal" => "policy",
        _ if rule.starts_with("kueue/") => "kueue",
        _ => rule.trim_start_matches("preflight/"),
    }
}

/// A stuck case is named under its cause and no other, and any other case gets no finding.
pub fn wrong_findings(case: &Value, findings: &[Finding], is_rehearsed: bool) -> Option<String> {
    let is_foreseen =
        case["expect"] == "stuck" && case["foreseeable"] == true && (is_rehearsed || case["cause"] != "policy");
    let is_right =
        is_foreseen != findings.is_empty() && findings.iter().all(|(rule, _)| case["cause"] == cause_of(rule));
    (!is_right).then(|| format!("{} {}, got {findings:?}", case["id"], case["expect"]))
}

/// The case as a batch Job, if its JobSet makes only one.
pub fn as_a_job(case: &Value) -> Option<Value> {
    let jobset = &case["object"];
    let [only] = items(&jobset["spec"]["replicatedJobs"]) else { return None };
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": jobset["metadata"], "spec": only["template"]["spec"]});
    (only["replicas"] == 1).then_some(job)
}

/// A Job of one pod, with `pod` merged into that pod's spec.
pub fn batch_job(name: &str, pod: Value) -> Value {
    let pod = with(&json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox:1"}]}), pod);
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": {"template": {"spec": pod}}})
}

/// A CronJob that makes such Jobs.
pub fn cron_job_of(job: &Value) -> Value {
    let [name, namespace, labels, annotations] =
        ["name", "namespace", "labels", "annotations"].map(|key| &job["metadata"][key]);
    let template = json!({"metadata": {"labels": labels, "annotations": annotations}, "spec": job["spec"]});
    let parts = json!({"metadata": {"name": name, "namespace": namespace}, "spec": {"jobTemplate": template}});
    with(&json!({"apiVersion": "batch/v1", "kind": "CronJob", "spec": {"schedule": "@daily"}}), parts)
}

pub fn made_by(job: &Value, api_version: &str, kind: &str) -> Value {
    let owner = json!({"apiVersion": api_version, "kind": kind, "name": "a", "uid": "1", "controller": true});
    with(job, json!({"metadata": {"ownerReferences": [owner]}}))
}

/// All that a pod may have and JobSet's CRD refuses.
pub fn pod_with_repeats() -> Value {
    yaml(
        "
hostAliases: [{ip: 192.0.2.1, hostnames: [a]}, {ip: 192.0.2.1, hostnames: [b]}]
imagePullSecrets: [{name: hub}, {name: hub}]
resourceClaims: [{name: gpus, resourceClaimName: gpus}]
containers:
  - name: main
    image: busybox:1
    env: [{name: A, value: a}, {name: A, value: b}]
    ports: [{containerPort: 80}, {containerPort: 80}]
    resources: {limits: {cpu: 0.5}, claims: [{name: gpus, request: a}, {name: gpus, request: b}]}",
    )
}
