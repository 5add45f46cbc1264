//! The nodes that a volume or a StorageClass allows, kept after its object has gone.

use super::PackedStrings;
use super::node_selector::{Requirement, SelectorTerm};
use crate::document::Field;

/// A node must meet every requirement of one term. With no term, every node is allowed.
#[derive(Default, PartialEq)]
pub struct StoredTerms(Box<[Box<[StoredRequirement]>]>);

#[derive(PartialEq)]
struct StoredRequirement {
    key: Box<str>,
    operator: Box<str>,
    values: PackedStrings,
}

impl StoredTerms {
    /// Each term has its requirements in the field `list`. For volumes the scheduler looks only at labels.
    pub fn read<'a>(terms: Field<'a>, list: &'a str) -> Self {
        if terms.each(list).any(Field::is_empty) {
            return Self::default();
        }
        let requirement = |field: Field<'_>| StoredRequirement {
            key: field.get("key").text().into(),
            operator: field.get("operator").text_or("In").into(),
            values: PackedStrings::from_texts(field.get("values").items().map(Field::text)),
        };
        Self(terms.each(list).map(|term| term.items().map(requirement).collect()).collect())
    }

    pub fn allows_every_node(&self) -> bool {
        self.0.is_empty()
    }

    /// `at` is the user's field that they follow from.
    pub fn terms<'a>(&'a self, at: Field<'a>) -> impl Iterator<Item = SelectorTerm<'a>> {
        let requirement = move |stored: &'a StoredRequirement| Requirement {
            at,
            key: &stored.key,
            operator: &stored.operator,
            values: stored.values.iter().collect(),
        };
        self.0.iter().map(move |term| term.iter().map(requirement).collect())
    }
}
