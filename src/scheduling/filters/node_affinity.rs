//! Required node affinity: the node must meet every requirement of one term.

use std::ops::Range;

use super::label::LabelFilter;
use crate::api::node_selector::{self, Requirement};
use crate::document::Field;
use crate::scheduling::demand::PodDemand;
use crate::scheduling::filter::{Filters, NodeFilter, Rejection, Role, all_or_none};
use crate::scheduling::node_class::{NodeClass, verb};
use crate::scheduling::obstacle::Obstacle;

pub struct NodeAffinityFilter<'a> {
    at: Field<'a>,
    requirements: Vec<Requirement<'a>>,
    /// Which of the requirements each term has.
    terms: Vec<Range<usize>>,
}

impl<'a> NodeAffinityFilter<'a> {
    pub fn from_pod_spec(spec: Field<'a>) -> Option<Self> {
        let mut filter = Self { at: node_selector::terms_field(spec), requirements: Vec::new(), terms: Vec::new() };
        for term in node_selector::terms(spec) {
            let start = filter.requirements.len();
            filter.requirements.extend(term);
            filter.terms.push(start..filter.requirements.len());
        }
        (!filter.terms.is_empty()).then_some(filter)
    }
}

pub fn add<'a>(demand: PodDemand<'a>, filters: &mut Filters<'a>) {
    let Some(affinity) = NodeAffinityFilter::from_pod_spec(demand.spec()) else { return };
    if affinity.terms.len() > 1 || affinity.requirements.is_empty() {
        return filters.push(Box::new(affinity));
    }
    // With only one term, each requirement can be blamed by itself.
    for requirement in affinity.requirements {
        filters.push(Box::new(LabelFilter::from_template(requirement)));
    }
}

impl<'a> NodeFilter<'a> for NodeAffinityFilter<'a> {
    fn capacity(&self, nodes: NodeClass<'_>) -> Option<i64> {
        let mut terms = self.terms.iter().filter_map(|term| self.requirements.get(term.clone()));
        all_or_none(terms.any(|term| !term.is_empty() && term.iter().all(|requirement| nodes.may_meet(requirement))))
    }

    fn explain(&self, rejection: &Rejection<'a, '_>) -> Obstacle<'a> {
        let (nodes, meet) = (rejection.describe_left(), verb(&rejection.left, "matches", "match"));
        let problem = format!("{nodes} {meet} no term of the node affinity");
        Obstacle::new(self.at, problem, "add a term that some node matches, or remove the affinity")
    }

    fn describe_passing(&self, _before: &str) -> String {
        " that the affinity allows".to_owned()
    }

    fn role(&self) -> Role<'a> {
        Role::Selector
    }

    fn requirements(&self) -> &[Requirement<'a>] {
        &self.requirements
    }
}
