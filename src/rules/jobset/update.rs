//! What an update may change.

use std::cell::LazyCell;
use std::fmt::{self, Display};

use crate::api::jobset::is_schema_default;
use crate::api::semantic_eq::{differences, is_same, typed_differences};
use crate::document::{Field, Step};
use crate::rules::{Check, POSITIVE, Report};
use crate::text::words::{Plain, some_of};
use crate::workload::{JobSet, JobTemplate, Outcome, Workload};

rules! {
    /// Most of a JobSet's spec cannot change after it is created. The scheduling fields that Kueue edits can change
    /// while it is suspended, suspending or resuming.
    JOBSET_IMMUTABLE: "jobset/immutable", Enforce, needs Nothing, in Container {
        before: "resources: {requests: {cpu: 1}}",
        fails: "resources: {requests: {cpu: 2}}",
        at: "requests[cpu]",
        passes: "resources: {requests: {cpu: 1000m}}",
    }

    /// To resize an unfinished Indexed Job, change parallelism and completions together. This needs ElasticJobSet.
    JOBSET_ELASTIC: "jobset/elastic", Enforce, needs Setting, in Job {
        before: "{parallelism: 2, completions: 2}",
        config: "jobSetFeatureGates: {ElasticJobSet: true}",
        fails: "{parallelism: 4, completions: 2}",
        at: "completions",
        passes: "{parallelism: 4, completions: 4}",
    }
}

const FIXED: [&str; 6] =
    ["network", "successPolicy", "failurePolicy", "startupPolicy", "managedBy", "volumeClaimPolicies"];

/// The other way to make a change, with what deleting the stored JobSet would lose.
fn start_anew(stored: Workload<'_>) -> String {
    let doomed: Vec<String> =
        stored.claims().into_iter().filter(|claim| claim.retention_path.is_some()).map(|claim| claim.name).collect();
    let lost = match doomed.as_slice() {
        [] => "its pods' logs and local files".to_owned(),
        [only] => format!("its pods' logs and the claim {} with all its data", Plain(only)),
        _ => {
            format!("its pods' logs and the claims {} with all their data", some_of(doomed.iter().map(String::as_str)))
        }
    };
    format!("create a JobSet with another name (deleting this one also deletes {lost}, so copy what you need first)")
}

pub(super) fn check(report: &Report<'_>, new: JobSet<'_>, old: JobSet<'_>) {
    let check = report.check(&JOBSET_IMMUTABLE);
    let restore = fmt::from_fn(|f| write!(f, "undo the change, or {}", start_anew(old.workload())));
    for key in FIXED {
        let (now, before) = (new.spec.get(key), old.spec.get(key));
        // JobSet compares a failure policy only when both versions have one, and copes without.
        if key != "failurePolicy" || (now.exists() && before.exists()) {
            differences(now, before, is_schema_default, &mut |field, _| {
                check.fail(field, "cannot be changed", &restore)
            });
        }
    }

    let list = new.spec.get("replicatedJobs");
    if list.len() != old.spec.get("replicatedJobs").len() {
        return check.fail(list, "cannot have entries added or removed", &restore);
    }
    let is_around_suspension = new.workload().is_suspended() || old.workload().is_suspended();
    let is_queued = !old.workload().queue_label().is_empty();
    let would_conflict = LazyCell::new(|| conflicts_with_kueue(new, old));
    let to_change_placement = |field: Field<'_>| {
        if !is_queued {
            "save a checkpoint, then set spec.suspend to true first (that deletes the running pods)".to_owned()
        } else if field.exists() || *would_conflict {
            let patch = "keep the stored value and change the rest with kubectl patch";
            format!("Kueue edits this when it admits a JobSet, so {patch}, or {}", start_anew(old.workload()))
        } else {
            "use kubectl apply --server-side, because Kueue edits this when it admits a JobSet and a \
                 plain apply undoes that"
                .to_owned()
        }
    };
    let (gates, outcome) = (report.settings.job_set_feature_gates, old.workload().lifecycle().outcome);
    for (job, stored) in new.replicated_jobs().zip(old.replicated_jobs()) {
        typed_differences(job.set.origin, stored.set.origin, is_schema_default, &mut |field, _| {
            if is_placement(field, job) {
                if !is_around_suspension {
                    check.fail(field, "can change only while the JobSet is suspended", to_change_placement(field));
                }
            } else if matches!(field.key(), "parallelism" | "completions") && job.set.is_indexed {
                if gated_change(check, field, "ElasticJobSet", gates.elastic_job_set, &restore) {
                    resize(check.under(&JOBSET_ELASTIC), field, job, outcome);
                }
            } else if is_around_suspension && is_container_resource(field, job) {
                gated_change(check, field, "SuspendedJobResourceMutation", gates.resource_mutation(), &restore);
            } else {
                check.fail(field, "cannot be changed", &restore);
            }
        });
    }
}

/// A server-side apply keeps what Kueue added, unless the manifest has its own value for a field that is owned whole.
fn conflicts_with_kueue(new: JobSet<'_>, old: JobSet<'_>) -> bool {
    new.replicated_jobs().zip(old.replicated_jobs()).any(|(job, stored)| {
        ["nodeSelector", "tolerations"].into_iter().any(|key| {
            let own = job.set.pod.get(key);
            own.exists() && !is_same(own, stored.set.pod.get(key), is_schema_default)
        })
    })
}

/// A change that only one of JobSet's feature gates allows. Returns whether the gate may be on.
fn gated_change(check: Check<'_>, field: Field<'_>, gate: &str, is_on: Option<bool>, restore: impl Display) -> bool {
    match is_on {
        Some(true) => {}
        Some(false) => {
            check.fail(field, format_args!("cannot be changed while jobSetFeatureGates.{gate} is off"), restore)
        }
        None => check.note("which jobgate cannot see").fail(
            field,
            format_args!("can change only with JobSet's {gate} feature gate"),
            format_args!("if it is on, set jobSetFeatureGates.{gate} to true in jobgate's config"),
        ),
    }
    is_on != Some(false)
}

fn is_container_resource(field: Field<'_>, job: JobTemplate<'_>) -> bool {
    let (path, pod) = (field.path().0, job.set.pod.path().0);
    let Some([Step::Key(list), Step::Index(_), Step::Key(part), rest @ ..]) = path.strip_prefix(pod.as_slice()) else {
        return false;
    };
    let is_a_claim = matches!(rest, [Step::Key(key), ..] if key == "claims");
    matches!(list.as_str(), "containers" | "initContainers") && part == "resources" && !is_a_claim
}

/// Whether a field is among those that Kueue edits when it admits or evicts a JobSet.
fn is_placement(field: Field<'_>, job: JobTemplate<'_>) -> bool {
    let (path, pod_template) = (field.path().0, job.spec.get("template").path().0);
    match path.strip_prefix(pod_template.as_slice()) {
        Some([Step::Key(part), Step::Key(key), ..]) => matches!(
            (part.as_str(), key.as_str()),
            ("metadata", "labels" | "annotations") | ("spec", "nodeSelector" | "tolerations" | "schedulingGates")
        ),
        // The whole of the metadata came or went.
        Some([Step::Key(part)]) => part == "metadata" && field.fields().all(|field| is_placement(field, job)),
        _ => false,
    }
}

fn resize(check: Check<'_>, changed: Field<'_>, job: JobTemplate<'_>, outcome: Option<Outcome>) {
    if let Some(outcome) = outcome {
        let outcome = if outcome == Outcome::Failed { "Failed" } else { "Completed" };
        return check.fail(
            changed,
            format_args!("cannot be changed once the JobSet is {outcome}"),
            "create a new JobSet",
        );
    }
    check.range(changed, POSITIVE);
    let (parallelism, completions) = (job.spec.get("parallelism"), job.spec.get("completions"));
    if parallelism.exists() && completions.exists() && parallelism.int() != completions.int() {
        check.fail(completions, "must equal parallelism when a Job is resized", "change both together");
    }
}
