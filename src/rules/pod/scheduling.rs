//! The node selector, tolerations, topology spread and gates.

use super::affinity;
use crate::document::{Field, SmallSet};
use crate::rules::{Check, POSITIVE, metadata};
use crate::text::format::{LABEL_VALUE, QUALIFIED_NAME};
use crate::text::words::Quoted;
use crate::workload::{Label, PodSet};

rules! {
    /// The node selector must contain valid labels.
    POD_NODE_SELECTOR: "pod/node-selector", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "nodeSelector: {gpu: H100 80GB}",
        at: "nodeSelector[gpu]",
        passes: "nodeSelector: {gpu: H100-80GB}",
    }

    /// A toleration must have a valid combination of key, operator, value and effect.
    POD_TOLERATIONS: "pod/tolerations", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "tolerations: [{key: gpu, operator: Exists, value: h100}]",
        at: "value",
        passes: "tolerations: [{key: gpu, operator: Exists}]",
    }

    /// Topology spread constraints must be complete, and must not be repeated.
    POD_TOPOLOGY_SPREAD: "pod/topology-spread", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "topologySpreadConstraints: [{maxSkew: 0, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]",
        at: "maxSkew",
        passes: "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]",
    }

    /// Scheduling gates and readiness gates must have valid names. A pod with scheduling gates cannot set nodeName.
    POD_GATES: "pod/gates", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "{schedulingGates: [{name: quota}], nodeName: n1}",
        at: "nodeName",
        passes: "schedulingGates: [{name: quota}]",
    }
}

pub(super) fn check(check: Check<'_>, set: PodSet<'_>) {
    let pod = set.pod;
    metadata::labels(check.under(&POD_NODE_SELECTOR), pod.get("nodeSelector"));
    pod.get("tolerations").items().for_each(|item| toleration(check.under(&POD_TOLERATIONS), item));
    spread(check.under(&POD_TOPOLOGY_SPREAD), pod.get("topologySpreadConstraints"), set);
    gates(check.under(&POD_GATES), pod);
}

fn toleration(check: Check<'_>, toleration: Field<'_>) {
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
            check.fail(operator, "must be Exists when there is no key", "set operator: Exists, or add a key")
        }
        "Equal" => check.format(value, &LABEL_VALUE),
        _ => {}
    }
    if toleration.get("tolerationSeconds").exists() && effect.text() != "NoExecute" {
        check.fail(effect, "must be NoExecute when tolerationSeconds is set", "change it, or remove tolerationSeconds");
    }
}

fn spread(check: Check<'_>, constraints: Field<'_>, set: PodSet<'_>) {
    let mut seen = SmallSet::new();
    for constraint in constraints.items() {
        let [key, otherwise, domains] =
            ["topologyKey", "whenUnsatisfiable", "minDomains"].map(|key| constraint.get(key));
        check.required_range(constraint.get("maxSkew"), POSITIVE);
        check.required(key);
        check.required_one_of(otherwise, &["DoNotSchedule", "ScheduleAnyway"]);
        if seen.claim((key.text(), otherwise.text()), ()).is_some() {
            check.fail(key, "repeats an earlier constraint's key and whenUnsatisfiable", "merge the two constraints");
        }
        check.range(domains, POSITIVE);
        if otherwise.text() == "ScheduleAnyway" {
            check.forbidden(domains, "with ScheduleAnyway");
        }
        check.one_of(constraint.get("nodeAffinityPolicy"), &["Honor", "Ignore"]);
        check.one_of(constraint.get("nodeTaintsPolicy"), &["Honor", "Ignore"]);
        metadata::selector(check, constraint.get("labelSelector"));
        spread_label_keys(check, constraint, set);
    }
}

fn spread_label_keys(check: Check<'_>, constraint: Field<'_>, set: PodSet<'_>) {
    let keys = constraint.get("matchLabelKeys");
    affinity::label_keys(check, constraint, keys);
    let tested = SmallSet::from_keys(affinity::selector_keys(constraint));
    for key in keys.items().filter(|key| tested.contains(key.text())) {
        // From 1.34 only a key that the pod has as a label collides.
        let check = if set.label(key.text()) != Label::Absent { check } else { check.before(34) };
        check.about(key.text()).fail(
            key,
            format_args!("{} would be in the labelSelector twice", Quoted(key.text())),
            "keep it in only one place",
        );
    }
    affinity::merged_label_keys(check.since(34), constraint, set);
}

fn gates(check: Check<'_>, pod: Field<'_>) {
    let gates = pod.get("schedulingGates");
    check.unique(gates.each("name"));
    for name in gates.each("name").chain(pod.get("readinessGates").each("conditionType")) {
        check.named(name, &QUALIFIED_NAME);
    }
    if let Some(node) = pod.get("nodeName").filled().filter(|_| !gates.is_empty()) {
        check.forbidden(node, "while there are scheduling gates");
    }
}
