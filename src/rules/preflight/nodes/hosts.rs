//! Everywhere that a pod could go: the groups of like nodes, and the pools that could add more.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::api::Quantity;
use crate::api::node_selector::{NodeLabel, Requirement};
use crate::api::taints::Taint;
use crate::facts::fleet::{Group, Grouping};
use crate::facts::node_pool::NodePool;
use crate::text::words::Plain;

const HOSTNAME: &str = "kubernetes.io/hostname";

/// Some nodes that are alike.
#[derive(Clone, Copy)]
pub enum Hosts<'a> {
    Nodes(&'a Group),
    Pool(&'a NodePool),
}

impl<'a> Hosts<'a> {
    pub fn count(self) -> i64 {
        match self {
            Self::Nodes(group) => group.count,
            Self::Pool(pool) => pool.max_nodes.unwrap_or(i64::MAX),
        }
    }

    pub fn label(self, key: &str) -> NodeLabel<'a> {
        match self {
            Self::Nodes(group) => group.first.label(key).map_or(NodeLabel::Absent, NodeLabel::Is),
            Self::Pool(pool) => pool.values_of(key).map_or(NodeLabel::Absent, NodeLabel::OneOf),
        }
    }

    pub fn may_meet(self, requirement: &Requirement<'_>) -> bool {
        requirement.may_be_met_by(self.label(requirement.key))
    }

    pub fn taints(self) -> &'a [Taint] {
        match self {
            Self::Nodes(group) => &group.first.taints,
            Self::Pool(pool) => &pool.taints,
        }
    }

    /// What one of them has for pods.
    pub fn room(self, resource: &str) -> Quantity {
        let (allocatable, is_pool) = match self {
            Self::Nodes(group) => (&group.allocatable, false),
            Self::Pool(pool) => (&pool.allocatable, true),
        };
        // Every node has these, whether or not its pool says how much.
        let goes_unsaid = || is_pool && matches!(resource, "cpu" | "memory" | "ephemeral-storage" | "pods");
        match allocatable.get(resource) {
            Some(amount) => amount,
            None if allocatable.is_empty() || goes_unsaid() => Quantity::UNLIMITED,
            None => Quantity::ZERO,
        }
    }
}

pub struct Site<'a> {
    pub hosts: Vec<Hosts<'a>>,
    pub grouping: &'a Grouping,
}

/// The nodes that share a value of a topology key.
#[derive(Clone, Copy)]
pub struct Domain {
    /// How many pods fit in it.
    pub room: i64,
    /// How many such domains there are.
    pub times: i64,
}

/// The site as one topology key divides it.
#[derive(Default)]
pub struct Domains {
    pub all: Vec<Domain>,
    /// How many pods fit on the nodes that lack the key.
    pub outside: i64,
}

impl Domains {
    /// The sum over every domain.
    pub fn total(&self, of: impl Fn(i64) -> i64) -> i64 {
        self.all.iter().map(|domain| of(domain.room).saturating_mul(domain.times)).fold(0, i64::saturating_add)
    }

    pub fn largest(&self) -> i64 {
        self.all.iter().map(|domain| domain.room).max().unwrap_or(0)
    }
}

impl<'a> Site<'a> {
    /// How many pods fit in all, given how many fit on one node of each of the hosts.
    pub fn total(&self, per_node: &[i64]) -> i64 {
        let rooms = self.hosts.iter().zip(per_node).map(|(hosts, room)| hosts.count().saturating_mul(*room));
        rooms.fold(0, i64::saturating_add)
    }

    /// `room` gives how many pods fit on one node of the hosts at a position, or `None` to leave them out. The answer is
    /// `None` if a pool is among them, since nobody knows which domains its nodes would land in.
    pub fn domains(&self, key: &str, room: impl Fn(usize) -> Option<i64>) -> Option<Domains> {
        let is_per_node = self.grouping.is_per_node(key);
        let (mut domains, mut by_value) = (Domains::default(), BTreeMap::<&str, i64>::new());
        for (position, hosts) in self.hosts.iter().enumerate() {
            let Some(room) = room(position) else { continue };
            let in_all = room.saturating_mul(hosts.count());
            match hosts.label(key) {
                NodeLabel::Absent => domains.outside = domains.outside.saturating_add(in_all),
                NodeLabel::Is(_) if is_per_node => domains.all.push(Domain { room, times: hosts.count() }),
                NodeLabel::Is(value) => {
                    let sum = by_value.entry(value).or_default();
                    *sum = sum.saturating_add(in_all);
                }
                NodeLabel::OneOf(_) if key == HOSTNAME => domains.all.push(Domain { room, times: hosts.count() }),
                NodeLabel::OneOf(_) => return None,
            }
        }
        domains.all.extend(by_value.into_values().map(|room| Domain { room, times: 1 }));
        Some(domains)
    }

    /// The hosts on which some pod fits.
    pub fn used(&self, per_node: &[i64]) -> Vec<Hosts<'a>> {
        self.hosts.iter().zip(per_node).filter(|(_, room)| **room > 0).map(|(hosts, _)| *hosts).collect()
    }
}

/// Such as "the 4 nodes with nvidia.com/gpu (gpu-0, gpu-1 and 2 more)".
pub fn describe(all: &[Hosts<'_>], which: impl Display) -> impl Display {
    fmt::from_fn(move |f| {
        let (mut names, mut count) = (Vec::new(), 0_i64);
        for hosts in all {
            match hosts {
                Hosts::Nodes(group) => {
                    names.extend([&group.first].into_iter().chain(&group.second).map(|node| &*node.name))
                }
                Hosts::Pool(pool) => names.push(&pool.name),
            }
            count = count.saturating_add(hosts.count());
        }
        names.sort_unstable();
        let shown: Vec<String> = names.iter().take(2).map(|name| Plain(name).to_string()).collect();
        let has_a_pool = all.iter().any(|hosts| matches!(hosts, Hosts::Pool(_)));
        match count {
            _ if has_a_pool => write!(f, "the nodes and pools{which} (such as {})", shown.join(" and ")),
            1 => write!(f, "the one node{which} ({})", shown.concat()),
            2 => write!(f, "the 2 nodes{which} ({})", shown.join(" and ")),
            _ => write!(f, "the {count} nodes{which} ({} and {} more)", shown.join(", "), count - 2),
        }
    })
}

/// The form of a verb that follows [`describe`].
pub fn verb(all: &[Hosts<'_>], singular: &'static str, plural: &'static str) -> &'static str {
    if matches!(all, [Hosts::Nodes(group)] if group.count == 1) { singular } else { plural }
}
