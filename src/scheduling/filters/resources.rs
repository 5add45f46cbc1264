//! A resource that each pod takes a share of.

use std::collections::BTreeSet;

use crate::api::{Quantity, pod_spec};
use crate::document::Field;
use crate::scheduling::demand::PodDemand;
use crate::scheduling::filter::{Filters, NodeFilter, Rejection, Role};
use crate::scheduling::headroom;
use crate::scheduling::node_class::{NodeClass, verb};
use crate::scheduling::obstacle::Obstacle;
use crate::text::spelling::similar_key;
use crate::text::words::Plain;
use crate::workload::downsizing;

struct ResourceFilter<'a> {
    resource: &'a str,
    amount: Quantity,
}

fn requested<'a>(demand: PodDemand<'a>) -> impl Iterator<Item = ResourceFilter<'a>> {
    let requests = demand.pod.requests.iter().filter(|(_, amount)| **amount > Quantity::ZERO);
    requests.map(|(resource, amount)| ResourceFilter { resource, amount: *amount })
}

pub fn add_devices<'a>(demand: PodDemand<'a>, filters: &mut Filters<'a>) {
    for filter in requested(demand).filter(|filter| pod_spec::is_extended(filter.resource)) {
        filters.push(Box::new(filter));
    }
}

pub fn add_built_in<'a>(demand: PodDemand<'a>, filters: &mut Filters<'a>) {
    for filter in requested(demand).filter(|filter| !pod_spec::is_extended(filter.resource)) {
        filters.push(Box::new(filter));
    }
    filters.push(Box::new(ResourceFilter { resource: "pods", amount: Quantity::ONE }));
}

impl<'a> NodeFilter<'a> for ResourceFilter<'a> {
    fn capacity(&self, nodes: NodeClass<'_>) -> Option<i64> {
        Some(nodes.allocatable(self.resource).holds(self.amount))
    }

    fn explain(&self, rejection: &Rejection<'a, '_>) -> Obstacle<'a> {
        let (at, name) = (rejection.demand.pod.field_of(self.resource), Plain(self.resource));
        if self.largest(rejection.all) == Quantity::ZERO {
            return Obstacle::new(at, format!("none has {name}"), self.other_resource(rejection.all));
        }
        let (nodes, have) = (rejection.describe_left(), verb(&rejection.left, "has", "have"));
        let largest = self.largest(&rejection.left);
        if largest == Quantity::ZERO {
            return Obstacle::new(at, format!("{nodes} {have} no {name}"), "select other nodes, or remove the request");
        }
        let problem = format!("each needs {} {name}, and {nodes} {have} at most {largest}", self.amount);
        Obstacle::new(at, problem, self.lower_request(at, largest))
    }

    fn describe_passing(&self, _before: &str) -> String {
        let enough = if pod_spec::is_extended(self.resource) { "" } else { "enough " };
        format!(" with {enough}{}", Plain(self.resource))
    }

    fn role(&self) -> Role<'a> {
        Role::Resource(self.resource, self.amount)
    }
}

impl ResourceFilter<'_> {
    fn largest(&self, among: &[NodeClass<'_>]) -> Quantity {
        among.iter().map(|nodes| nodes.allocatable(self.resource)).max().unwrap_or_default()
    }

    fn other_resource(&self, all: &[NodeClass<'_>]) -> String {
        match similar_key(self.resource, offered(all).iter().copied()) {
            Some(meant) => format!("did you mean {}?", Plain(meant)),
            None => "remove the request, or add nodes that have it".to_owned(),
        }
    }

    /// `at` holds the largest share of the pod's amount.
    fn lower_request(&self, at: Field<'_>, largest_node: Quantity) -> String {
        let usable = headroom::usable(self.resource, largest_node);
        // Other containers, defaults and overhead take their share first.
        let own = Quantity::read_resource(at).unwrap_or_default();
        let fitting = downsizing::rounded_down(self.resource, usable.less(self.amount.less(own)));
        let has_limit = downsizing::has_equal_limit(at);
        let advice = if own > Quantity::ZERO && fitting > Quantity::ZERO {
            format!("lower it{} to {fitting} or less", if has_limit { " and its limit" } else { "" })
        } else {
            let limits = if has_limit { " and limits" } else { "" };
            format!("lower the pod's requests{limits} to {} in all", downsizing::rounded_down(self.resource, usable))
        };
        headroom::with_reason(advice, usable < largest_node)
    }
}

/// The resources of which some existing node has any.
fn offered<'n>(all: &[NodeClass<'n>]) -> BTreeSet<&'n str> {
    let listed = all.iter().filter(|nodes| !nodes.is_pool()).flat_map(|nodes| nodes.resources().iter());
    listed.filter(|(_, amount)| *amount > Quantity::ZERO).map(|(resource, _)| resource).collect()
}
