//! Where a stored pod may go.

use super::filter::NodeFilter;
use super::filters::label::{self, LabelFilter};
use super::filters::node_affinity::NodeAffinityFilter;
use super::filters::taints::TaintFilter;
use super::node_class::NodeClass;
use crate::api::taints::Taint;
use crate::document::Field;
use crate::facts::node::Node;

/// A pod's node selector, required node affinity and tolerations, exactly as they are stored.
pub struct NodeConstraints<'a> {
    selector: Vec<LabelFilter<'a>>,
    affinity: Option<NodeAffinityFilter<'a>>,
    taints: TaintFilter<'a>,
}

impl<'a> NodeConstraints<'a> {
    pub fn from_pod_spec(spec: Field<'a>) -> Self {
        Self {
            selector: label::from_node_selector(spec).collect(),
            affinity: NodeAffinityFilter::from_pod_spec(spec),
            taints: TaintFilter::from_pod_spec(spec),
        }
    }

    pub fn selects(&self, node: &Node) -> bool {
        let node = NodeClass::from_node(node);
        self.selector.iter().all(|entry| !entry.rejects(node))
            && self.affinity.as_ref().is_none_or(|affinity| !affinity.rejects(node))
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.taints.tolerates(taint)
    }

    /// The first taint that keeps the pod away. A cordon is one.
    pub fn untolerated<'n>(&self, node: &'n Node) -> Option<&'n Taint> {
        self.taints.untolerated(NodeClass::from_node(node)).next()
    }
}
