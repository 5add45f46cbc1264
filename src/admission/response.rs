//! The response half of an AdmissionReview v1, shaped for what kubectl and the API server keep of it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde_json::{Value, json};

use super::Verdict;
use crate::api::review::Request;
use crate::document::{Change, Edit};
use crate::finding::{Finding, Findings, Mode};
use crate::text::words::{Plain, clipped, counted};

/// Past 4,096 characters in all, the API server cuts every warning to 256.
const WARNING_BUDGET: usize = 3_900;
/// The log has a line for every ephemeral container, and the audit annotation an entry for the first so many.
const MAX_AUDITED: usize = 100;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Review<'a> {
    api_version: &'static str,
    kind: &'static str,
    response: Response<'a>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    audit_annotations: serde_json::Map<String, Value>,
}

pub fn respond(request: &Request<'_>, verdict: &Verdict) -> Vec<u8> {
    let allowed = verdict.is_allowed();
    let answer = encode(Response {
        uid: request.uid,
        allowed,
        status: (!allowed).then(|| invalid(request, &verdict.findings)),
        warnings: warnings(&verdict.findings),
        audit_annotations: audit_annotations(verdict),
    });
    match verdict.patch.to_json() {
        Some(patch) if allowed => with_patch(&answer, &patch),
        _ => answer,
    }
}

/// The patch is most of an answer. Base64 needs no escapes, so it goes in without serde's search for them.
fn with_patch(answer: &[u8], patch: &[u8]) -> Vec<u8> {
    let unclosed = answer.strip_suffix(b"}}").unwrap_or(answer);
    [unclosed, br#","patchType":"JSONPatch","patch":""#, BASE64_STANDARD.encode(patch).as_bytes(), br#""}}"#].concat()
}

/// A denial of a review that could not be judged. An HTTP error would show as "an unknown reason".
pub fn refusal(uid: &str, message: &str) -> Vec<u8> {
    let status = json!({"status": "Failure", "code": 400, "reason": "BadRequest", "message": message});
    encode(Response { uid, status: Some(status), ..Response::default() })
}

/// A denial of a review that may well be judged if it is sent again.
pub fn deny_for_now(uid: &str, message: &str) -> Vec<u8> {
    let status = json!({"status": "Failure", "code": 503, "reason": "ServiceUnavailable", "message": message});
    encode(Response { uid, status: Some(status), ..Response::default() })
}

/// Admits, unchanged, a review that could not be judged.
pub fn admit_unjudged(uid: &str, warning: String) -> Vec<u8> {
    encode(Response { uid, allowed: true, warnings: vec![warning], ..Response::default() })
}

fn encode(response: Response<'_>) -> Vec<u8> {
    to_json(&Review { api_version: "admission.k8s.io/v1", kind: "AdmissionReview", response })
}

/// Writing to memory fails only for a map whose keys are not strings, and there is none here.
fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).unwrap_or_default()
}

fn line(finding: &Finding) -> String {
    // Other advice has its value in it. One item to add to a list is short, and hard to guess.
    let inline = match finding.fix.edits.as_slice() {
        [Edit { change: Change::Append(item @ Value::Object(_)), .. }] => format!(": {item}"),
        _ => String::new(),
    };
    format!("{}: {}; {}{inline} [{}]", finding.path, finding.problem, finding.fix, finding.rule.id)
}

/// kubectl prints the causes and hides the message. Most other clients do the reverse.
fn invalid(request: &Request<'_>, findings: &Findings) -> Value {
    let cause =
        |field: String, message: String| json!({"reason": "FieldValueInvalid", "field": field, "message": message});
    let mut causes: Vec<Value> =
        findings.in_mode(Mode::Enforce).map(|found| cause(found.path.to_string(), found.to_string())).collect();
    let mut lines: Vec<String> = findings.in_mode(Mode::Enforce).map(line).collect();
    if let more @ 1.. = findings.count(Mode::Enforce) - lines.len() {
        lines.push(format!("and {more} more"));
        causes.push(cause("spec".to_owned(), format!("and {more} more; fix these first")));
    }
    json!({
        "status": "Failure",
        "code": 422,
        "reason": "Invalid",
        "message": format!("{} \"{}\" is invalid: {}", request.kind, Plain(request.name), lines.join(". ")),
        "details": {"group": request.group, "kind": request.kind, "name": clipped(request.name, 512), "causes": causes},
    })
}

fn warnings(findings: &Findings) -> Vec<String> {
    let mut spent = 0;
    let within_budget = |warning: &String| {
        spent += warning.len();
        spent <= WARNING_BUDGET
    };
    let mut warnings: Vec<String> = findings.in_mode(Mode::Warn).map(line).take_while(within_budget).collect();
    if let more @ 1.. = findings.count(Mode::Warn) - warnings.len() {
        warnings.push(format!("and {}", counted(more, "more warning")));
    }
    warnings
}

fn audit_annotations(verdict: &Verdict) -> serde_json::Map<String, Value> {
    let mut annotations = serde_json::Map::new();
    let mut add =
        |key: &str, value: Vec<u8>| annotations.insert(key.to_owned(), String::from_utf8_lossy(&value).into());
    let admitted = verdict.findings.listed.iter().filter(|found| found.mode != Mode::Enforce);
    let entry = |found: &Finding, mode| json!({"rule": found.rule.id, "mode": mode, "field": found.path.to_string()});
    // An object's author decides what they are told, and not what the audit log is.
    let ignored = verdict.findings.ignored.iter().map(|found| entry(found, "ignored"));
    let admitted: Vec<Value> = admitted.map(|found| entry(found, found.mode.name())).chain(ignored).collect();
    if !admitted.is_empty() {
        add("violations", to_json(&admitted));
    }
    if !verdict.entries.is_empty() {
        add("ephemeral-containers", to_json(&verdict.entries.iter().take(MAX_AUDITED).collect::<Vec<_>>()));
    }
    annotations
}

#[cfg(test)]
mod tests;
