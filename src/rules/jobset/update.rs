//! What an update may change.

use crate::api::jobset::{JobSet, ReplicatedJob, is_schema_default};
use crate::api::kueue::queue_label;
use crate::field::meaning::differences;
use crate::field::{Node, Step};
use crate::rules::catalogue::{JOBSET_ELASTIC, JOBSET_IMMUTABLE};
use crate::rules::{Check, POSITIVE, Report};

const FIXED: [&str; 6] =
    ["network", "successPolicy", "failurePolicy", "startupPolicy", "managedBy", "volumeClaimPolicies"];
const RECREATE: &str = "restore it, or delete the JobSet and create it again";

pub(super) fn check(report: &Report<'_>, new: JobSet<'_>, old: JobSet<'_>) {
    let check = report.check(&JOBSET_IMMUTABLE);
    for key in FIXED {
        let (now, before) = (new.spec.get(key), old.spec.get(key));
        // JobSet compares a failure policy only when both versions have one, and copes without.
        if key != "failurePolicy" || (now.exists() && before.exists()) {
            differences(now, before, is_schema_default, &mut |field, _| {
                check.fail(field, "cannot be changed", RECREATE)
            });
        }
    }

    let list = new.spec.get("replicatedJobs");
    if list.len() != old.spec.get("replicatedJobs").len() {
        return check.fail(list, "cannot gain or lose entries", RECREATE);
    }
    let is_around_suspension = new.is_suspended() || old.is_suspended();
    let to_change_placement = if queue_label(old).is_empty() {
        "set spec.suspend to true first"
    } else {
        "Kueue edits this when it admits a JobSet, so keep the stored value, or delete the JobSet and create it again"
    };
    for (job, stored) in new.replicated_jobs().zip(old.replicated_jobs()) {
        let may_resize = report.settings.job_set_feature_gates.elastic_job_set == Some(true) && job.is_indexed();
        differences(job.node, stored.node, is_schema_default, &mut |field, _| match field.key() {
            _ if is_placement(field, job) && is_around_suspension => {}
            _ if is_placement(field, job) => {
                check.fail(field, "can change only while the JobSet is suspended", to_change_placement);
            }
            "parallelism" | "completions" if may_resize => resize(check.under(&JOBSET_ELASTIC), field, job, old),
            "parallelism" | "completions" if job.is_indexed() => {
                check.fail(field, "cannot be changed while jobSetFeatureGates.ElasticJobSet is off", RECREATE);
            }
            _ => check.fail(field, "cannot be changed", RECREATE),
        });
    }
}

/// Whether a field is among those that Kueue edits when it admits or evicts a JobSet.
fn is_placement(field: Node<'_>, job: ReplicatedJob<'_>) -> bool {
    let (path, pod_template) = (field.path().0, job.job.get("template").path().0);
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

fn resize(check: Check<'_>, changed: Node<'_>, job: ReplicatedJob<'_>, old: JobSet<'_>) {
    if let Some(outcome) = old.outcome() {
        return check.fail(
            changed,
            format_args!("cannot be changed once the JobSet is {outcome}"),
            "create a new JobSet",
        );
    }
    check.range(changed, POSITIVE);
    let (parallelism, completions) = (job.job.get("parallelism"), job.job.get("completions"));
    if parallelism.exists() && completions.exists() && parallelism.int() != completions.int() {
        check.fail(completions, "must equal parallelism when a Job is resized", "change both together");
    }
}
