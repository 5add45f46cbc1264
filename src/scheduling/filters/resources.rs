//! A resource that each pod takes a share of.

use crate::api::providers::{ACCELERATORS, LabelScope};
use crate::api::{Quantity, pod_spec};
use crate::document::{Edit, Field};
use crate::facts::device_class::DeviceClass;
use crate::finding::Fix;
use crate::scheduling::demand::PodDemand;
use crate::scheduling::filter::{Filters, NodeFilter, Rejection, Role};
use crate::scheduling::headroom;
use crate::scheduling::node_class::{NodeClass, verb};
use crate::scheduling::obstacle::Obstacle;
use crate::text::spelling::{is_typo, similar_key};
use crate::text::words::{Plain, amount_of};
use crate::workload::{classes_providing, downsizing};

struct ResourceFilter<'a> {
    resource: &'a str,
    amount: Quantity,
}

fn requested<'a>(demand: PodDemand<'a>) -> impl Iterator<Item = ResourceFilter<'a>> {
    let requests = demand.pod.requests.iter().filter(|(_, amount)| **amount > Quantity::ZERO);
    let from_nodes = requests.filter(move |(resource, _)| classes_providing(resource, demand.cluster.facts).is_empty());
    from_nodes.map(|(resource, amount)| ResourceFilter { resource, amount: *amount })
}

pub fn add_devices<'a>(demand: PodDemand<'a>, filters: &mut Filters<'a>) {
    for filter in requested(demand).filter(|filter| pod_spec::is_extended(filter.resource)) {
        // Another scheduler may count resources that no node lists.
        let is_a_nodes = || {
            ACCELERATORS.contains(&filter.resource)
                || demand.cluster.fleet.resources().any(|listed| listed == filter.resource)
        };
        if !demand.has_another_scheduler || is_a_nodes() {
            filters.push(Box::new(filter));
        }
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
            return self.on_no_node(at, rejection);
        }
        let (nodes, have) = (rejection.describe_left(), verb(&rejection.left, "has", "have"));
        let largest = self.largest(&rejection.left);
        if largest == Quantity::ZERO {
            let obstacle =
                Obstacle::new(at, format!("{nodes} {have} no {name}"), "select other nodes, or remove the request");
            return self.unless_it_appears(obstacle, rejection);
        }
        let problem =
            format!("one pod requests {}, and {nodes} {have} at most {largest}", amount_of(self.amount, self.resource));
        Obstacle::new(at, problem, self.lower_request(at, largest))
    }

    fn describe_passing(&self, _before: &str) -> String {
        let enough = if pod_spec::is_extended(self.resource) { "" } else { "enough " };
        format!(" with {enough}{}", Plain(self.resource))
    }

    fn describe_share(&self) -> Option<String> {
        if self.resource == "pods" {
            return Some("(the limit on pods per node)".to_owned());
        }
        Some(format!("with {} each", amount_of(self.amount, self.resource)))
    }

    fn rejects_more_like(&self, nodes: NodeClass<'_>, scope: LabelScope) -> bool {
        // Karpenter picks a size for each node.
        let has_one_size = matches!(nodes, NodeClass::Nodes { first, .. } if !first.provider_hints.has_karpenter);
        scope <= LabelScope::Pool && has_one_size && self.rejects(nodes)
    }

    fn role(&self) -> Role<'a> {
        Role::Resource(self.resource, self.amount)
    }
}

impl ResourceFilter<'_> {
    fn largest(&self, among: &[NodeClass<'_>]) -> Quantity {
        among.iter().map(|nodes| nodes.allocatable(self.resource)).max().unwrap_or_default()
    }

    fn on_no_node<'a>(&self, at: Field<'a>, rejection: &Rejection<'_, '_>) -> Obstacle<'a> {
        let cluster = rejection.demand.cluster;
        let slip_for = cluster.fleet.resources().chain(ACCELERATORS).find(|known| is_typo(self.resource, known));
        let fix = match slip_for.or_else(|| similar_key(self.resource, cluster.fleet.resources())) {
            Some(meant) => {
                let lists = pod_spec::containers(rejection.demand.spec())
                    .flat_map(|container| container.get("resources").fields());
                let entries = lists.flat_map(Field::fields).filter(|entry| entry.key() == self.resource);
                let renames = entries.map(|entry| Edit::rename(entry, meant));
                Fix::from(format!("did you mean {}?", Plain(meant))).with_near_miss(renames, slip_for.is_some())
            }
            None => "remove the request, or add nodes that have it".into(),
        };
        let obstacle = Obstacle::new(at, format!("no node has {}", Plain(self.resource)), fix);
        if slip_for.is_some() {
            return Obstacle { outlasts_new_nodes: true, ..obstacle };
        }
        self.unless_it_appears(obstacle, rejection)
    }

    /// For a resource that the nodes do not list.
    fn unless_it_appears<'a>(&self, obstacle: Obstacle<'a>, rejection: &Rejection<'_, '_>) -> Obstacle<'a> {
        let facts = rejection.demand.cluster.facts;
        // One older node without the device shows that the others will not get it either.
        let is_new_pool = rejection.left.len() < rejection.all.len()
            && rejection.left.iter().all(|nodes| nodes.may_be_joining(facts.now));
        if is_new_pool && pod_spec::is_extended(self.resource) {
            return obstacle.doubting("unless a device plugin is still starting on the new nodes");
        }
        // From 1.36 a DeviceClass can stand in for an extended resource.
        let may_be_claimed = pod_spec::is_extended(self.resource)
            && facts.kubernetes.is_some_and(|version| version.0 >= 36)
            && !facts.has_all::<DeviceClass>("");
        if may_be_claimed { obstacle.doubting("unless a DeviceClass provides it") } else { obstacle }
    }

    /// `at` holds the largest share of the pod's amount.
    fn lower_request(&self, at: Field<'_>, largest_node: Quantity) -> Fix {
        let usable = headroom::usable(self.resource, largest_node);
        // Other containers, defaults and overhead take their share first.
        let own = Quantity::read_resource(at).unwrap_or_default();
        let fitting = downsizing::rounded_down(self.resource, usable.less(self.amount.less(own)));
        let has_limit = downsizing::has_equal_limit(at);
        let fix = if own > Quantity::ZERO && fitting > Quantity::ZERO {
            Fix::from(format!("lower it{} to {fitting} or less", if has_limit { " and its limit" } else { "" }))
                .with_edits(downsizing::set_amount(at, fitting))
        } else {
            let limits = if has_limit { " and limits" } else { "" };
            format!(
                "lower the pod's requests{limits} to a total of {}",
                downsizing::rounded_down(self.resource, usable)
            )
            .into()
        };
        headroom::with_reason(fix, usable < largest_node)
    }
}
