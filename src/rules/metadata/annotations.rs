//! Annotations that look like an instruction to jobgate, JobSet or Kueue, and that nothing reads.

use std::fmt;

use crate::api::ephemeral_job::annotation::{
    NODE_CONDITIONS, ORDER, PER, REPORT_NODE_CONDITION, REQUESTED_BY, REVISION, TARGETING,
};
use crate::api::jobset::annotation::{BY_NODE_SELECTOR, EXCLUSIVE_TOPOLOGY};
use crate::document::Field;
use crate::policy::Ignored;
use crate::rules::Check;
use crate::text::spelling::{misspelt, nearest};
use crate::text::words::{Quoted, alternatives};
use crate::workload::PodSet;

rules! {
    /// A jobgate.dev annotation must be one that jobgate reads in that place. Each entry of jobgate.dev/ignore must
    /// match a rule. JobSet's and Kueue's annotations must not be misspelt.
    METADATA_UNKNOWN_ANNOTATION: "metadata/unknown-annotation", Warn, needs Nothing, in JobSet {
        fails: "metadata: {annotations: {jobgate.dev/ignroe: jobset/no-pods}}",
        at: "[jobgate.dev/ignroe]",
        passes: "metadata: {annotations: {jobgate.dev/ignore: jobset/no-pods}}",
    }
}

const DOMAIN: &str = "jobgate.dev";
const IGNORE: &str = Ignored::ANNOTATION;
const OF_A_WORKLOAD: [&str; 1] = [IGNORE];
const OF_AN_EPHEMERAL_JOB: [&str; 7] =
    [IGNORE, NODE_CONDITIONS, REVISION, ORDER, PER, REPORT_NODE_CONDITION, REQUESTED_BY];
const NAMESPACE_LABELS: [&str; 2] = ["jobgate.dev/markers", "jobgate.dev/batch-jobs"];

/// Those that people write. A newer release has more, so only a near miss of one of these is a slip.
const OF_JOBSET_AND_KUEUE: [&str; 13] = [
    EXCLUSIVE_TOPOLOGY,
    BY_NODE_SELECTOR,
    "kueue.x-k8s.io/podset-required-topology",
    "kueue.x-k8s.io/podset-preferred-topology",
    "kueue.x-k8s.io/podset-unconstrained-topology",
    "kueue.x-k8s.io/podset-slice-required-topology",
    "kueue.x-k8s.io/podset-slice-required-topology-constraints",
    "kueue.x-k8s.io/podset-slice-size",
    "kueue.x-k8s.io/podset-group-name",
    "kueue.x-k8s.io/admission-gated-by",
    "kueue.x-k8s.io/elastic-job",
    "kueue.x-k8s.io/job-min-parallelism",
    "kueue.x-k8s.io/job-completions-equal-parallelism",
];

/// Takes the metadata of a JobSet, a Job or a CronJob.
pub fn check_workload(check: Check<'_>, metadata: Field<'_>) {
    metadata.get("annotations").fields().for_each(|annotation| inspect(check, annotation, &OF_A_WORKLOAD));
}

pub fn check_ephemeral_job(check: Check<'_>, metadata: Field<'_>) {
    for annotation in metadata.get("annotations").fields() {
        let key = annotation.key();
        // ephemeraljob/targeting denies these, since the job would enter pods that it was meant to leave alone.
        let is_denied = key.starts_with("jobgate.dev/") && misspelt(key, TARGETING).is_some();
        if !is_denied {
            inspect(check, annotation, &OF_AN_EPHEMERAL_JOB);
        }
    }
}

pub fn check_templates(check: Check<'_>, set: PodSet<'_>) {
    let templates = set.job_metadata().into_iter().chain([set.pod_metadata]);
    for annotation in templates.flat_map(|metadata| metadata.get("annotations").fields()) {
        if annotation.key() != IGNORE {
            inspect(check, annotation, &OF_A_WORKLOAD);
        } else if set.workload.metadata.get("annotations").get(IGNORE).str() != annotation.str() {
            // Tools copy an object's annotations to its templates, which does no harm.
            let fix = "move it to the object's own metadata.annotations";
            check.under(&METADATA_UNKNOWN_ANNOTATION).fail(annotation, "has no effect on a template", fix);
        }
    }
}

fn inspect(check: Check<'_>, annotation: Field<'_>, read_here: &[&str]) {
    let (check, key) = (check.under(&METADATA_UNKNOWN_ANNOTATION), annotation.key());
    if key == IGNORE {
        ignored_rules(check, annotation);
    } else if key.starts_with("jobg") && !read_here.contains(&key) {
        not_read(check, annotation, read_here);
    } else if key.starts_with("kue") || key.starts_with("alpha.jobs") {
        near_miss(check, annotation);
    }
}

fn not_read(check: Check<'_>, annotation: Field<'_>, read_here: &[&str]) {
    let key = annotation.key();
    let Some((domain, name)) = key.split_once('/') else { return };
    let names = || read_here.iter().filter_map(|known| known.split_once('/')).map(|(_, name)| name);
    if domain != DOMAIN {
        // Under a company's domain, such as jobgate.example.com, the key is somebody else's.
        if domain.matches('.').count() <= 1 && names().any(|known| known == name) {
            check.fail(annotation, "does not have jobgate's prefix", format_args!("did you mean {DOMAIN}/{name}?"));
        }
    } else if NAMESPACE_LABELS.contains(&key) {
        check.fail(annotation, "has no effect here", "set it as a label on the namespace");
    } else if OF_AN_EPHEMERAL_JOB.contains(&key) {
        check.fail(annotation, "has an effect only on an EphemeralJob", "remove it");
    } else {
        let fix = fmt::from_fn(|f| match misspelt(name, names()) {
            Some(meant) => write!(f, "did you mean {DOMAIN}/{meant}?"),
            None => write!(f, "remove it, or use {}", alternatives(read_here)),
        });
        check.fail(annotation, "is not an annotation that jobgate reads", fix);
    }
}

fn near_miss(check: Check<'_>, annotation: Field<'_>) {
    let key = annotation.key();
    // A key that goes on from a known one, as a plural does, may be new.
    if OF_JOBSET_AND_KUEUE.iter().any(|known| key.starts_with(known)) {
        return;
    }
    let of_like_length = OF_JOBSET_AND_KUEUE.into_iter().filter(|known| known.len().abs_diff(key.len()) <= 2);
    if let Some((meant, ..=2)) = nearest(key, of_like_length) {
        check.fail(annotation, "is not a known annotation", format_args!("did you mean {meant}?"));
    }
}

fn ignored_rules(check: Check<'_>, annotation: Field<'_>) {
    let Some(all_rules) = check.all_rules() else { return };
    for entry in annotation.text().split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
        let ignored = Ignored::read(entry);
        if all_rules.iter().any(|rule| ignored.covers(rule)) {
            continue;
        }
        let fix = fmt::from_fn(|f| {
            let known = all_rules.iter().flat_map(|rule| [rule.id, rule.family()]);
            let (meant, _) = nearest(entry.trim_end_matches(['/', '*']), known).unwrap_or_default();
            write!(f, "the nearest is {meant}, and `jobgate explain` lists them all")
        });
        check.about(entry).fail(annotation, format_args!("{} matches no rule", Quoted(entry)), fix);
    }
}
