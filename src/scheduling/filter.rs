//! One reason for which the scheduler passes over a node.

use std::sync::Arc;

use super::demand::PodDemand;
use super::node_class::{NodeClass, describe};
use super::obstacle::Obstacle;
use crate::api::Quantity;
use crate::api::node_selector::Requirement;
use crate::api::providers::LabelScope;
use crate::facts::node_counts::NodeCounts;

pub trait NodeFilter<'a> {
    /// How many of these pods one such node takes. `None` if this filter sets no bound, or cannot know.
    fn capacity(&self, nodes: NodeClass<'_>) -> Option<i64>;

    /// Why it rejects all the nodes that were left, and the change that would lift that.
    fn explain(&self, rejection: &Rejection<'a, '_>) -> Obstacle<'a>;

    /// The words that follow "the 4 nodes" once it has removed some. `before` are those that it replaces.
    fn describe_passing(&self, before: &str) -> String;

    /// For a filter of which each pod takes a share, the words that follow "room for only 4".
    fn describe_share(&self) -> Option<String> {
        None
    }

    /// What it reads of each node besides the Node object. Nodes that differ in it are judged apart.
    fn node_counts(&self) -> Option<&Arc<NodeCounts>> {
        None
    }

    fn role(&self) -> Role<'a> {
        Role::Other
    }

    /// The node labels that it reads. Nodes that differ only in other labels are judged as one.
    fn requirements(&self) -> &[Requirement<'a>] {
        &[]
    }

    /// Roughly the steps that it takes to judge one node.
    fn cost(&self) -> usize {
        1 + self.requirements().len()
    }

    /// Whether it would also reject new nodes that share a label of this scope with these.
    fn rejects_more_like(&self, _nodes: NodeClass<'_>, _scope: LabelScope) -> bool {
        false
    }

    fn rejects(&self, nodes: NodeClass<'_>) -> bool {
        self.capacity(nodes) == Some(0)
    }
}

pub type Filters<'a> = Vec<Box<dyn NodeFilter<'a> + 'a>>;

/// What the bounds on gangs need to know of a filter.
#[derive(Clone, Copy)]
pub enum Role<'a> {
    /// A node selector or node affinity.
    Selector,
    /// The pods divide the nodes by a label, and so need a node that has it.
    TopologyKey,
    Taints,
    /// Each pod takes this much of a node.
    Resource(&'a str, Quantity),
    /// Each pod claims devices of its own.
    OwnDevices,
    Other,
}

/// The moment at which a filter removes the last nodes.
pub struct Rejection<'a, 'n> {
    pub demand: PodDemand<'a>,
    /// All of the pod's filters.
    pub filters: &'n Filters<'a>,
    pub all: &'n [NodeClass<'n>],
    /// Those that passed the earlier filters.
    pub left: Vec<NodeClass<'n>>,
    /// What those were last picked out by.
    pub picked_by: String,
}

impl Rejection<'_, '_> {
    /// Such as "the 4 nodes with nvidia.com/gpu (gpu-0, gpu-1 and 2 more)".
    pub fn describe_left(&self) -> String {
        describe(&self.left, &self.picked_by)
    }
}

/// The capacity of a filter that takes any number of pods or none.
pub fn all_or_none(passes: bool) -> Option<i64> {
    if passes { None } else { Some(0) }
}
