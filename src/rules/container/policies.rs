//! A container's own restart and resize policies.

use super::Role;
use crate::document::Field;
use crate::rules::Check;

rules! {
    /// Restart, resize and termination message policies must be valid for that kind of container.
    CONTAINER_POLICIES: "container/policies", Enforce, needs Nothing, blocks Creation by Invalid, in Container {
        fails: "terminationMessagePolicy: Logs",
        at: "terminationMessagePolicy",
        passes: "terminationMessagePolicy: FallbackToLogsOnError",
    }
}

pub(super) fn check(check: Check<'_>, container: Field<'_>, role: Role, pod_restart_policy: &str) {
    let check = check.under(&CONTAINER_POLICIES);
    restart(check, container, role);
    // Older releases drop the field.
    resize(check.since(33), container.get("resizePolicy"), role, pod_restart_policy);
}

fn restart(check: Check<'_>, container: Field<'_>, role: Role) {
    let (policy, rules) = (container.get("restartPolicy"), container.get("restartPolicyRules"));
    // 1.34 drops what earlier releases refuse and later ones accept.
    if role != Role::Sidecar && policy.exists() {
        check.before(34).fail(
            policy,
            "can be set only as Always, on an init container",
            "move it to the pod's spec, or remove it",
        );
    }

    let check = check.since(35);
    check.one_of(policy, &["Always", "OnFailure", "Never"]);
    if !rules.is_empty() && !policy.exists() {
        check.fail(policy, "is required when restartPolicyRules is set", "set it to Never, OnFailure or Always");
    }
    if role == Role::Sidecar && !rules.is_empty() {
        check.only_in(35).fail(rules, "cannot be set on a sidecar", "remove them");
    }
    check.at_most(rules, 20);
    for rule in rules.items() {
        let exit_codes = rule.get("exitCodes");
        let action = rule.get("action");
        check.required_one_of(action, &["Restart", "RestartAllContainers"]);
        if action.text() == "RestartAllContainers" {
            check.only_in(35).fail(
                action,
                "needs the RestartAllContainersOnContainerExits feature gate",
                "use Restart",
            );
        }
        if exit_codes.exists() {
            check.required_one_of(exit_codes.get("operator"), &["In", "NotIn"]);
        } else {
            check.fail(exit_codes, "is required", "set it to something like {operator: In, values: [42]}");
        }
        check.at_most(exit_codes.get("values"), 255);
    }
}

fn resize(check: Check<'_>, policies: Field<'_>, role: Role, pod_restart_policy: &str) {
    check.unique(policies.each("resourceName"));
    for policy in policies.items() {
        let restart = policy.get("restartPolicy");
        check.required_one_of(policy.get("resourceName"), &["cpu", "memory"]);
        check.required_one_of(restart, &["NotRequired", "RestartContainer"]);
        if restart.text() == "RestartContainer" && pod_restart_policy == "Never" {
            check.fail(restart, "would restart the container, but the pod's restartPolicy is Never", "use NotRequired");
        } else if restart.text() == "RestartContainer" && role == Role::Init {
            check.since(36).fail(restart, "would restart an init container that is not a sidecar", "use NotRequired");
        }
    }
}
