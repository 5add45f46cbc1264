//! Everywhere that a pod could go, and how a topology key divides that.
//!
//! A `per_node` list has a number for each class of nodes, in the same order: how many pods one such node takes.

use std::collections::BTreeMap;

use super::node_class::NodeClass;
use crate::api::node_selector::{HOSTNAME, NodeLabel};
use crate::facts::fleet::Grouping;
use crate::facts::node_pool::NodePool;

pub struct CandidateNodes<'a> {
    pub classes: Vec<NodeClass<'a>>,
    grouping: &'a Grouping,
}

/// The nodes that share a value of a topology key.
#[derive(Clone, Copy)]
struct Domain {
    /// How many pods fit in it.
    capacity: i64,
    /// How many such domains there are.
    times: i64,
}

/// The nodes as one topology key divides them.
#[derive(Default)]
pub struct Domains {
    all: Vec<Domain>,
    /// How many pods fit on the nodes that lack the key.
    pub outside: i64,
}

impl Domains {
    /// Adds up what `value` makes of each domain's capacity.
    pub fn sum(&self, value: impl Fn(i64) -> i64) -> i64 {
        self.all.iter().map(|domain| value(domain.capacity).saturating_mul(domain.times)).fold(0, i64::saturating_add)
    }

    pub fn count(&self) -> i64 {
        self.sum(|_| 1)
    }

    pub fn largest(&self) -> i64 {
        self.all.iter().map(|domain| domain.capacity).max().unwrap_or(0)
    }

    pub fn smallest(&self) -> Option<i64> {
        self.all.iter().map(|domain| domain.capacity).min()
    }
}

impl<'a> CandidateNodes<'a> {
    pub fn new(grouping: &'a Grouping, pools: &[&'a NodePool]) -> Self {
        let existing = grouping.groups.iter().map(NodeClass::from_group);
        let all = existing.chain(pools.iter().copied().map(NodeClass::Pool));
        Self { classes: all.filter(|nodes| nodes.count() > 0).collect(), grouping }
    }

    /// How many pods fit in all.
    pub fn total(&self, per_node: &[i64]) -> i64 {
        let per_class = self.classes.iter().zip(per_node).map(|(nodes, each)| nodes.count().saturating_mul(*each));
        per_class.fold(0, i64::saturating_add)
    }

    /// The classes on which some pod fits.
    pub fn usable(&self, per_node: &[i64]) -> Vec<NodeClass<'a>> {
        self.classes.iter().zip(per_node).filter(|(_, each)| **each > 0).map(|(nodes, _)| *nodes).collect()
    }

    /// The domains of the nodes on which some pod fits.
    pub fn usable_domains(&self, key: &str, per_node: &[i64]) -> Option<Domains> {
        self.domains(key, |position| per_node.get(position).copied().filter(|each| *each > 0))
    }

    /// `per_node` takes the position of a class, and gives `None` to leave it out. The answer is `None` if a pool is
    /// among the classes, since nobody knows which domains its nodes would land in.
    pub fn domains(&self, key: &str, per_node: impl Fn(usize) -> Option<i64>) -> Option<Domains> {
        let is_per_node = self.grouping.is_per_node(key);
        let mut domains = Domains::default();
        let mut by_value: BTreeMap<&str, i64> = BTreeMap::new();
        for (position, nodes) in self.classes.iter().enumerate() {
            let Some(capacity) = per_node(position) else { continue };
            let in_all = capacity.saturating_mul(nodes.count());
            let each_alone = Domain { capacity, times: nodes.count() };
            match nodes.label(key) {
                NodeLabel::Absent => domains.outside = domains.outside.saturating_add(in_all),
                NodeLabel::Is(_) if is_per_node => domains.all.push(each_alone),
                NodeLabel::Is(value) => {
                    let sum = by_value.entry(value).or_default();
                    *sum = sum.saturating_add(in_all);
                }
                NodeLabel::OneOf(_) if key == HOSTNAME => domains.all.push(each_alone),
                NodeLabel::OneOf(_) => return None,
            }
        }
        domains.all.extend(by_value.into_values().map(|capacity| Domain { capacity, times: 1 }));
        Some(domains)
    }
}
