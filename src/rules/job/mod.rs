//! Rules for the Jobs of a pod set.

mod name;
pub mod pod_failure_policy;
pub mod selector;
pub mod success_policy;

use super::{Check, NOT_NEGATIVE};
use crate::api::kinds;
use crate::document::Edit;
use crate::finding::Fix;
use crate::text::format::CONTROLLER_NAME;
use crate::workload::JobTemplate;

rules! {
    /// A Job's counts, limits and deadlines must be in the allowed range.
    JOB_COUNTS: "job/counts", Enforce, needs Nothing, blocks Creation by Invalid, in Job {
        fails: "backoffLimit: -1",
        at: "backoffLimit",
        passes: "backoffLimit: 0",
    }

    /// An Indexed Job must set completions. Only an Indexed Job may set limits for each index. JobSet defaults to
    /// Indexed.
    JOB_COMPLETION_MODE: "job/completion-mode", Enforce, needs Nothing, blocks Creation by Invalid, in Job {
        fails: "parallelism: 4",
        at: "completions",
        passes: "{parallelism: 4, completions: 4}",
    }

    /// A Job's restartPolicy must be OnFailure or Never. With a podFailurePolicy, it must be Never. JobSet defaults to
    /// OnFailure.
    JOB_RESTART_POLICY: "job/restart-policy", Enforce, needs Nothing, blocks Creation by Invalid, in Job {
        fails: "podFailurePolicy: {rules: []}",
        at: "restartPolicy",
        passes: "{podFailurePolicy: {rules: []}, template: {spec: {restartPolicy: Never}}}",
    }

    /// A Job's managedBy must be a domain and a path, such as example.com/controller.
    JOB_MANAGED_BY: "job/managed-by", Enforce, needs Nothing, blocks Creation by Invalid, in Job {
        fails: "managedBy: me",
        at: "managedBy",
        passes: "managedBy: example.com/controller",
    }

    /// The name of a job must be short enough for the names, labels and host names that are generated from
    /// it.
    JOB_NAME: "job/name", Enforce, needs Nothing, blocks Creation by Invalid, in CronJob {
        fails: "{metadata: {name: llama-3.1}, spec: {jobTemplate: {spec: {completionMode: Indexed, completions: 2}}}}",
        at: "metadata.name",
        passes: "{metadata: {name: llama-3-1}, spec: {jobTemplate: {spec: {completionMode: Indexed, completions: 2}}}}",
    }
}

const MAX_INDEXES_AT_ONCE: i64 = 100_000;
/// The ceiling on parallelism and failures once failed indexes are tracked among very many.
const MAX_WHEN_HUGE: i64 = 10_000;

pub fn check(check: Check<'_>, job: JobTemplate<'_>) {
    counts(check.under(&JOB_COUNTS), job);
    completion_mode(check.under(&JOB_COMPLETION_MODE), job);
    restart_policy(check.under(&JOB_RESTART_POLICY), job);
    check.under(&JOB_MANAGED_BY).format(job.spec.get("managedBy"), &CONTROLLER_NAME);
    pod_failure_policy::check(check, job);
    success_policy::check(check, job);
    selector::check(check, job);
    name::check(check.under(&JOB_NAME), job);
}

fn counts(check: Check<'_>, job: JobTemplate<'_>) {
    for count in job.spec.fields() {
        match count.key() {
            "parallelism" if job.set.is_indexed => check.range(count, 0..=MAX_INDEXES_AT_ONCE),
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
    let (per_index, failures) = (job.spec.get("backoffLimitPerIndex"), job.spec.get("maxFailedIndexes"));
    if failures.exists() && !per_index.exists() {
        check.fail(per_index, "is required when maxFailedIndexes is set", "set it, or remove maxFailedIndexes");
    }
    if per_index.exists() && job.completions() > Some(MAX_INDEXES_AT_ONCE) {
        check.required_range(failures, 0..=MAX_WHEN_HUGE);
        check.range(job.spec.get("parallelism"), 0..=MAX_WHEN_HUGE);
    }
}

fn completion_mode(check: Check<'_>, job: JobTemplate<'_>) {
    let (mode, completions) = (job.spec.get("completionMode"), job.spec.get("completions"));
    check.one_of(mode, &["Indexed", "NonIndexed"]);
    // A CronJob's template is validated with none of a Job's defaults.
    let has_a_default = job.completions().is_some() && !job.set.workload.is_kind(kinds::CRON_JOB);
    if job.set.is_indexed && completions.int().is_none() && !has_a_default {
        let why =
            if job.set.workload.is_kind(kinds::JOBSET) { ", and JobSet makes Jobs Indexed by default" } else { "" };
        check.fail_and_offer(completions, format_args!("is required for an Indexed Job{why}"), || {
            Fix::from("set it to the same number as parallelism, or set completionMode: NonIndexed")
                .with_safe_edits([Edit::set(completions, job.parallelism())])
        });
    }
    if job.set.is_indexed {
        return;
    }
    for field in ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"].map(|key| job.spec.get(key)) {
        if mode.text() == "NonIndexed" {
            check.forbidden(field, "on a NonIndexed Job");
        } else if field.exists() && !mode.exists() {
            let problem = "cannot be set on a NonIndexed Job, which is the default";
            check.fail(field, problem, "set completionMode: Indexed, or remove it");
        }
    }
}

pub(super) fn restart_policy(check: Check<'_>, job: JobTemplate<'_>) {
    let field = job.set.pod.get("restartPolicy");
    match job.set.restart_policy {
        "Always" => {
            let by_default = if field.is_empty() { " by default" } else { "" };
            let problem = format_args!("is Always{by_default}, so the Job could never finish");
            check.fail(field, problem, "use OnFailure or Never");
        }
        "OnFailure" if job.spec.get("podFailurePolicy").exists() => {
            let whose = if job.set.workload.is_kind(kinds::JOBSET) { " JobSet's default," } else { "" };
            let problem = format_args!("is OnFailure,{whose} but a podFailurePolicy needs Never");
            check.fail(field, problem, "set restartPolicy: Never");
        }
        _ => check.optional_one_of(field, &["OnFailure", "Never"]),
    }
}
