//! Small clusters and jobs, and what `check --facts` says of them.

use serde_json::{Value, json};

use super::objects::{jobset, replicated_job};
use super::process::jobgate;
use super::{items, run, text, with};

pub const GPU: &str = "nvidia.com/gpu";

pub fn gpu_node(name: &str, patch: Value) -> Value {
    let metadata = json!({"name": name, "labels": {"kubernetes.io/hostname": name}});
    let status = json!({"allocatable": {"cpu": "95690m", "memory": "1900000004Ki", "pods": "110", GPU: "8"}});
    with(&json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status}), patch)
}

pub fn gpu_nodes(count: usize) -> Vec<Value> {
    (0..count).map(|index| gpu_node(&format!("gpu-{index}"), json!({}))).collect()
}

pub fn kueue(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// The part of a pod's spec that gives its one container these resources.
pub fn asking(resources: Value) -> Value {
    json!({"containers": [{"name": "main", "image": "busybox:1", "resources": resources}]})
}

/// A replicatedJob of one Job, with `pod` merged into its pods' spec.
pub fn set_of(name: &str, pods: u32, pod: Value) -> Value {
    with(&replicated_job(name, pod), json!({"template": {"spec": {"parallelism": pods, "completions": pods}}}))
}

pub fn queued(sets: Value, queue: &str) -> Value {
    with(&jobset("demo", sets), json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": queue}}}))
}

/// What is found in a cluster of only these objects.
pub fn diagnostics(job: &Value, cluster: &[Value]) -> Vec<Value> {
    let facts = tempfile::NamedTempFile::with_suffix(".json").unwrap();
    std::fs::write(&facts, json!({"apiVersion": "v1", "kind": "List", "items": cluster}).to_string()).unwrap();
    let ran = run(jobgate().args(["check", "-", "-o", "json", "--facts"]).arg(facts.path()), job.to_string());
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    items(&report["diagnostics"]).iter().filter(|found| super::stuck::is_of_interest(found)).cloned().collect()
}

/// The message and the fix of the only finding, which has this rule and a field that ends so.
#[track_caller]
pub fn only_finding(job: &Value, cluster: &[Value], rule: &str, field: &str) -> String {
    let found = diagnostics(job, cluster);
    let [only] = found.as_slice() else { panic!("expected one finding in {found:#?}") };
    assert!(only["rule"] == rule && text(&only["field"]).ends_with(field), "{only:#}");
    format!("{}; {}", text(&only["message"]), text(&only["fix"]))
}

#[track_caller]
pub fn assert_silent(job: &Value, cluster: &[Value]) {
    assert_eq!(diagnostics(job, cluster), Vec::<Value>::new());
}

/// Each diagnostic as `severity rule field`, with only the last step of the field.
pub fn summarize(diagnostics: &[Value]) -> Vec<String> {
    let summary = |found: &Value| {
        let field = text(&found["field"]);
        // A key may hold dots.
        let before_key = if field.ends_with(']') { field.rsplit_once('[').unwrap().0 } else { field };
        let start = before_key.rfind('.').map_or(0, |dot| dot + 1);
        format!("{} {} {}", text(&found["severity"]), text(&found["rule"]), &field[start..])
    };
    diagnostics.iter().map(summary).collect()
}

#[track_caller]
pub fn assert_reports(job: &Value, cluster: &[Value], expected: &[&str]) {
    assert_eq!(summarize(&diagnostics(job, cluster)), expected);
}
