//! Taints that the pod does not tolerate. A cordon is one.

use crate::api::providers::LabelScope;
use crate::api::taints::{Taint, Toleration};
use crate::api::{node_selector, pod_spec};
use crate::document::{Edit, Field};
use crate::facts::Answer;
use crate::facts::namespace::Namespace;
use crate::finding::Fix;
use crate::policy::disclosure::{hides_value, shown_taint};
use crate::scheduling::assignment::Assignment;
use crate::scheduling::demand::PodDemand;
use crate::scheduling::filter::{Filters, NodeFilter, Rejection, Role, all_or_none};
use crate::scheduling::node_class::{NodeClass, verb};
use crate::scheduling::obstacle::Obstacle;

pub struct TaintFilter<'a> {
    tolerations: Vec<Toleration<'a>>,
}

pub fn add<'a>(demand: PodDemand<'a>, filters: &mut Filters<'a>) {
    // Whoever lifts a scheduling gate may add tolerations first.
    let may_get_any_toleration = !demand.spec().get("schedulingGates").is_empty()
        || matches!(demand.assignment, Assignment::Unknown)
        || matches!(demand.pod.runtime_class, Answer::Unknown(_));
    if !may_get_any_toleration && !demand.has_another_scheduler {
        let mut filter = TaintFilter::from_pod_spec(demand.spec());
        add_tolerations_from_others(demand, &mut filter.tolerations);
        filters.push(Box::new(filter));
    }
}

fn add_tolerations_from_others<'a>(demand: PodDemand<'a>, tolerations: &mut Vec<Toleration<'a>>) {
    let (pod, cluster) = (demand.pod, demand.cluster);
    tolerations.extend(demand.flavors().flat_map(|flavor| &flavor.tolerations).map(Toleration::borrowed));
    if let Answer::Present(class) = pod.runtime_class {
        tolerations.extend(class.tolerations.iter().map(Toleration::borrowed));
    }
    if let Answer::Present(namespace) = cluster.facts.get::<Namespace>("", cluster.namespace) {
        tolerations.extend(namespace.default_tolerations.iter().map(Toleration::borrowed));
    }
    let service = cluster.fleet.provider_hints.service;
    for key in service.iter().flat_map(|service| service.tolerated_selectors) {
        let terms = node_selector::terms(demand.spec());
        if demand.spec().get("nodeSelector").get(key).exists() || terms.iter().flatten().any(|term| term.key == *key) {
            tolerations.push(Toleration::for_key(key, "NoSchedule"));
        }
    }
    if cluster.settings.preflight.extended_resource_toleration.unwrap_or(service.is_some()) {
        let devices = pod.requests.keys().filter(|resource| pod_spec::is_extended(resource));
        tolerations.extend(devices.map(|resource| Toleration::for_key(resource, "NoSchedule")));
    }
    if let Some(nodes) = &pod.dedicated_nodes {
        tolerations.push(Toleration::for_key(nodes.taint, "NoSchedule"));
    }
    if demand.names_its_node() {
        tolerations.push(Toleration::for_key("", "NoSchedule"));
    }
}

impl<'a> TaintFilter<'a> {
    pub fn from_pod_spec(spec: Field<'a>) -> Self {
        Self { tolerations: spec.get("tolerations").items().map(Toleration::read).collect() }
    }

    pub fn untolerated<'n>(&self, nodes: NodeClass<'n>) -> impl Iterator<Item = &'n Taint> {
        nodes.taints().iter().filter(|taint| !self.tolerates(taint))
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|toleration| toleration.lifts(taint))
    }

    /// The taints of the nodes that the fewest tolerations would open, if they would then be large enough.
    fn easiest_to_lift<'n>(&self, rejection: &Rejection<'a, 'n>) -> Vec<&'n Taint> {
        let effort = |nodes: &NodeClass<'_>| {
            let mut sizes = rejection.filters.iter().filter(|filter| matches!(filter.role(), Role::Resource(..)));
            let is_too_small = sizes.any(|filter| filter.rejects(*nodes));
            let is_cordoned = self.untolerated(*nodes).any(Taint::is_cordon);
            (is_cordoned, is_too_small, self.untolerated(*nodes).count(), -nodes.count())
        };
        let easiest = rejection.left.iter().copied().min_by_key(effort);
        easiest.map(|nodes| self.untolerated(nodes).collect()).unwrap_or_default()
    }
}

impl<'a> NodeFilter<'a> for TaintFilter<'a> {
    fn capacity(&self, nodes: NodeClass<'_>) -> Option<i64> {
        all_or_none(self.untolerated(nodes).next().is_none())
    }

    fn explain(&self, rejection: &Rejection<'a, '_>) -> Obstacle<'a> {
        let (spec, nodes) = (rejection.demand.spec(), rejection.describe_left());
        let taints = self.easiest_to_lift(rejection);
        if taints.iter().any(|taint| taint.is_cordon()) {
            let at = spec.get("nodeSelector").present().or(spec.get("affinity").present()).unwrap_or(spec);
            let problem = format!("{nodes} {} cordoned", verb(&rejection.left, "is", "are"));
            return Obstacle::new(
                at,
                problem,
                Fix::from("select other nodes, or uncordon one")
                    .with_edits(spec.get("nodeSelector").get(node_selector::HOSTNAME).present().map(Edit::remove)),
            );
        }
        let names: Vec<String> = taints.iter().take(3).map(|taint| shown_taint(taint)).collect();
        let (noun, pronoun) = if names.len() == 1 { ("taint", "it") } else { ("taints", "each") };
        let names = names.join(" and ");
        let is_on_all = |taint: &&Taint| rejection.left.iter().all(|nodes| nodes.taints().contains(taint));
        let problem = if taints.iter().all(is_on_all) {
            format!("{nodes} {} the {noun} {names}", verb(&rejection.left, "has", "have"))
        } else {
            format!("{nodes} are all tainted or cordoned, and the best match has the {noun} {names}")
        };
        let mut fix = format!("add a toleration for {pronoun}");
        if taints.iter().any(|taint| hides_value(taint)) {
            fix += " if you are allowed to use these nodes (use operator: Exists, or ask their admin for the value)";
        }
        let obstacle = Obstacle::new(
            spec.get("tolerations"),
            problem,
            Fix::from(fix).with_edits(taints.iter().map(|taint| taint.tolerating(spec))),
        );
        if may_be_tolerated_for_devices(rejection.demand, &taints) {
            return obstacle.doubting("unless the API server has the ExtendedResourceToleration plugin");
        }
        obstacle
    }

    fn rejects_more_like(&self, nodes: NodeClass<'_>, _scope: LabelScope) -> bool {
        self.untolerated(nodes).any(|taint| !taint.is_cordon())
    }

    fn describe_passing(&self, before: &str) -> String {
        if before.is_empty() {
            " whose taints the pods tolerate".to_owned()
        } else {
            format!("{before} whose taints the pods tolerate")
        }
    }

    fn role(&self) -> Role<'a> {
        Role::Taints
    }

    fn cost(&self) -> usize {
        1 + self.tolerations.len()
    }
}

/// A cloud's nodes do not always show which service runs the control plane.
fn may_be_tolerated_for_devices(demand: PodDemand<'_>, taints: &[&Taint]) -> bool {
    let cluster = demand.cluster;
    cluster.settings.preflight.extended_resource_toleration.is_none()
        && cluster.fleet.provider_hints.is_in_a_cloud
        && taints
            .iter()
            .all(|taint| taint.effect == "NoSchedule" && demand.pod.requests.contains_key(taint.key.as_str()))
}
