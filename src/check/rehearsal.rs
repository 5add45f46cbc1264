//! A dry run of a Job, and what to make of the answers.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::file;
use super::input::Input;
use crate::api::refusal::Cause;
use crate::document::Path;
use crate::manifest::Object;
use crate::rules::preflight::rehearsal::Refusal;

/// A file's name, and where in it an object starts.
type Position = (String, usize);

/// One set's first Job.
pub struct RehearsalJob {
    pub(super) position: Position,
    pub namespace: String,
    pub job: Value,
    pub set: Path,
    pub job_template: Path,
    pub pod_template: Path,
}

#[derive(Default)]
pub struct Rehearsal {
    refusals: BTreeMap<Position, Vec<Refusal>>,
    /// What could not be tried, and why.
    pub notes: BTreeSet<String>,
}

impl Rehearsal {
    pub fn from_answers(input: &Input, home: &str, answers: Vec<(RehearsalJob, Vec<Refusal>)>) -> Self {
        let (mut rehearsal, shipped) = (Self::default(), ObjectsInFiles::collect(input, home));
        for (trial, refusals) in answers {
            for refusal in refusals {
                let note = |why: &str| format!("a {} in {} was not rehearsed: {why}", refusal.child, trial.namespace);
                if let Some(kind) = shipped.bearing_on(&refusal.cause, &trial.namespace) {
                    rehearsal.notes.insert(note(&format!("it needs a {kind} that has not been applied yet")));
                } else if matches!(refusal.cause, Cause::NoVerdict | Cause::UnknownOwner) {
                    rehearsal.notes.insert(note(&refusal.message));
                } else if refusal.cause != Cause::Busy {
                    rehearsal.refusals.entry(trial.position.clone()).or_default().push(refusal);
                }
            }
        }
        rehearsal
    }

    pub fn refusals_of(&self, file: &str, object: &Object<'_>) -> &[Refusal] {
        self.refusals.get(&(file.to_owned(), object.span().start)).map_or(&[], Vec::as_slice)
    }
}

/// The kind, namespace and name of each object in the files.
struct ObjectsInFiles<'a>(Vec<(&'a str, &'a str, &'a str)>);

impl<'a> ObjectsInFiles<'a> {
    fn collect(input: &'a Input, home: &'a str) -> Self {
        let mut objects = Vec::new();
        for file in &input.files {
            file.manifest.for_each_object(|object| {
                if let Ok(object) = object {
                    objects.push((object.kind, file::namespace(&object).unwrap_or(home), object.metadata("name")));
                }
            });
        }
        Self(objects)
    }

    /// The kind of an object that the files would create or change first, and so may lift the refusal.
    fn bearing_on(&self, cause: &Cause, namespace: &str) -> Option<&'a str> {
        let bears = |&&(kind, its_namespace, name): &&(&str, &str, &str)| {
            let is_here = its_namespace == namespace;
            match cause {
                Cause::PodSecurity => kind == "Namespace" && name == namespace,
                Cause::LimitRange => is_here && kind == "LimitRange",
                Cause::Quota => is_here && matches!(kind, "LimitRange" | "ResourceQuota"),
                Cause::Missing { kind: wanted, name: named } => {
                    kind == *wanted && name == named && (is_here || kind != "ServiceAccount")
                }
                _ => false,
            }
        };
        match cause {
            // A controller makes it, soon after the namespace.
            Cause::Missing { kind: "ServiceAccount", name } if name == "default" => Some("ServiceAccount"),
            _ => self.0.iter().find(bears).map(|(kind, ..)| *kind),
        }
    }
}

#[cfg(test)]
mod tests;
