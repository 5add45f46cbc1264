//! Nodes that a job cannot tell apart: a group that exists, or a pool that could add some.

use crate::api::node_selector::{NodeLabel, Requirement};
use crate::api::taints::Taint;
use crate::api::{Amounts, Quantity, SignedDuration, Timestamp};
use crate::facts::fleet::Group;
use crate::facts::node::Node;
use crate::facts::node_counts::NodeCounts;
use crate::facts::node_pool::NodePool;
use crate::text::words::Plain;

/// How long a new node may take to report its devices. Installing a GPU driver takes minutes.
const JOINING: SignedDuration = SignedDuration::from_mins(15);

#[derive(Clone, Copy)]
pub enum NodeClass<'a> {
    /// The first two stand for the rest.
    Nodes {
        first: &'a Node,
        second: Option<&'a Node>,
        count: i64,
        /// When the oldest was created.
        created: Option<Timestamp>,
        allocatable: &'a Amounts,
    },
    Pool(&'a NodePool),
}

impl<'a> NodeClass<'a> {
    pub fn from_group(group: &'a Group) -> Self {
        let second = group.second.as_deref();
        Self::Nodes {
            first: &group.first,
            second,
            count: group.count,
            created: group.created,
            allocatable: &group.allocatable,
        }
    }

    pub fn from_node(node: &'a Node) -> Self {
        Self::Nodes { first: node, second: None, count: 1, created: node.created, allocatable: &node.allocatable }
    }

    pub fn is_pool(self) -> bool {
        matches!(self, Self::Pool(_))
    }

    pub fn may_be_joining(self, now: Timestamp) -> bool {
        matches!(self, Self::Nodes { created: Some(created), .. } if now.duration_since(created).abs() < JOINING)
    }

    pub fn count(self) -> i64 {
        match self {
            Self::Nodes { count, .. } => count,
            Self::Pool(pool) => pool.max_nodes.unwrap_or(i64::MAX),
        }
    }

    pub fn label(self, key: &str) -> NodeLabel<'a> {
        match self {
            Self::Nodes { first, .. } => first.label(key).map_or(NodeLabel::Absent, NodeLabel::Is),
            Self::Pool(pool) => pool.label_values(key).map_or(NodeLabel::Absent, NodeLabel::OneOf),
        }
    }

    /// A pool has no nodes to look up, and may have any number.
    pub fn count_in(self, counts: &NodeCounts) -> i64 {
        match self {
            Self::Nodes { first, .. } => counts.get(&first.name),
            Self::Pool(_) => i64::MAX,
        }
    }

    pub fn may_meet(self, requirement: &Requirement<'_>) -> bool {
        requirement.may_be_met_by(self.label(requirement.key))
    }

    pub fn taints(self) -> &'a [Taint] {
        match self {
            Self::Nodes { first, .. } => &first.taints,
            Self::Pool(pool) => &pool.taints,
        }
    }

    /// The resources that it lists.
    pub fn resources(self) -> &'a Amounts {
        match self {
            Self::Nodes { allocatable, .. } => allocatable,
            Self::Pool(pool) => &pool.allocatable,
        }
    }

    /// What one of them has for pods.
    pub fn allocatable(self, resource: &str) -> Quantity {
        // Every node has these, whether or not its pool says how much.
        let goes_unsaid = || self.is_pool() && matches!(resource, "cpu" | "memory" | "ephemeral-storage" | "pods");
        match self.resources().get(resource) {
            Some(amount) => amount,
            None if self.resources().is_empty() || goes_unsaid() => Quantity::UNLIMITED,
            None => Quantity::ZERO,
        }
    }
}

pub fn count_nodes(all: &[NodeClass<'_>]) -> i64 {
    all.iter().map(|nodes| nodes.count()).fold(0, i64::saturating_add)
}

/// Such as "the 4 nodes with nvidia.com/gpu (gpu-0, gpu-1 and 2 more)".
pub fn describe(all: &[NodeClass<'_>], which: &str) -> String {
    let mut names: Vec<&str> = Vec::new();
    for nodes in all {
        match *nodes {
            NodeClass::Nodes { first, second, .. } => {
                names.push(&first.name);
                names.extend(second.map(|node| &*node.name));
            }
            NodeClass::Pool(pool) => names.push(&pool.name),
        }
    }
    names.sort_unstable();
    let shown: Vec<String> = names.iter().take(2).map(|name| Plain(name).to_string()).collect();
    if all.iter().any(|nodes| nodes.is_pool()) {
        return format!("the nodes and pools{which} (such as {})", shown.join(" and "));
    }
    match count_nodes(all) {
        1 => format!("the one node{which} ({})", shown.concat()),
        2 => format!("the 2 nodes{which} ({})", shown.join(" and ")),
        count => format!("the {count} nodes{which} ({} and {} more)", shown.join(", "), count - 2),
    }
}

/// The form of a verb that follows [`describe`].
pub fn verb(all: &[NodeClass<'_>], singular: &'static str, plural: &'static str) -> &'static str {
    if matches!(all, [NodeClass::Nodes { count: 1, .. }]) { singular } else { plural }
}
