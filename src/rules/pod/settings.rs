//! A pod's simple fields, and the rules that other files on pods report under.

use crate::api::pod_spec;
use crate::document::Field;
use crate::rules::Check;
use crate::rules::container::resources;
use crate::text::format::OBJECT_NAME;

rules! {
    /// The pod's deadline, its well-known annotations and the names of the objects that it uses must be valid.
    POD_SETTINGS: "pod/settings", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "activeDeadlineSeconds: 0",
        at: "activeDeadlineSeconds",
        passes: "activeDeadlineSeconds: 3600",
    }

    /// The pod depends on a field that this Kubernetes drops unless a feature gate is turned on.
    POD_FEATURE_GATE: "pod/feature-gate", Warn, needs Nothing, in Pod {
        fails: "volumes: [{name: model, image: {reference: registry.example/model}}]",
        at: "image",
        passes: "volumes: [{name: model, emptyDir: {}}]",
    }
}

pub(super) fn check(check: Check<'_>, pod: Field<'_>) {
    check.optional(pod_spec::service_account(pod), &OBJECT_NAME);
    check.optional(pod.get("nodeName"), &OBJECT_NAME);
    check.optional(pod.get("priorityClassName"), &OBJECT_NAME);
    check.format(pod.get("runtimeClassName"), &OBJECT_NAME);
    check.range(pod.get("activeDeadlineSeconds"), 1..=i32::MAX.into());
    check.one_of(pod.get("preemptionPolicy"), &["PreemptLowerPriority", "Never"]);
    if let Some(group) = pod.get("schedulingGroup").present() {
        let problem =
            "is dropped unless the GenericWorkload feature gate is on, so the pods would not wait for each other";
        check.under(&POD_FEATURE_GATE).before(37).fail(group, problem, "turn it on, or remove the field");
    }

    if pod.get("priorityClassName").is_empty() {
        let doubtful = check.warning("unless the default PriorityClass has this value");
        let by_hand = [
            pod.get("priority").int().is_some_and(|priority| priority != 0),
            pod.get("preemptionPolicy").text() == "Never",
        ];
        for (key, _) in ["priority", "preemptionPolicy"].into_iter().zip(by_hand).filter(|(_, is_set)| *is_set) {
            doubtful.fail(
                pod.get(key),
                "comes from a PriorityClass and is refused when set by hand",
                "set priorityClassName instead",
            );
        }
    }
    if let Some(overhead) = pod.get("overhead").filled() {
        overhead.fields().for_each(|entry| resources::amount(check, entry));
        resources::hugepages_need_company(check, overhead, overhead.fields());
        if !pod.get("runtimeClassName").exists() {
            check.fail(overhead, "comes from a RuntimeClass, and is refused when the pod has none", "remove it");
        }
    }
}
