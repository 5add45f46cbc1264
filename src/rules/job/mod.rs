//! Rules for the Jobs of a pod set.

pub mod pod_failure_policy;
pub mod selector;
pub mod success_policy;

use super::{Check, NOT_NEGATIVE};
use crate::text::format::CONTROLLER_NAME;
use crate::workload::PodSet;

rules! {
    /// A Job's counts, limits and deadlines are in range.
    JOB_COUNTS: "job/counts", Enforce, needs Nothing, in Job {
        fails: "backoffLimit: -1",
        at: "backoffLimit",
        passes: "backoffLimit: 0",
    }

    /// An Indexed Job has completions, and only an Indexed Job has limits for each index. JobSet defaults to Indexed.
    JOB_COMPLETION_MODE: "job/completion-mode", Enforce, needs Nothing, in Job {
        fails: "parallelism: 4",
        at: "completions",
        passes: "{parallelism: 4, completions: 4}",
    }

    /// A Job's pods restart OnFailure or Never, and Never under a podFailurePolicy. JobSet defaults to OnFailure.
    JOB_RESTART_POLICY: "job/restart-policy", Enforce, needs Nothing, in Job {
        fails: "podFailurePolicy: {rules: []}",
        at: "restartPolicy",
        passes: "{podFailurePolicy: {rules: []}, template: {spec: {restartPolicy: Never}}}",
    }

    /// A Job's managedBy names a controller by domain and path.
    JOB_MANAGED_BY: "job/managed-by", Enforce, needs Nothing, in Job {
        fails: "managedBy: me",
        at: "managedBy",
        passes: "managedBy: example.com/controller",
    }
}

const MAX_INDEXES_AT_ONCE: i64 = 100_000;
/// The ceiling on parallelism and failures once failed indexes are tracked among very many.
const MAX_WHEN_HUGE: i64 = 10_000;

pub fn check(check: Check<'_>, job: PodSet<'_>) {
    counts(check.under(&JOB_COUNTS), job);
    completion_mode(check.under(&JOB_COMPLETION_MODE), job);
    restart_policy(check.under(&JOB_RESTART_POLICY), job);
    check.under(&JOB_MANAGED_BY).format(job.job.get("managedBy"), &CONTROLLER_NAME);
    pod_failure_policy::check(check, job);
    success_policy::check(check, job);
    selector::check(check, job);
}

fn counts(check: Check<'_>, job: PodSet<'_>) {
    for count in job.job.fields() {
        match count.key() {
            "parallelism" if job.is_indexed() => check.range(count, 0..=MAX_INDEXES_AT_ONCE),
            "maxFailedIndexes" => {
                check.range(count, 0..=job.completions().unwrap_or(i64::MAX).clamp(0, MAX_INDEXES_AT_ONCE))
            }
            "parallelism" | "completions" | "activeDeadlineSeconds" | "ttlSecondsAfterFinished" => {
                check.range(count, NOT_NEGATIVE)
            }
            "backoffLimit" | "backoffLimitPerIndex" => check.range(count, NOT_NEGATIVE),
            _ => {}
        }
    }
    let (per_index, failures) = (job.job.get("backoffLimitPerIndex"), job.job.get("maxFailedIndexes"));
    if failures.exists() && !per_index.exists() {
        check.fail(per_index, "is required when maxFailedIndexes is set", "set it, or remove maxFailedIndexes");
    }
    if per_index.exists() && job.completions() > Some(MAX_INDEXES_AT_ONCE) {
        check.required_range(failures, 0..=MAX_WHEN_HUGE);
        check.range(job.job.get("parallelism"), 0..=MAX_WHEN_HUGE);
    }
}

fn completion_mode(check: Check<'_>, job: PodSet<'_>) {
    let mode = job.job.get("completionMode");
    check.one_of(mode, &["Indexed", "NonIndexed"]);
    if job.is_indexed() && job.completions().is_none() {
        check.fail(
            job.job.get("completions"),
            "is required for an Indexed Job, and JobSet makes Jobs Indexed by default",
            "set it to the same number as parallelism, or set completionMode: NonIndexed",
        );
    }
    if mode.text() == "NonIndexed" {
        for key in ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"] {
            check.forbidden(job.job.get(key), "on a NonIndexed Job");
        }
    }
}

fn restart_policy(check: Check<'_>, job: PodSet<'_>) {
    let field = job.pod.get("restartPolicy");
    match job.restart_policy() {
        "Always" => check.fail(field, "is Always, so the Job could never finish", "use OnFailure or Never"),
        "OnFailure" if job.job.get("podFailurePolicy").exists() => {
            check.fail(
                field,
                "is OnFailure, JobSet's default, but a podFailurePolicy needs Never",
                "set restartPolicy: Never",
            );
        }
        _ => check.optional_one_of(field, &["OnFailure", "Never"]),
    }
}
