//! Which Jobs to dry-run for the input, and what to make of the answers.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::input::{self, Input};
use super::judge::{self, Options};
use crate::api::kinds;
use crate::api::refusal::Cause;
use crate::document::{Document, Path};
use crate::finding::Mode;
use crate::manifest::Object;
use crate::rules::preflight::rehearsal::{PREFLIGHT_REHEARSAL, Refusal};
use crate::workload;

/// A file's name, and where in it an object starts.
type Position = (String, usize);

/// One set's first Job.
pub struct Trial {
    position: Position,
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

pub fn trials(input: &Input, options: &Options<'_>) -> Vec<Trial> {
    let is_wanted = |object: &Object<'_>| {
        let is_a_jobset = object.kind == kinds::JOBSET.name && object.api_version == kinds::JOBSET.api_version();
        is_a_jobset || (options.batch_jobs && kinds::is_batch(object.api_version, object.kind))
    };
    let mut trials = Vec::new();
    for file in &input.files {
        file.manifest.for_each_object(|object| {
            if let Some(job) = object.ok().filter(is_wanted) {
                trials.extend(trials_of(&file.name, &job, options).unwrap_or_default());
            }
        });
    }
    trials
}

fn trials_of(file: &str, job: &Object<'_>, options: &Options<'_>) -> Option<Vec<Trial>> {
    let namespace = input::namespace(job).unwrap_or(options.home);
    if options.settings.modes_in(namespace, &options.facts()).for_rule(&PREFLIGHT_REHEARSAL) == Mode::Off {
        return None;
    }
    let json = if job.kind == kinds::JOBSET.name {
        judge::with_defaults(job, namespace, &options.facts(), options.settings).ok()?
    } else {
        job.to_json().ok()?
    };
    let document = Document::parse(json.as_bytes()).ok()?;
    let workload = workload::kinds::read(document.root())?;
    if workload.runs_elsewhere() || workload::kinds::is_judged_with_its_owner(workload) {
        return None;
    }
    let trials = workload.pod_sets().filter(|set| set.pod_count() > 0).filter_map(|set| {
        let spec = set.job_spec?;
        // A Job is its own template, and the whole object is no place to point at.
        let template = Some(spec.parent().path()).filter(|path| !path.0.is_empty());
        Some(Trial {
            position: (file.to_owned(), job.span().start),
            namespace: namespace.to_owned(),
            job: set.first_job(namespace)?,
            set: set.origin.path(),
            job_template: template.unwrap_or_else(|| spec.path()),
            pod_template: spec.get("template").path(),
        })
    });
    Some(trials.collect())
}

impl Rehearsal {
    pub fn from_answers(input: &Input, home: &str, answers: Vec<(Trial, Vec<Refusal>)>) -> Self {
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
                    objects.push((object.kind, input::namespace(&object).unwrap_or(home), object.metadata("name")));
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
