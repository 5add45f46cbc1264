//! From a review to a verdict.

mod defaults;
mod markers;
mod response;
mod verdict;

pub use response::{admit_unjudged, deny_for_now, refusal, respond};
pub use verdict::{Entry, Verdict};

use std::sync::Arc;

use crate::api::review::{Request, Subject};
use crate::document::{Field, MAX_PATCH, Patch};
use crate::facts::Facts;
use crate::policy::{Ignored, Modes, Settings};
use crate::rules::debug::{DebugRequest, Origin};
use crate::rules::ephemeral_job::EJOB_CONTAINERS;
use crate::rules::jobset::JOBSET_REPLICATED_JOBS;
use crate::rules::{self, Report, proof};
use crate::text::words::clipped;
use crate::workload::{self, Workload};

/// Which of the two webhooks is being called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// `POST /mutate`
    Mutate,
    /// `POST /validate`
    Validate,
}

pub fn judge(stage: Stage, request: &Request<'_>, settings: &Settings, facts: &Facts<'_>) -> Verdict {
    let mut verdict = judge_once(stage, request, settings, facts);
    let judge_copy =
        |copy: Field<'_>| judge_once(stage, &Request { object: copy, ..*request }, settings, facts).findings;
    let proofs = proof::prove(request.object, &mut verdict.findings, &judge_copy);
    proof::keep_the_tightest(&mut verdict.findings, proofs);
    verdict
}

fn judge_once(stage: Stage, request: &Request<'_>, settings: &Settings, facts: &Facts<'_>) -> Verdict {
    let kubernetes = if is_validated_elsewhere(request) { None } else { facts.kubernetes };
    let mut report = Report::with_modes(modes(request, settings, facts), request.namespace, kubernetes);
    report.all_rules = Some(&rules::catalogue::ALL);
    let mut verdict = Verdict::default();
    let patch = &mut verdict.patch;
    match (stage, request.subject) {
        (Stage::Mutate, Subject::JobSet) => defaults::jobset(patch, request),
        (Stage::Mutate, Subject::EphemeralJob) => defaults::ephemeral_job(patch, request, settings),
        (Stage::Mutate, Subject::NewPod) => markers::new_pod(patch, request.object),
        (Stage::Validate, Subject::JobSet | Subject::Batch | Subject::Operator) => {
            rules::validate_workload(&report, request, facts)
        }
        (Stage::Validate, Subject::EphemeralJob) => rules::ephemeral_job::check(&report, request, facts),
        (_, Subject::EphemeralContainers) => {
            let jobs = rules::debug::jobs(request, settings, facts, stage == Stage::Validate);
            let write = DebugRequest::read(request, settings, &jobs.all);
            rules::debug::names_and_markers(&report, request, &write);
            if stage == Stage::Mutate {
                rules::debug::pod_security(&report, &write, facts);
                markers::ephemeral(patch, request.object, &write.additions, request.username());
            } else {
                rules::debug::by_hand(&report, request, &write, jobs.may_be_stale);
                verdict.entries = if report.has_denials() { Vec::new() } else { entries(request, &write) };
            }
        }
        (Stage::Validate, Subject::EphemeralJobStatus) => rules::ephemeral_job::status(&report, request, facts),
        (Stage::Validate, Subject::NewPod)
        | (Stage::Mutate, Subject::EphemeralJobStatus | Subject::Batch | Subject::Operator)
        | (_, Subject::Other) => {}
    }
    if verdict.patch.is_cut_short() {
        oversized(&report, request, &mut verdict.patch);
    }
    Verdict { findings: report.finish(), ..verdict }
}

/// Whether the API server that first sees the workload's templates is another cluster's, of an unknown version.
fn is_validated_elsewhere(request: &Request<'_>) -> bool {
    let Some(kind) = workload::kinds::find_in_group(request.group, request.kind) else { return false };
    let workload = Workload::new(kind, request.object);
    workload.is_custom_resource() && workload.runs_elsewhere()
}

fn modes<'a>(request: &Request<'a>, settings: &'a Settings, facts: &Facts<'_>) -> Modes<'a> {
    let annotated = match request.subject {
        // No rule judges these, and a new pod must not wait for a look-up of its namespace.
        Subject::NewPod | Subject::Other => return settings.global_modes(),
        // The API server ignores the metadata in a write to a subresource.
        Subject::EphemeralContainers | Subject::EphemeralJobStatus => request.old.unwrap_or(request.object),
        Subject::JobSet | Subject::Batch | Subject::Operator | Subject::EphemeralJob => request.object,
    };
    let ignore = annotated.get("metadata").get("annotations").get(Ignored::ANNOTATION);
    let modes = settings.modes_in(request.namespace, facts).ignoring(ignore.text());
    // An operator may change a template in ways that jobgate does not know.
    if request.subject == Subject::Operator { modes.warning_by_default() } else { modes }
}

/// A job needs its defaults, and is refused. A pod goes on with no markers, for the API server to judge.
fn oversized(report: &Report<'_>, request: &Request<'_>, patch: &mut Patch) {
    let rule = match request.subject {
        Subject::JobSet => &JOBSET_REPLICATED_JOBS,
        Subject::EphemeralJob => &EJOB_CONTAINERS,
        _ => {
            *patch = Patch::default();
            return;
        }
    };
    let problem = format_args!("is too large: its defaults would need more than {} MiB", MAX_PATCH >> 20);
    report.check(rule).fail(request.object.get("spec"), problem, "split it into several smaller objects");
}

fn entries(request: &Request<'_>, write: &DebugRequest<'_>) -> Vec<Entry> {
    // Longer than any real name, and short enough to be repeated for each container.
    let short = |text| clipped(text, 512);
    let caller: Arc<str> = short(request.username()).into();
    let pod: Arc<str> = format!("{}/{}", short(request.namespace), short(request.name)).into();
    let entries = write.additions.iter().map(|addition| {
        let (user, job) = match addition.origin {
            Origin::Hand => (None, None),
            Origin::Job(job) => (job.requested_by.as_deref(), Some(job.name.as_str())),
            Origin::UnknownJob(uid) => (None, Some(uid)),
        };
        Entry {
            user: user.map_or_else(|| Arc::clone(&caller), |user| short(user).into()),
            pod: Arc::clone(&pod),
            container: short(addition.container.get("name").text()).to_owned(),
            image: short(addition.container.get("image").text()).to_owned(),
            job: job.map(|job| short(job).to_owned()),
        }
    });
    entries.collect()
}
