//! Node affinity, pod affinity and anti-affinity.

use crate::api::node_selector::REQUIRED;
use crate::document::{Field, SmallSet};
use crate::rules::{Check, metadata};
use crate::text::format::{DNS_LABEL, LABEL_VALUE, OBJECT_NAME, QUALIFIED_NAME};
use crate::text::words::Quoted;
use crate::workload::{Label, PodSet};

rules! {
    /// Node and pod affinity terms must be complete. Their values must be valid for their operators.
    POD_AFFINITY: "pod/affinity", Enforce, needs Nothing, blocks Creation by Invalid, in Pod {
        fails: "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {}}]}}",
        at: "topologyKey",
        passes: "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {}, topologyKey: kubernetes.io/hostname}]}}",
    }
}

const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const KINDS: [&str; 3] = ["nodeAffinity", "podAffinity", "podAntiAffinity"];

pub(super) fn check(check: Check<'_>, set: PodSet<'_>) {
    let check = check.under(&POD_AFFINITY);
    for kind in set.pod.get("affinity").fields().filter(|kind| KINDS.contains(&kind.key())) {
        let (required, preferred) = (kind.get(REQUIRED), kind.get(PREFERRED));
        preferred.each("weight").for_each(|weight| check.required_range(weight, 1..=100));
        if kind.key() == "nodeAffinity" {
            node_affinity(check, required, preferred);
        } else {
            required.items().chain(preferred.each("podAffinityTerm")).for_each(|term| pod_term(check, term, set));
        }
    }
}

fn node_affinity(check: Check<'_>, required: Field<'_>, preferred: Field<'_>) {
    let terms = required.get("nodeSelectorTerms");
    if required.exists() {
        check.required(terms);
    }
    for value in terms.each("matchExpressions").flat_map(|list| list.each("values")).flat_map(Field::items) {
        check.since(33).format(value, &LABEL_VALUE);
    }
    for term in terms.items().chain(preferred.each("preference")) {
        for expression in term.get("matchExpressions").items() {
            metadata::requirement(check, expression, &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]);
        }
        for expression in term.get("matchFields").items() {
            let values = expression.get("values");
            check.required_one_of(expression.get("key"), &["metadata.name"]);
            check.required_one_of(expression.get("operator"), &["In", "NotIn"]);
            values.items().for_each(|name| check.format(name, &OBJECT_NAME));
            if values.len() != 1 {
                check.fail(values, format_args!("has {} node names", values.len()), "list exactly one value");
            }
        }
    }
}

fn pod_term(check: Check<'_>, term: Field<'_>, set: PodSet<'_>) {
    check.named(term.get("topologyKey"), &QUALIFIED_NAME);
    metadata::selector(check, term.get("labelSelector"));
    metadata::selector(check, term.get("namespaceSelector"));
    term.get("namespaces").items().for_each(|namespace| check.format(namespace, &DNS_LABEL));

    label_keys(check, term, term.get("matchLabelKeys"));
    label_keys(check, term, term.get("mismatchLabelKeys"));
    merged_label_keys(check, term, set);
    let mismatching = SmallSet::from_keys(term.get("mismatchLabelKeys").items().map(Field::text));
    for key in term.get("matchLabelKeys").items().filter(|key| mismatching.contains(key.text())) {
        check.about(key.text()).fail(
            key,
            format_args!("{} is also in mismatchLabelKeys", Quoted(key.text())),
            "keep it in only one of the lists",
        );
    }
}

pub(super) fn label_keys(check: Check<'_>, term: Field<'_>, keys: Field<'_>) {
    keys.items().for_each(|key| check.format(key, &QUALIFIED_NAME));
    if !keys.is_empty() && !term.get("labelSelector").exists() {
        check.fail(keys, "needs a labelSelector", "add labelSelector, which may be {}");
    }
}

/// The keys that a term's selector tests, with repeats.
pub(super) fn selector_keys<'a>(term: Field<'a>) -> impl Iterator<Item = &'a str> {
    let selector = term.get("labelSelector");
    selector
        .get("matchLabels")
        .fields()
        .map(Field::key)
        .chain(selector.get("matchExpressions").each("key").map(Field::text))
}

/// Each of `matchLabelKeys` that the pod has as a label is added to the selector, which must then test it once.
pub(super) fn merged_label_keys(check: Check<'_>, term: Field<'_>, set: PodSet<'_>) {
    let keys = term.get("matchLabelKeys");
    if keys.is_empty() {
        return;
    }
    let is_on_pod = |key: &&str| set.label(key) != Label::Absent;
    let mut tested = SmallSet::new();
    let merged = selector_keys(term).chain(keys.items().map(Field::text).filter(is_on_pod));
    let repeated = SmallSet::from_keys(merged.filter(|key| tested.claim(*key, ()).is_some()));
    for key in keys.items().filter(|key| repeated.contains(key.text())) {
        check.about(key.text()).fail(
            key,
            format_args!("{} would be in the labelSelector twice", Quoted(key.text())),
            "keep it in only one place",
        );
    }
}
