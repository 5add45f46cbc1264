//! What a Job does about failed pods.

use crate::api::pod_spec;
use crate::document::Field;
use crate::rules::Check;
use crate::text::format::QUALIFIED_NAME;
use crate::text::words::Quoted;
use crate::workload::JobTemplate;

rules! {
    /// Each pod failure rule must have a known action and one valid condition. podReplacementPolicy, if set, must be
    /// Failed.
    JOB_POD_FAILURE_POLICY: "job/pod-failure-policy", Enforce, needs Nothing, blocks Creation by Invalid, in Job {
        fails: "{podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42, 1]}}]}, template: {spec: {restartPolicy: Never}}}",
        at: "values[1]",
        passes: "{podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [1, 42]}}]}, template: {spec: {restartPolicy: Never}}}",
    }
}

pub(super) fn check(check: Check<'_>, job: JobTemplate<'_>) {
    let check = check.under(&JOB_POD_FAILURE_POLICY);
    let (policy, replacement) = (job.spec.get("podFailurePolicy"), job.spec.get("podReplacementPolicy"));
    check.one_of(replacement, &["Failed", "TerminatingOrFailed"]);
    if policy.exists() && replacement.text() == "TerminatingOrFailed" {
        check.fail(replacement, "must be Failed when the Job has a podFailurePolicy", "remove it, or set it to Failed");
    }

    check.at_most(policy.get("rules"), 20);
    for rule in policy.get("rules").items().take(20) {
        let [action, codes, conditions] = ["action", "onExitCodes", "onPodConditions"].map(|key| rule.get(key));
        check.required_one_of(action, &["FailJob", "FailIndex", "Ignore", "Count"]);
        if action.text() == "FailIndex" && !job.spec.get("backoffLimitPerIndex").exists() {
            check.fail(
                action,
                "is FailIndex in a Job without backoffLimitPerIndex",
                "set backoffLimitPerIndex, or use FailJob",
            );
        }
        if codes.exists() != conditions.is_empty() {
            check.fail(
                rule,
                "needs exactly one of onExitCodes and onPodConditions",
                "set one of them; to use both, write two rules",
            );
        }
        if codes.exists() {
            exit_codes(check, codes, job.set.pod);
        }
        check.at_most(conditions, 20);
        for condition in conditions.items() {
            check.named(condition.get("type"), &QUALIFIED_NAME);
            check.optional_one_of(condition.get("status"), &["True", "False", "Unknown"]);
        }
    }
}

fn exit_codes(check: Check<'_>, codes: Field<'_>, pod: Field<'_>) {
    let [container, operator, values] = ["containerName", "operator", "values"].map(|key| codes.get(key));
    check.required_one_of(operator, &["In", "NotIn"]);
    if container.exists() && !pod_spec::containers(pod).any(|known| known.get("name").text() == container.text()) {
        let problem = format_args!("the pod has no container named {}", Quoted(container.text()));
        check.about(container.text()).fail(container, problem, "correct it, or remove it to match any container");
    }
    check.required(values);
    check.at_most(values, 255);
    let mut previous = None;
    for value in values.items() {
        if value.int() == Some(0) && operator.text() == "In" {
            check.fail(value, "is 0, which is not a failure", "remove it");
        }
        if previous.is_some() && value.int() <= previous {
            check.fail(value, "is out of order or repeated", "list the codes once each, in ascending order");
        }
        previous = value.int();
    }
}
