//! A pod's required node affinity.

use crate::document::Field;

/// Stands for a node's name among label keys. No label can be called this.
pub const NAME_KEY: &str = "<name>";
pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// What a node has, or will have, for one label key.
#[derive(Clone, Copy, PartialEq)]
pub enum NodeLabel<'a> {
    Absent,
    Is(&'a str),
    /// Of a node that is yet to be made. An empty list stands for any value, or none.
    OneOf(&'a [String]),
}

#[derive(Clone)]
pub struct Requirement<'a> {
    pub at: Field<'a>,
    pub key: &'a str,
    pub operator: &'a str,
    /// Sorted.
    pub values: Vec<&'a str>,
}

/// A node must meet every requirement of one term.
pub type SelectorTerm<'a> = Vec<Requirement<'a>>;

impl<'a> Requirement<'a> {
    pub fn equals(at: Field<'a>, key: &'a str, value: &'a str) -> Self {
        Self { at, key, operator: "In", values: vec![value] }
    }

    /// One for each entry of a pod's `nodeSelector`.
    pub fn from_node_selector(pod: Field<'a>) -> impl Iterator<Item = Self> {
        pod.get("nodeSelector").fields().map(|entry| Self::equals(entry, entry.key(), entry.text()))
    }

    pub fn exists(at: Field<'a>, key: &'a str) -> Self {
        Self { at, key, operator: "Exists", values: Vec::new() }
    }

    fn read(at: Field<'a>, key: &'a str) -> Self {
        let mut values: Vec<&str> = at.get("values").items().map(Field::text).collect();
        values.sort_unstable();
        Self { at, key, operator: at.get("operator").text(), values }
    }

    pub fn may_be_met_by(&self, label: NodeLabel<'_>) -> bool {
        match label {
            NodeLabel::Absent => self.is_met_by(None),
            NodeLabel::Is(value) => self.is_met_by(Some(value)),
            NodeLabel::OneOf(values) => values.is_empty() || values.iter().any(|value| self.is_met_by(Some(value))),
        }
    }

    /// An operator that is not known here may be met.
    fn is_met_by(&self, label: Option<&str>) -> bool {
        let is_listed = || label.is_some_and(|label| self.values.binary_search(&label).is_ok());
        let numbers = || Some((label?.parse::<i64>().ok()?, self.values.first()?.parse::<i64>().ok()?));
        match self.operator {
            "In" => is_listed(),
            "NotIn" => !is_listed(),
            "Exists" => label.is_some(),
            "DoesNotExist" => label.is_none(),
            "Gt" => numbers().is_some_and(|(own, bound)| own > bound),
            "Lt" => numbers().is_some_and(|(own, bound)| own < bound),
            _ => true,
        }
    }
}

pub fn terms_field(pod: Field<'_>) -> Field<'_> {
    pod.get("affinity").get("nodeAffinity").get(REQUIRED).get("nodeSelectorTerms")
}

/// A term with no requirement matches no node.
pub fn terms(pod: Field<'_>) -> Vec<SelectorTerm<'_>> {
    let mut terms = Vec::new();
    for term in terms_field(pod).items() {
        let of_labels = term.get("matchExpressions").items().map(|at| Requirement::read(at, at.get("key").text()));
        let of_the_name = term.get("matchFields").items().map(|at| Requirement::read(at, NAME_KEY));
        terms.push(of_labels.chain(of_the_name).collect());
    }
    terms
}
