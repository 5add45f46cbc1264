//! jobgate, run as a user would run it.

use std::time::Duration;

use serde_json::{Value, json};

use crate::rig::cluster::Cluster;
use crate::rig::process::jobgate;
use crate::rig::{items, run, text};

pub const SAMPLING_INTERVAL: Duration = Duration::from_secs(1);

fn answer(cluster: &Cluster, args: &[&str], input: &str) -> Value {
    let ran = run(jobgate().args(args).args(["-o", "json", "--kubeconfig"]).arg(cluster.file("kubeconfig")), input);
    assert!(matches!(ran.code, 0 | 1), "{args:?} could not look: {}{}", ran.stdout, ran.stderr);
    serde_json::from_str(&ran.stdout).unwrap()
}

/// The reports on every job that is stuck, has failed, waits, or has crashed lately.
pub fn why(cluster: &Cluster) -> Vec<Value> {
    let answer = answer(cluster, &["why", "-A"], "");
    assert!(answer["unread"].is_null(), "why could not read {}", answer["unread"]);
    items(&answer["reports"]).to_vec()
}

pub fn job_name(report: &Value) -> &str {
    text(&report["object"]).split_once('/').unwrap().1
}

/// The findings on jobs that are about to be applied.
pub fn check(cluster: &Cluster, jobs: &[Value]) -> Vec<Value> {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": jobs});
    let answer = answer(cluster, &["check", "--live", "--batch-jobs", "-"], &list.to_string());
    assert_eq!(answer["summary"]["checked"], jobs.len(), "check did not judge every job: {answer}");
    answer["diagnostics"].as_array().unwrap().clone()
}
