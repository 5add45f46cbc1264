//! Required node affinity: the node must meet every requirement of one term.

use super::label::LabelFilter;
use super::terms::Terms;
use crate::api::node_selector::{self, Requirement};
use crate::document::Field;
use crate::scheduling::demand::PodDemand;
use crate::scheduling::filter::{Filters, NodeFilter, Rejection, Role, all_or_none};
use crate::scheduling::node_class::{NodeClass, verb};
use crate::scheduling::obstacle::Obstacle;

pub struct NodeAffinityFilter<'a> {
    at: Field<'a>,
    terms: Terms<'a>,
}

impl<'a> NodeAffinityFilter<'a> {
    pub fn from_pod_spec(spec: Field<'a>) -> Option<Self> {
        let terms = node_selector::terms(spec);
        (!terms.is_empty()).then(|| Self { at: node_selector::terms_field(spec), terms: terms.into_iter().collect() })
    }
}

pub fn add<'a>(demand: PodDemand<'a>, filters: &mut Filters<'a>) {
    let Some(affinity) = NodeAffinityFilter::from_pod_spec(demand.spec()) else { return };
    if affinity.terms.iter().count() > 1 || affinity.terms.requirements.is_empty() {
        return filters.push(Box::new(affinity));
    }
    // With only one term, each requirement can be blamed by itself.
    for requirement in affinity.terms.requirements {
        filters.push(Box::new(LabelFilter::from_template(requirement)));
    }
}

impl<'a> NodeFilter<'a> for NodeAffinityFilter<'a> {
    fn capacity(&self, nodes: NodeClass<'_>) -> Option<i64> {
        all_or_none(self.terms.admit(nodes))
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
        &self.terms.requirements
    }
}
