//! Which of a job's own pods an affinity term or a spread constraint is certain to select.

use crate::api::Selector;
use crate::api::node_selector::REQUIRED;
use crate::document::Field;
use crate::workload::{Label, PodSet};

/// How the pod that has the term stands to the other pod.
#[derive(Clone, Copy, PartialEq)]
pub enum PodRelation {
    SameReplica,
    SameSet,
    OtherSet,
}

pub fn affinities<'a>(set: PodSet<'a>) -> impl Iterator<Item = Field<'a>> + use<'a> {
    set.pod.get("affinity").get("podAffinity").get(REQUIRED).items()
}

pub fn anti_affinities<'a>(set: PodSet<'a>) -> impl Iterator<Item = Field<'a>> + use<'a> {
    set.pod.get("affinity").get("podAntiAffinity").get(REQUIRED).items()
}

/// The spread constraints that the scheduler enforces.
pub fn hard_spreads(pod: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    let all = pod.get("topologySpreadConstraints").items();
    all.filter(|spread| spread.get("whenUnsatisfiable").text() == "DoNotSchedule")
}

/// `Some(true)` or `Some(false)` only where the manifest settles it.
pub fn selects(
    term: Field<'_>,
    own: PodSet<'_>,
    other: PodSet<'_>,
    relation: PodRelation,
    namespace: &str,
) -> Option<bool> {
    let selector = term.get("labelSelector");
    if !selector.exists() {
        return Some(false);
    }
    let mut answers = vec![covers_namespace(term, namespace), other.is_selected_by(&Selector::read(selector))];
    for (list, must_be_equal) in [("matchLabelKeys", true), ("mismatchLabelKeys", false)] {
        // A key that the pod itself lacks is ignored.
        for key in term.get(list).items().map(Field::text).filter(|key| own.label(key) != Label::Absent) {
            answers
                .push(is_equal(own.label(key), other.label(key), relation).map(|is_equal| is_equal == must_be_equal));
        }
    }
    if answers.contains(&Some(false)) {
        Some(false)
    } else {
        answers.into_iter().collect::<Option<Vec<_>>>().map(|_| true)
    }
}

fn covers_namespace(term: Field<'_>, namespace: &str) -> Option<bool> {
    let (names, selector) = (term.get("namespaces"), term.get("namespaceSelector"));
    if names.items().any(|name| name.text() == namespace) || (names.is_empty() && !selector.exists()) {
        return Some(true);
    }
    if selector.exists() { Selector::read(selector).requirements().is_empty().then_some(true) } else { Some(false) }
}

fn is_equal(own: Label<'_>, other: Label<'_>, relation: PodRelation) -> Option<bool> {
    match (own, other, relation) {
        (Label::Is(own), Label::Is(other), _) => Some(own == other),
        (_, Label::Absent, _) | (Label::OfEachPod, _, PodRelation::SameReplica) => Some(false),
        (Label::OfTheSet, _, PodRelation::SameReplica | PodRelation::SameSet)
        | (Label::OfEachJob, _, PodRelation::SameReplica) => Some(true),
        (Label::OfEachJob, _, PodRelation::SameSet) => Some(false),
        _ => None,
    }
}
