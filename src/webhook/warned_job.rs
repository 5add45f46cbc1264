//! What is kept of a job that was admitted with warnings, and how to tell that the write was then stored.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::admission::{Stage, Verdict};
use crate::api::kinds::{self, Kind};
use crate::api::review::{Request, Subject};
use crate::cluster::event::MAX_NOTE_BYTES;
use crate::document::Field;
use crate::finding::{Finding, Findings, Mode};
use crate::text::format::is_dns_part;
use crate::text::words::{clipped, counted};
use crate::workload;

/// Further warnings of one write are only counted.
const MAX_NOTES: usize = 5;
const MAX_NAME_BYTES: usize = 253;

pub(super) struct WarnedJob {
    pub kind: Kind,
    /// `None` for a kind that is cluster-wide.
    pub namespace: Option<String>,
    pub name: String,
    pub uid: String,
    pub notes: Vec<String>,
    change: Change,
}

/// What the write does, as far as the object's metadata shows it.
#[derive(Hash)]
enum Change {
    Creation,
    Spec { generation: i64 },
    Annotations { digest: u64 },
}

impl WarnedJob {
    /// By the validating stage, the API server has set the uid, the generation and a generated name.
    pub fn from_verdict(stage: Stage, request: &Request<'_>, verdict: &Verdict) -> Option<Self> {
        let has_warnings = verdict.findings.count(Mode::Warn) > 0;
        if !has_warnings || !verdict.is_allowed() || request.is_dry_run || stage != Stage::Validate {
            return None;
        }
        let kind = match request.subject {
            Subject::JobSet | Subject::Batch | Subject::Operator => {
                workload::kinds::find_in_group(request.group, request.kind)?.api()
            }
            Subject::EphemeralJob => kinds::EPHEMERAL_JOB,
            _ => return None,
        };
        let metadata = request.object.get("metadata");
        let namespace = kind.is_namespaced.then_some(request.namespace);
        let (name, uid) = (metadata.get("name").text(), metadata.get("uid").text());
        // No stored object has other names than these, and they go into a URL.
        let is_name = |text: &str| text.len() <= MAX_NAME_BYTES && text.split('.').all(is_dns_part);
        if !namespace.into_iter().chain([name, uid]).all(is_name) {
            return None;
        }
        Some(Self {
            kind,
            namespace: namespace.map(str::to_owned),
            name: name.to_owned(),
            uid: uid.to_owned(),
            notes: notes(&verdict.findings, request.subject),
            change: Change::between(request.old.map(|old| old.get("metadata")), metadata),
        })
    }

    /// Whether the object with this metadata has taken the write.
    pub fn is_stored_in(&self, metadata: Field<'_>) -> bool {
        metadata.get("uid").text() == self.uid && self.change.shows_in(metadata)
    }

    /// The same for each review of one write, of which the API server sends several after a conflict.
    pub fn key(&self, note: &str) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.uid, &self.change, note).hash(&mut hasher);
        hasher.finish()
    }
}

impl Change {
    fn between(old: Option<Field<'_>>, new: Field<'_>) -> Self {
        match old {
            None => Self::Creation,
            Some(old) if generation_of(old) < generation_of(new) => Self::Spec { generation: generation_of(new) },
            Some(_) => Self::Annotations { digest: digest_of_annotations(new) },
        }
    }

    fn shows_in(&self, metadata: Field<'_>) -> bool {
        match *self {
            Self::Creation => true,
            Self::Spec { generation } => generation_of(metadata) >= generation,
            Self::Annotations { digest } => digest_of_annotations(metadata) == digest,
        }
    }
}

fn generation_of(metadata: Field<'_>) -> i64 {
    metadata.get("generation").int().unwrap_or_default()
}

/// The API server always writes them in the order of their keys.
fn digest_of_annotations(metadata: Field<'_>) -> u64 {
    let mut hasher = DefaultHasher::new();
    for annotation in metadata.get("annotations").fields() {
        (annotation.key(), annotation.text()).hash(&mut hasher);
    }
    hasher.finish()
}

fn notes(findings: &Findings, subject: Subject) -> Vec<String> {
    let mut notes: Vec<String> = findings.in_mode(Mode::Warn).take(MAX_NOTES).map(note).collect();
    if let more @ 1.. = findings.count(Mode::Warn) - notes.len() {
        let flag = if subject == Subject::Batch { " --batch-jobs" } else { "" };
        notes.push(format!("and {}; run jobgate check --live{flag} to see them", counted(more, "more warning")));
    }
    notes
}

/// As kubectl prints the warning. One that is too long keeps its rule.
fn note(finding: &Finding) -> String {
    let text = format!("{}: {}; {}", finding.path, finding.problem, finding.advice_for_an_event());
    let rule = format!(" [{}]", finding.rule.id);
    format!("{}{rule}", clipped(&text, MAX_NOTE_BYTES - rule.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Document;

    fn shows(old: &str, new: &str, stored: &str) -> bool {
        let [old, new, stored] = [old, new, stored].map(|json| Document::parse(json.as_bytes()).unwrap());
        Change::between(Some(old.root()), new.root()).shows_in(stored.root())
    }

    #[test]
    fn an_update_that_was_refused_later_does_not_count_as_stored() {
        let old = r#"{"generation": 1, "resourceVersion": "7"}"#;
        let with_new_status = r#"{"generation": 1, "resourceVersion": "8"}"#;
        for new in [r#"{"generation": 2}"#, r#"{"generation": 1, "annotations": {"a": "b"}}"#] {
            assert!(shows(old, new, new));
            assert!(!shows(old, new, with_new_status));
        }
    }
}
