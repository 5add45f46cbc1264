//! Jobs that differ in one thing, each with what `check` or the webhook must find.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Results, list_of};
use crate::rig::answer::Offline;
use crate::rig::objects::jobset_of;
use crate::rig::preflight::summarize;
use crate::rig::process::jobgate;
use crate::rig::{items, run, text};

super::tables!("jobs": containers, devices, ephemeral, fixes, jobsets, kinds, kueue, namespaces, pods, scheduling, training);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Claim {
    claim: String,
    /// A whole object if it has a kind. Otherwise it is merged into a JobSet of one pod, as a change is.
    #[serde(default)]
    job: Value,
    /// Where the changes are merged in.
    #[serde(default)]
    at: String,
    #[serde(default)]
    given: Vec<Value>,
    #[serde(default)]
    config: Option<Value>,
    kubernetes: Option<String>,
    webhook: Option<Operation>,
    #[serde(default)]
    user: String,
    /// Each is a change, and then what is found as `severity rule field`.
    tries: Vec<Vec<Value>>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Operation {
    Create,
    /// From the job with no change.
    Update,
}

const PLACES: [(&str, &str); 4] = [
    ("set", "/spec/replicatedJobs/0"),
    ("job", "/spec/replicatedJobs/0/template/spec"),
    ("pod", "/spec/replicatedJobs/0/template/spec/template/spec"),
    ("container", "/spec/replicatedJobs/0/template/spec/template/spec/containers/0"),
];

impl Claim {
    fn try_out(&self, results: &mut Results) {
        let by_try = match self.webhook {
            Some(operation) => self.tries.iter().map(|row| self.admit(&row[0], operation, results)).collect(),
            None => self.check(),
        };
        for (row, diagnostics) in self.tries.iter().zip(by_try) {
            let (mut found, mut expected) = (summarize(&diagnostics), row[1..].iter().map(text).collect::<Vec<_>>());
            found.sort();
            expected.sort_unstable();
            let words: String = diagnostics.iter().map(words).collect();
            if found != expected {
                write!(results.wrong, "{}: {} gives {found:?}, not {expected:?}\n{words}\n", self.claim, row[0])
                    .unwrap();
            }
            results.words += &words;
        }
    }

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
    fn check(&self) -> Vec<Vec<Value>> {
        let jobs: String = self.tries.iter().map(|row| format!("--- {}\n", self.job_with(&row[0]))).collect();
        let folder = tempfile::tempdir().unwrap();
        let mut check = jobgate();
        check.current_dir(&folder).args(["check", "-", "-o", "json", "--batch-jobs"]);
        check.args(self.kubernetes.iter().flat_map(|version| ["--kube-version", version]));
        let facts = (!self.given.is_empty()).then(|| list_of(&self.given));
        for (flag, content) in [("facts", facts), ("config", self.config.as_ref().map(Value::to_string))] {
            if let Some(content) = content {
                std::fs::write(folder.path().join(flag), content).unwrap();
                check.arg(format!("--{flag}={flag}"));
            }
        }
        let ran = run(&mut check, jobs);
        let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}: {ran:?}", self.claim));
        assert_eq!(report["summary"]["checked"], self.tries.len(), "{}: {report}", self.claim);
        let on_line = |line: usize| items(&report["diagnostics"]).iter().filter(move |found| found["line"] == line);
        (1..=self.tries.len()).map(|line| on_line(line).cloned().collect()).collect()
    }

    /// The denials and the warnings, in the form of diagnostics. What the webhook adds to a new job is not pinned.
    fn admit(&self, change: &Value, operation: Operation, results: &mut Results) -> Vec<Value> {
        let server = Offline {
            kubernetes: self.kubernetes.as_ref().map(|version| version.parse().unwrap()),
            user: self.user.clone().leak(),
            ..Offline::with_config(&self.config.as_ref().map(Value::to_string).unwrap_or_default())
        };
        let (job, old) = (self.job_with(change), self.job_with(&json!({})));
        let answer = server.admit(&job, (operation == Operation::Update).then_some(&old));
        if answer.is_allowed() && (operation == Operation::Update || job["kind"] == "Pod") && answer.body != job {
            writeln!(results.words, "patch {}", json_patch::diff(&job, &answer.body)).unwrap();
        }
        let causes = items(&answer.body["details"]["causes"]).iter();
        let denials = causes.map(|cause| ("error", (text(&cause["field"]), text(&cause["message"]))));
        let warnings =
            answer.warnings.iter().map(|warning| ("warning", warning.split_once(": ").unwrap_or(("", warning))));
        let diagnostic = |(severity, (field, said)): (&str, (&str, &str))| {
            let (message, rule) = said.strip_suffix(']').and_then(|rest| rest.rsplit_once(" [")).unwrap_or((said, ""));
            json!({"severity": severity, "rule": rule, "field": field, "message": message})
        };
        denials.chain(warnings).map(diagnostic).collect()
    }
}

/// A diagnostic on one line.
fn words(found: &Value) -> String {
    let [severity, rule, field, message] = ["severity", "rule", "field", "message"].map(|key| text(&found[key]));
    let mut line = format!("{severity} {rule} {field}: {message}");
    if let Some(fix) = found["fix"].as_str() {
        write!(line, "; {fix}").unwrap();
    }
    if !found["edits"].is_null() {
        write!(line, " | {} {}", if found["safe"] == true { "safe" } else { "unsafe" }, found["edits"]).unwrap();
    }
    let shortened = line.replace("spec.replicatedJobs[0].template.spec.template.spec", "POD");
    shortened.replace("/spec/replicatedJobs/0/template/spec/template/spec", "POD") + "\n"
}
