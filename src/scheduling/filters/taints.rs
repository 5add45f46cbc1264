//! Taints that the pod does not tolerate. A cordon is one.

use crate::api::pod_spec;
use crate::api::taints::{Taint, Toleration};
use crate::document::Field;
use crate::facts::Answer;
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
    if !may_get_any_toleration {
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
    if cluster.settings.preflight.extended_resource_toleration.unwrap_or(cluster.fleet.provider_hints.is_managed) {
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
            return Obstacle::new(at, problem, "select other nodes, or uncordon one");
        }
        let names: Vec<String> = taints.iter().take(3).map(|taint| shown_taint(taint)).collect();
        let (noun, pronoun) = if names.len() == 1 { ("taint", "it") } else { ("taints", "each") };
        let names = names.join(" and ");
        let is_on_all = |taint: &&Taint| rejection.left.iter().all(|nodes| nodes.taints().contains(taint));
        let problem = if taints.iter().all(is_on_all) {
            format!("{nodes} {} the {noun} {names}", verb(&rejection.left, "has", "have"))
        } else {
            format!("{nodes} are all tainted or cordoned, and the best suited have the {noun} {names}")
        };
        let mut fix = format!("add a toleration for {pronoun}");
        if taints.iter().any(|taint| hides_value(taint)) {
            fix += " if these nodes are meant for you, with operator: Exists or the value from their admin";
        }
        Obstacle::new(spec.get("tolerations"), problem, fix)
    }

    fn describe_passing(&self, before: &str) -> String {
        if before.is_empty() {
            " whose taints the pods tolerate".to_owned()
        } else {
            format!("{before} and no taint against the pods")
        }
    }

    fn role(&self) -> Role<'a> {
        Role::Taints
    }

    fn cost(&self) -> usize {
        1 + self.tolerations.len()
    }
}
