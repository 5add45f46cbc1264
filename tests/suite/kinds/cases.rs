//! Jobs that their real operators ran, or left stuck, and what jobgate should say of each.

use regex::Regex;
use serde_json::Value;

use crate::rig::stuck::{self, Finding};
use crate::rig::{Ran, items, read, text};

pub fn all() -> Vec<Value> {
    read("tests/fixtures/stuck/kinds/cases.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The case's namespace at the end.
pub fn dump(case: &Value) -> Vec<Value> {
    let list = read(&format!("tests/fixtures/stuck/kinds/dumps/{}.json", text(&case["id"])));
    items(&serde_json::from_str::<Value>(&list).unwrap()["items"]).to_vec()
}

/// `kind/name`, as a user would type it.
pub fn job_name(case: &Value) -> String {
    format!("{}/{}", text(&case["object"]["kind"]).to_lowercase(), text(&case["object"]["metadata"]["name"]))
}

fn is_at_fault(case: &Value, field: &str) -> bool {
    Regex::new(text(&case["at"])).unwrap().is_match(field)
}

/// A stuck case is named under its cause alone, at the fields at fault. Any other case gets no finding.
pub fn wrong_findings(case: &Value, findings: &[Finding]) -> Option<String> {
    // Many rules say that a pod is invalid. None of them needs a cluster.
    let under_causes: Vec<Finding> = findings
        .iter()
        .map(|(rule, field)| {
            let family = rule.split('/').next().unwrap();
            let is_invalid = ["container", "pod", "job"].contains(&family);
            (if is_invalid { "invalid".to_owned() } else { rule.clone() }, field.clone())
        })
        .collect();
    let stray = findings.iter().find(|(_, field)| !is_at_fault(case, field));
    stuck::wrong_findings(case, &under_causes, false)
        .or(stray.map(|finding| format!("{} is at {}, got {finding:?}", case["id"], case["at"])))
}

/// Takes what `why -o json` printed. A job that `is_new` may still be `Starting`, since some causes can pass.
pub fn wrong_answer(case: &Value, ran: &Ran, is_new: bool) -> Option<String> {
    let answer: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
    let (report, is_stuck) = (&answer["reports"][0], case["expect"] == "stuck");
    let first = &report["causes"][0];
    let is_right = if is_stuck {
        (report["state"] == "Stuck" || (is_new && report["state"] == "Starting"))
            && first["cause"] == case["cause"]
            && is_at_fault(case, text(&first["field"]))
    } else {
        report["state"] == "Running" && first.is_null()
    };
    let id = &case["id"];
    (!is_right || ran.code != i32::from(report["state"] == "Stuck")).then(|| format!("{id}: {report} {}", ran.stderr))
}
