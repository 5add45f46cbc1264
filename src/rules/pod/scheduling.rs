//! The node selector, tolerations, topology spread and gates.

use super::affinity;
use crate::field::format::{LABEL_VALUE, QUALIFIED_NAME};
use crate::field::words::Quoted;
use crate::field::{Node, SmallSet};
use crate::rules::catalogue::{POD_GATES, POD_NODE_SELECTOR, POD_TOLERATIONS, POD_TOPOLOGY_SPREAD};
use crate::rules::{Check, POSITIVE, metadata};

pub(super) fn check(check: Check<'_>, pod: Node<'_>, pod_metadata: Node<'_>) {
    metadata::labels(check.under(&POD_NODE_SELECTOR), pod.get("nodeSelector"));
    pod.get("tolerations").items().for_each(|item| toleration(check.under(&POD_TOLERATIONS), item));
    spread(check.under(&POD_TOPOLOGY_SPREAD), pod.get("topologySpreadConstraints"), pod_metadata);
    gates(check.under(&POD_GATES), pod);
}

fn toleration(check: Check<'_>, toleration: Node<'_>) {
    let [key, operator, value, effect] = ["key", "operator", "value", "effect"].map(|key| toleration.get(key));
    check.optional(key, &QUALIFIED_NAME);
    if !matches!(operator.text(), "Lt" | "Gt") {
        check.optional_one_of(operator, &["Equal", "Exists"]);
    } else {
        let problem = "needs the TaintTolerationComparisonOperators feature gate";
        check.gated_since(35).fail(operator, problem, "use Equal or Exists");
    }
    check.optional_one_of(effect, &["NoSchedule", "PreferNoSchedule", "NoExecute"]);
    match operator.text_or("Equal") {
        "Exists" if !value.is_empty() => check.forbidden(value, "with the operator Exists"),
        "Equal" if key.is_empty() => {
            check.fail(operator, "must be Exists when there is no key", "set it, or give a key")
        }
        "Equal" => check.format(value, &LABEL_VALUE),
        _ => {}
    }
    if toleration.get("tolerationSeconds").exists() && effect.text() != "NoExecute" {
        check.fail(effect, "must be NoExecute when tolerationSeconds is set", "change it, or remove tolerationSeconds");
    }
}

fn spread(check: Check<'_>, constraints: Node<'_>, pod_metadata: Node<'_>) {
    let mut seen = SmallSet::new();
    for constraint in constraints.items() {
        let [key, otherwise, domains] =
            ["topologyKey", "whenUnsatisfiable", "minDomains"].map(|key| constraint.get(key));
        check.required_range(constraint.get("maxSkew"), POSITIVE);
        check.required(key);
        check.required_one_of(otherwise, &["DoNotSchedule", "ScheduleAnyway"]);
        if seen.claim((key.text(), otherwise.text()), ()).is_some() {
            check.fail(key, "repeats an earlier constraint's key and whenUnsatisfiable", "merge the two");
        }
        check.range(domains, POSITIVE);
        if otherwise.text() == "ScheduleAnyway" {
            check.forbidden(domains, "with ScheduleAnyway");
        }
        check.one_of(constraint.get("nodeAffinityPolicy"), &["Honor", "Ignore"]);
        check.one_of(constraint.get("nodeTaintsPolicy"), &["Honor", "Ignore"]);
        metadata::selector(check, constraint.get("labelSelector"));
        spread_label_keys(check, constraint, pod_metadata);
    }
}

fn spread_label_keys(check: Check<'_>, constraint: Node<'_>, pod_metadata: Node<'_>) {
    let keys = constraint.get("matchLabelKeys");
    affinity::label_keys(check, constraint, keys);
    let tested = SmallSet::of(affinity::selector_keys(constraint));
    let labels = pod_metadata.get("labels");
    for key in keys.items().filter(|key| tested.contains(key.text())) {
        // From 1.34 only a key that the pod has as a label collides.
        let check = if labels.get(key.text()).exists() { check } else { check.before(34) };
        check.fail(
            key,
            format_args!("{} would be in the labelSelector twice", Quoted(key.text())),
            "keep it in one place",
        );
    }
    affinity::merged_label_keys(check.since(34), constraint, pod_metadata);
}

fn gates(check: Check<'_>, pod: Node<'_>) {
    let gates = pod.get("schedulingGates");
    check.unique(gates.each("name"));
    for name in gates.each("name").chain(pod.get("readinessGates").each("conditionType")) {
        check.named(name, &QUALIFIED_NAME);
    }
    if let Some(node) = pod.get("nodeName").filled().filter(|_| !gates.is_empty()) {
        check.forbidden(node, "while there are scheduling gates");
    }
}
