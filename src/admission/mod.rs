//! From a review to a verdict.

mod defaults;
mod markers;
mod response;

pub use response::{refusal, respond};

use crate::api::review::{Request, Subject};
use crate::facts::Facts;
use crate::field::Patch;
use crate::rules::debug::{Origin, Write};
use crate::rules::{self, Findings, Mode, Report};
use crate::settings::Settings;

/// Which of the two webhooks is being called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// `POST /mutate`
    Mutate,
    /// `POST /validate`
    Validate,
}

#[derive(Default)]
pub struct Verdict {
    pub findings: Findings,
    pub patch: Patch,
    /// The ephemeral containers that this verdict lets in.
    pub entries: Vec<Entry>,
}

/// Who put which image into which pod, for the audit log.
#[derive(serde::Serialize)]
pub struct Entry {
    pub user: String,
    pub pod: String,
    pub container: String,
    pub image: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
}

impl Verdict {
    pub fn is_allowed(&self) -> bool {
        self.findings.count(Mode::Enforce) == 0
    }
}

pub fn judge(stage: Stage, request: &Request<'_>, settings: &Settings, facts: &Facts) -> Verdict {
    let report = Report::new(settings, request.namespace, facts.kubernetes);
    let mut verdict = Verdict::default();
    let patch = &mut verdict.patch;
    match (stage, request.subject) {
        (Stage::Mutate, Subject::JobSet) => defaults::jobset(patch, request),
        (Stage::Mutate, Subject::EphemeralJob) => defaults::ephemeral_job(patch, request, settings),
        (Stage::Mutate, Subject::NewPod) => markers::new_pod(patch, request.object),
        (Stage::Validate, Subject::JobSet) => rules::jobset::check(&report, request.object, request.old, facts),
        (Stage::Validate, Subject::EphemeralJob) => rules::ephemeral_job::check(&report, request, facts),
        (_, Subject::EphemeralContainers) => {
            let write = Write::read(request, settings, &facts.jobs);
            rules::debug::names_and_markers(&report, request, &write, &facts.jobs);
            if stage == Stage::Mutate {
                write.additions.iter().for_each(|addition| markers::ephemeral(patch, addition, request.username()));
            } else {
                rules::debug::by_hand(&report, request, &write, &facts.jobs);
                verdict.entries = if report.has_denials() { Vec::new() } else { entries(request, &write) };
            }
        }
        (Stage::Validate, Subject::NewPod) | (_, Subject::Other) => {}
    }
    Verdict { findings: report.finish(), ..verdict }
}

fn entries(request: &Request<'_>, write: &Write<'_>) -> Vec<Entry> {
    let entries = write.additions.iter().map(|addition| {
        let (user, job) = match addition.origin {
            Origin::Hand => (None, None),
            Origin::Job(job) => (job.requested_by.as_deref(), Some(job.name.as_str())),
            Origin::UnknownJob(uid) => (None, Some(uid)),
        };
        Entry {
            user: user.unwrap_or(request.username()).to_owned(),
            pod: format!("{}/{}", request.namespace, request.name),
            container: addition.container.get("name").text().to_owned(),
            image: addition.container.get("image").text().to_owned(),
            job: job.map(str::to_owned),
        }
    });
    entries.collect()
}
