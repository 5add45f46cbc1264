//! A JobSet's success and failure policies, and the feature gates that they may need.

use crate::api::jobset::default_rule_name;
use crate::document::{Field, SmallMap, SmallSet};
use crate::policy::JobSetFeatureGates;
use crate::rules::Check;
use crate::text::format::{self, Format};
use crate::text::words::Quoted;
use crate::workload::JobSet;

rules! {
    /// The success policy must have a known operator, and must name replicatedJobs that exist.
    JOBSET_SUCCESS_POLICY: "jobset/success-policy", Enforce, needs Nothing, in JobSet {
        fails: "spec: {successPolicy: {operator: All, targetReplicatedJobs: [leader]}}",
        at: "targetReplicatedJobs[0]",
        passes: "spec: {successPolicy: {operator: All, targetReplicatedJobs: [w]}}",
    }

    /// Failure rules must have valid and unique names, known actions and reasons, and targets that exist.
    JOBSET_FAILURE_POLICY: "jobset/failure-policy", Enforce, needs Nothing, in JobSet {
        fails: "spec: {failurePolicy: {rules: [{name: fail-fast, action: FailJobSet}]}}",
        at: "rules[0].name",
        passes: "spec: {failurePolicy: {rules: [{name: failFast, action: FailJobSet}]}}",
    }

    /// InPlaceRestart and RestartJob must be turned on in jobSetFeatureGates. The JobSet must also meet their
    /// requirements.
    JOBSET_FEATURE_GATE: "jobset/feature-gate", Enforce, needs Nothing, in JobSet {
        fails: "spec: {failurePolicy: {rules: [{action: RestartJob}]}}",
        at: "rules[0].action",
        passes: "spec: {failurePolicy: {rules: [{action: RestartJobSet}]}}",
    }
}

pub(super) type Jobs<'a> = SmallMap<&'a str, Field<'a>>;

const ACTIONS: [&str; 5] = [
    "FailJobSet",
    "RestartJobSet",
    "RestartJobSetAndIgnoreMaxRestarts",
    "RestartJob",
    "RestartJobAndIgnoreMaxRestarts",
];
const REASONS: [&str; 5] =
    ["BackoffLimitExceeded", "DeadlineExceeded", "FailedIndexes", "MaxFailedIndexesExceeded", "PodFailurePolicy"];
const RULE_NAME: Format = Format {
    noun: "a valid rule name",
    advice: "use at most 128 letters, digits, '_', ',' and ':'; start with a letter, and end with a letter, \
             digit or '_'",
    accepts: |text| {
        let is_last = |b: u8| b.is_ascii_alphanumeric() || b == b'_';
        text.len() <= 128
            && text.starts_with(|c: char| c.is_ascii_alphabetic())
            && format::is_word(text, is_last, |b| is_last(b) || b == b',' || b == b':')
    },
};

pub(super) fn check(check: Check<'_>, jobset: JobSet<'_>, jobs: &Jobs<'_>, gates: JobSetFeatureGates) {
    if let Some(policy) = jobset.spec.get("successPolicy").present() {
        let check = check.under(&JOBSET_SUCCESS_POLICY);
        check.required_exactly_one_of(policy.get("operator"), &["All", "Any"]);
        for target in policy.get("targetReplicatedJobs").items() {
            named_job(check, target, jobs);
        }
    }
    if let Some(policy) = jobset.spec.get("failurePolicy").present() {
        failure_policy(check.under(&JOBSET_FAILURE_POLICY), policy, jobs);
        in_place_restart(check.under(&JOBSET_FEATURE_GATE), jobset, policy.get("restartStrategy"), gates);
        restart_job(check.under(&JOBSET_FEATURE_GATE), jobset, policy.get("rules"), gates);
    }
}

/// The replicatedJob that a field names.
pub(super) fn named_job<'a>(check: Check<'_>, reference: Field<'a>, jobs: &Jobs<'a>) -> Option<Field<'a>> {
    let job = jobs.get(reference.text());
    if job.is_none() {
        let problem = format_args!("there is no replicatedJob named {}", Quoted(reference.text()));
        check.about(reference.text()).fail(reference, problem, "use a name from spec.replicatedJobs");
    }
    job
}

fn failure_policy<'a>(check: Check<'_>, policy: Field<'a>, jobs: &Jobs<'a>) {
    check.exactly_one_of(policy.get("restartStrategy"), &["Recreate", "BlockingRecreate", "InPlaceRestart"]);
    let rules = policy.get("rules");
    check.unique(rules.each("name"));
    let names = SmallSet::from_keys(rules.each("name").map(Field::text));
    for (index, rule) in rules.items().enumerate() {
        let name = rule.get("name");
        check.optional(name, &RULE_NAME);
        if name.is_empty() && names.contains(&default_rule_name(index)) {
            check.fail(name, "is not set, and another rule already has the default name", "give this rule a name");
        }
        check.required_exactly_one_of(rule.get("action"), &ACTIONS);
        rule.get("onJobFailureReasons").items().for_each(|reason| check.exactly_one_of(reason, &REASONS));
        for target in rule.get("targetReplicatedJobs").items() {
            named_job(check, target, jobs);
        }
    }
}

/// A gate that is unknown is for JobSet's own webhook to judge.
fn needs_gate(check: Check<'_>, at: Field<'_>, gate: &str, is_on: Option<bool>) {
    let problem = format_args!("needs JobSet's {gate} feature gate");
    match is_on {
        Some(true) => {}
        Some(false) => check.fail(
            at,
            problem,
            format_args!(
                "use another value, or turn the gate on in JobSet and set jobSetFeatureGates.{gate} in \
                     jobgate's config"
            ),
        ),
        None => check.note("which jobgate cannot see").fail(
            at,
            problem,
            format_args!("if it is on, set jobSetFeatureGates.{gate} to true in jobgate's config"),
        ),
    }
}

fn in_place_restart(check: Check<'_>, jobset: JobSet<'_>, strategy: Field<'_>, gates: JobSetFeatureGates) {
    if strategy.text() != "InPlaceRestart" {
        return;
    }
    needs_gate(check, strategy, "InPlaceRestart", gates.in_place_restart);
    if gates.in_place_restart == Some(false) {
        return;
    }
    for job in jobset.replicated_jobs() {
        let [limit, replacement, completions] =
            ["backoffLimit", "podReplacementPolicy", "completions"].map(|key| job.spec.get(key));
        if limit.int() != Some(i32::MAX.into()) {
            check.fail(limit, "must be unlimited for InPlaceRestart", format_args!("set it to {}", i32::MAX));
        }
        if replacement.text() != "Failed" {
            check.fail(replacement, "must be Failed for InPlaceRestart", "set it to Failed");
        }
        if !completions.exists() || completions.int() != job.spec.get("parallelism").int() {
            check.fail(completions, "must equal parallelism for InPlaceRestart", "set both to the same number");
        }
    }
}

fn restart_job(check: Check<'_>, jobset: JobSet<'_>, rules: Field<'_>, gates: JobSetFeatureGates) {
    let mut actions = rules.each("action").filter(|action| ACTIONS[3..].contains(&action.text()));
    for action in actions.clone() {
        needs_gate(check, action, "RestartJob", gates.restart_job);
    }
    if gates.restart_job != Some(false) && actions.next().is_some() {
        for job in jobset.replicated_jobs().filter(|job| job.set.replicas.value > 1024) {
            check.fail(job.set.origin.get("replicas"), "is over 1024, which is the limit with RestartJob", "lower it");
        }
    }
}
