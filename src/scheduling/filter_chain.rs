//! All the filters of one pod.

use std::sync::Arc;

use super::demand::PodDemand;
use super::filter::{Filters, Rejection, Role};
use super::filters;
use super::node_class::NodeClass;
use super::obstacle::Obstacle;
use crate::api::Quantity;
use crate::api::node_selector::Requirement;
use crate::api::providers::LabelScope;
use crate::api::taints::Taint;
use crate::facts::node_counts::NodeCounts;

pub struct FilterChain<'a> {
    pub demand: PodDemand<'a>,
    pub filters: Filters<'a>,
}

impl<'a> FilterChain<'a> {
    pub fn new(demand: PodDemand<'a>) -> Self {
        let mut filters = Filters::with_capacity(8);
        for add in filters::ALL {
            add(demand, &mut filters);
        }
        Self { demand, filters }
    }

    /// How many of these pods one such node takes.
    pub fn capacity(&self, nodes: NodeClass<'_>) -> i64 {
        let mut most = i64::MAX;
        for filter in &self.filters {
            most = most.min(filter.capacity(nodes).unwrap_or(i64::MAX));
            if most == 0 {
                break;
            }
        }
        most
    }

    /// Asks the filter that removes the last nodes. `None` if some node passes them all.
    pub fn explain(&self, all: &[NodeClass<'_>]) -> Option<Obstacle<'a>> {
        let (demand, filters) = (self.demand, &self.filters);
        let mut rejection = Rejection { demand, filters, all, left: all.to_vec(), picked_by: String::new() };
        for filter in filters {
            let passing: Vec<_> = rejection.left.iter().copied().filter(|nodes| !filter.rejects(*nodes)).collect();
            if passing.is_empty() {
                return Some(filter.explain(&rejection));
            }
            if passing.len() < rejection.left.len() {
                rejection.picked_by = filter.describe_passing(&rejection.picked_by);
                rejection.left = passing;
            }
        }
        None
    }

    /// Whether a cordon is what keeps the pods from nodes that they select and fit on.
    pub fn is_only_cordoned(&self, nodes: NodeClass<'_>) -> bool {
        let mut rejecting = self.filters.iter().filter(|filter| filter.rejects(nodes)).peekable();
        nodes.taints().iter().any(Taint::is_cordon)
            && rejecting.peek().is_some()
            && rejecting.all(|filter| {
                matches!(filter.role(), Role::Taints) && !filter.rejects_more_like(nodes, LabelScope::Pool)
            })
    }

    /// What each pod takes of a node.
    pub fn resources(&self) -> impl Iterator<Item = (&'a str, Quantity)> {
        self.filters.iter().filter_map(|filter| match filter.role() {
            Role::Resource(resource, amount) => Some((resource, amount)),
            _ => None,
        })
    }

    /// How many pods the devices of each node can serve, if each pod claims some of its own.
    pub fn served_by_devices(&self) -> Option<&NodeCounts> {
        let claiming = self.filters.iter().find(|filter| matches!(filter.role(), Role::OwnDevices))?;
        claiming.node_counts().map(Arc::as_ref)
    }

    pub fn requirements(&self) -> impl Iterator<Item = &Requirement<'a>> {
        self.filters.iter().flat_map(|filter| filter.requirements())
    }

    /// Roughly the steps that it takes to judge one node.
    pub fn cost(&self) -> usize {
        self.filters.iter().map(|filter| filter.cost()).sum()
    }
}
