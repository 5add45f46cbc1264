//! Which Jobs `--rehearse` dry-runs for the input.

use super::file;
use super::input::{self, Input};
use super::judge::{self, Options};
use super::rehearsal::RehearsalJob;
use crate::api::review::Subject;
use crate::document::Document;
use crate::finding::Mode;
use crate::manifest::Object;
use crate::rules::preflight::rehearsal::PREFLIGHT_REHEARSAL;
use crate::workload;

pub fn for_input(input: &Input, options: &Options<'_>) -> Vec<RehearsalJob> {
    let mut trials = Vec::new();
    for file in &input.files {
        file.manifest.for_each_object(|object| {
            if let Ok(job) = object
                && let Some(adapter) = workload::kinds::find(job.api_version, job.kind)
                && adapter.api().api_version() == job.api_version
                && let Some(subject) = input::subject(&job, options.batch_jobs)
            {
                trials.extend(for_job(&file.name, &job, subject, options).unwrap_or_default());
            }
        });
    }
    trials
}

fn for_job(file: &str, job: &Object<'_>, subject: Subject, options: &Options<'_>) -> Option<Vec<RehearsalJob>> {
    let namespace = file::namespace(job).unwrap_or(options.home);
    if options.settings.modes_in(namespace, &options.facts()).for_rule(&PREFLIGHT_REHEARSAL) == Mode::Off {
        return None;
    }
    let json = judge::with_defaults(job, subject, namespace, &options.facts(), options.settings).ok()?;
    let document = Document::parse(json.as_bytes()).ok()?;
    let workload = workload::kinds::read(document.root())?;
    if workload.runs_elsewhere() || workload::kinds::is_judged_with_its_owner(workload) {
        return None;
    }
    let trials = workload.pod_sets().filter(|set| set.pod_count() > 0).filter_map(|set| {
        let spec = set.job_spec?;
        // A Job is its own template, and the whole object is no place to point at.
        let template = Some(spec.parent().path()).filter(|path| !path.0.is_empty());
        Some(RehearsalJob {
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
