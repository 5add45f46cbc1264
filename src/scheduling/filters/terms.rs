//! Node selector terms: a node must meet every requirement of one of them.

use std::ops::Range;

use crate::api::node_selector::{Requirement, SelectorTerm};
use crate::scheduling::node_class::NodeClass;

#[derive(Default)]
pub struct Terms<'a> {
    pub requirements: Vec<Requirement<'a>>,
    /// Which of the requirements each term has.
    ranges: Vec<Range<usize>>,
}

impl<'a> FromIterator<SelectorTerm<'a>> for Terms<'a> {
    fn from_iter<I: IntoIterator<Item = SelectorTerm<'a>>>(terms: I) -> Self {
        let mut all = Self::default();
        for term in terms {
            let start = all.requirements.len();
            all.requirements.extend(term);
            all.ranges.push(start..all.requirements.len());
        }
        all
    }
}

impl<'a> Terms<'a> {
    pub fn iter(&self) -> impl Iterator<Item = &[Requirement<'a>]> {
        self.ranges.iter().filter_map(|range| self.requirements.get(range.clone()))
    }

    /// A term with no requirement matches no node.
    pub fn admit(&self, nodes: NodeClass<'_>) -> bool {
        self.iter().any(|term| !term.is_empty() && term.iter().all(|requirement| nodes.may_meet(requirement)))
    }
}
