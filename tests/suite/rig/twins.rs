//! Tables of jobs that differ in one thing, each with what `check` must find. `tests/fixtures/README.md` has the format.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::{Value, json};

use super::objects::jobset_of;
use super::preflight::summarize;
use super::process::jobgate;
use super::{assert_current, items, read, run, text};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Claim {
    claim: String,
    /// Merged into a JobSet of one pod, unless it has a kind.
    #[serde(default)]
    job: Value,
    /// Where the changes are merged in.
    #[serde(default)]
    at: String,
    #[serde(default)]
    given: Vec<Value>,
    #[serde(default)]
    flags: Vec<String>,
    /// Each is a change, and then what is found as `severity rule field`.
    tries: Vec<Vec<Value>>,
}

const PLACES: [(&str, &str); 4] = [
    ("set", "/spec/replicatedJobs/0"),
    ("job", "/spec/replicatedJobs/0/template/spec"),
    ("pod", "/spec/replicatedJobs/0/template/spec/template/spec"),
    ("container", "/spec/replicatedJobs/0/template/spec/template/spec/containers/0"),
];

impl Claim {
    fn job_with(&self, change: &Value) -> Value {
        let pointer = PLACES.iter().find(|(name, _)| *name == self.at).map_or(self.at.as_str(), |(_, pointer)| pointer);
        let is_whole = self.job["kind"].is_string();
        let mut job = if is_whole { self.job.clone() } else { jobset_of(json!({})) };
        let place = job.pointer_mut(pointer).unwrap_or_else(|| panic!("{}: there is no {pointer}", self.claim));
        if !is_whole && self.job.is_object() {
            json_patch::merge(place, &self.job);
        }
        json_patch::merge(place, change);
        job
    }

    /// The diagnostics of each try. One run judges them all, from a line each.
    fn judge(&self) -> Vec<Vec<Value>> {
        let jobs: String = self.tries.iter().map(|row| format!("--- {}\n", self.job_with(&row[0]))).collect();
        let facts = tempfile::NamedTempFile::with_suffix(".json").unwrap();
        std::fs::write(&facts, json!({"apiVersion": "v1", "kind": "List", "items": self.given}).to_string()).unwrap();
        let mut check = jobgate();
        check.args(["check", "-", "-o", "json", "--batch-jobs"]).args(&self.flags);
        if !self.given.is_empty() {
            check.arg("--facts").arg(facts.path());
        }
        let ran = run(&mut check, jobs);
        let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}: {ran:?}", self.claim));
        assert_eq!(report["summary"]["checked"], self.tries.len(), "{}: {report}", self.claim);
        let on_line = |line: usize| items(&report["diagnostics"]).iter().filter(move |found| found["line"] == line);
        (1..=self.tries.len()).map(|line| on_line(line).cloned().collect()).collect()
    }
}

/// Asserts every claim of `tests/fixtures/twins/NAME.yaml`, and that the words and the edits are those in `NAME.txt`.
pub fn assert_twins(name: &str) {
    let claims: Vec<Claim> = serde_saphyr::from_str(&read(&format!("tests/fixtures/twins/{name}.yaml"))).unwrap();
    let (mut wrong, mut said) = (String::new(), String::new());
    for claim in claims {
        writeln!(said, "# {}", claim.claim).unwrap();
        for (row, diagnostics) in claim.tries.iter().zip(claim.judge()) {
            let (mut found, mut expected) = (summarize(&diagnostics), row[1..].iter().map(text).collect::<Vec<_>>());
            found.sort();
            expected.sort_unstable();
            if found != expected {
                writeln!(wrong, "{}: {} gives {found:?}, not {expected:?}", claim.claim, row[0]).unwrap();
            }
            said.extend(diagnostics.iter().map(words));
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
    assert_current(&format!("tests/fixtures/twins/{name}.txt"), &said);
}

/// A diagnostic on one line.
pub fn words(found: &Value) -> String {
    let [severity, rule, field, message, fix] =
        ["severity", "rule", "field", "message", "fix"].map(|key| text(&found[key]));
    let mut line = format!("{severity} {rule} {field}: {message}; {fix}");
    if !found["edits"].is_null() {
        write!(line, " | {} {}", if found["safe"] == true { "safe" } else { "unsafe" }, found["edits"]).unwrap();
    }
    let shortened = line.replace("spec.replicatedJobs[0].template.spec.template.spec", "POD");
    shortened.replace("/spec/replicatedJobs/0/template/spec/template/spec", "POD") + "\n"
}
