//! What one pod demands of a node, once controllers, admission plugins and Kueue have added to its template.

use super::hosts::Hosts;
use crate::api::node_selector::{self, NAME_KEY, REQUIRED, Requirement, Term};
use crate::api::taints::{Taint, Toleration};
use crate::api::{Quantity, pod_spec};
use crate::document::Field;
use crate::facts::Answer;
use crate::rules::kueue::Choice;
use crate::workload::{DefaultedPod, Exclusive};

/// One reason for which the scheduler passes over a node.
pub enum Filter<'a> {
    Label(Requirement<'a>, Origin<'a>),
    /// Two or more terms of node affinity, or one that is empty.
    AnyOf(Field<'a>, Vec<Term<'a>>),
    Room(&'a str, Quantity),
    Taints,
}

/// Who asks for a label.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin<'a> {
    Template,
    /// The pods divide the nodes by this key, and so need a node that has it.
    TopologyKey,
    RuntimeClass,
    Flavor(&'a str),
    ExclusivePlacement,
}

pub struct Demand<'a> {
    pub pod: &'a DefaultedPod<'a>,
    pub choice: Option<&'a Choice<'a>>,
    /// In the order in which they explain best: where the pods are meant to go, and then what stops them there.
    pub filters: Vec<Filter<'a>>,
    tolerations: Vec<Toleration<'a>>,
}

/// What may add to the tolerations of a template.
#[derive(Clone, Copy)]
pub struct Additions {
    pub for_extended_resources: bool,
    /// Kueue will pick a flavor, and its tolerations are unknown.
    pub unknown: bool,
}

impl<'a> Demand<'a> {
    /// `job_label` is the value that JobSet selects nodes by, under that strategy of exclusive placement.
    pub fn of(
        pod: &'a DefaultedPod<'a>,
        choice: Option<&'a Choice<'a>>,
        job_label: Option<&'a str>,
        additions: Additions,
    ) -> Self {
        let mut demand = Self { pod, choice, filters: Vec::new(), tolerations: Vec::new() };
        demand.add_labels(job_label);
        let wanted = pod.requests.iter().filter(|(_, amount)| **amount > Quantity::ZERO);
        let rooms = |of_devices: bool| {
            let of_one_sort = wanted.clone().filter(move |(resource, _)| pod_spec::is_extended(resource) == of_devices);
            of_one_sort.map(|(resource, amount)| Filter::Room(resource, *amount))
        };
        demand.filters.extend(rooms(true).chain([Filter::Taints]).chain(rooms(false)));
        demand.filters.push(Filter::Room("pods", Quantity::ONE));
        demand.add_tolerations(additions);
        demand
    }

    fn add_labels(&mut self, job_label: Option<&'a str>) {
        let (set, spec) = (self.pod.set, self.pod.set.pod);
        let mut require = |requirement, origin| self.filters.push(Filter::Label(requirement, origin));
        if let Some(name) = spec.get("nodeName").filled() {
            require(Requirement::equals(name, NAME_KEY, name.text()), Origin::Template);
        }
        for entry in spec.get("nodeSelector").fields() {
            require(Requirement::equals(entry, entry.key(), entry.text()), Origin::Template);
        }
        if let Answer::Present(class) = self.pod.runtime_class {
            for (key, value) in class.node_selector.iter() {
                require(Requirement::equals(spec.get("runtimeClassName"), key, value), Origin::RuntimeClass);
            }
        }
        for flavor in self.choice.iter().flat_map(|choice| &choice.flavors) {
            for (key, value) in flavor.node_labels.iter() {
                require(Requirement::equals(set.workload.queue_label(), key, value), Origin::Flavor(&flavor.name));
            }
        }
        if let Some(value) = job_label {
            let key = "alpha.jobset.sigs.k8s.io/namespaced-job";
            require(Requirement::equals(set.origin.get("name"), key, value), Origin::ExclusivePlacement);
        }
        let terms = node_selector::terms(spec);
        match terms.as_slice() {
            [] => {}
            [only] if !only.is_empty() => only.iter().for_each(|own| require(own.clone(), Origin::Template)),
            _ => self.filters.push(Filter::AnyOf(node_selector::terms_field(spec), terms)),
        }
        // With a node named, no scheduler looks at these.
        if spec.get("nodeName").is_empty() {
            let keys = needed_topology_keys(self.pod)
                .map(|key| Filter::Label(Requirement::exists(key, key.text()), Origin::TopologyKey));
            self.filters.extend(keys);
        }
        if let Some((flavor, topology)) = self.choice.and_then(|choice| choice.topology) {
            let levels = topology.levels.iter().map(|key| Requirement::exists(set.workload.queue_label(), key));
            self.filters.extend(levels.map(|level| Filter::Label(level, Origin::Flavor(flavor))));
        }
    }

    fn add_tolerations(&mut self, additions: Additions) {
        let spec = self.pod.set.pod;
        let all = &mut self.tolerations;
        all.extend(spec.get("tolerations").items().map(Toleration::read));
        let flavors = self.choice.iter().flat_map(|choice| &choice.flavors);
        all.extend(flavors.flat_map(|flavor| &flavor.tolerations).map(Toleration::borrowed));
        if let Answer::Present(class) = self.pod.runtime_class {
            all.extend(class.tolerations.iter().map(Toleration::borrowed));
        }
        if additions.for_extended_resources {
            let devices = self.pod.requests.keys().filter(|resource| pod_spec::is_extended(resource));
            all.extend(devices.map(|resource| Toleration::for_key(resource, "NoSchedule")));
        }
        if let Exclusive::ByNodeSelector = self.pod.exclusive {
            all.push(Toleration::for_key("alpha.jobset.sigs.k8s.io/no-schedule", "NoSchedule"));
        }
        if !spec.get("nodeName").is_empty() {
            all.push(Toleration::for_key("", "NoSchedule"));
        }
        // Whoever lifts a scheduling gate may add tolerations first.
        let is_gated = !spec.get("schedulingGates").is_empty();
        if additions.unknown || is_gated || matches!(self.pod.runtime_class, Answer::Unknown(_)) {
            all.push(Toleration::for_key("", ""));
        }
    }

    pub fn passes(&self, filter: &Filter<'_>, hosts: Hosts<'_>) -> bool {
        match filter {
            Filter::Label(requirement, _) => hosts.may_meet(requirement),
            Filter::AnyOf(_, terms) => {
                terms.iter().any(|term| !term.is_empty() && term.iter().all(|own| hosts.may_meet(own)))
            }
            Filter::Room(resource, amount) => hosts.room(resource) >= *amount,
            Filter::Taints => self.untolerated(hosts).next().is_none(),
        }
    }

    pub fn untolerated<'h>(&self, hosts: Hosts<'h>) -> impl Iterator<Item = &'h Taint> {
        hosts.taints().iter().filter(|taint| !self.tolerations.iter().any(|toleration| toleration.lifts(taint)))
    }

    /// How many of these pods one node of the hosts holds, going by its labels, taints and resources.
    pub fn per_node(&self, hosts: Hosts<'_>) -> i64 {
        let mut most = i64::MAX;
        for filter in &self.filters {
            match filter {
                Filter::Room(resource, amount) => most = most.min(hosts.room(resource).holds(*amount)),
                other if !self.passes(other, hosts) => return 0,
                _ => {}
            }
            if most == 0 {
                break;
            }
        }
        most
    }

    /// Roughly the steps that it takes to judge one node.
    pub fn weight(&self) -> usize {
        self.requirements().count() + self.filters.len() + self.tolerations.len()
    }

    pub fn requirements(&self) -> impl Iterator<Item = &Requirement<'a>> {
        self.filters.iter().flat_map(|filter| {
            let (own, terms) = match filter {
                Filter::Label(requirement, _) => (Some(requirement), [].as_slice()),
                Filter::AnyOf(_, terms) => (None, terms.as_slice()),
                Filter::Room(..) | Filter::Taints => (None, [].as_slice()),
            };
            own.into_iter().chain(terms.iter().flatten())
        })
    }
}

/// The spread constraints that the scheduler enforces.
pub fn hard_spreads(pod: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    pod.get("topologySpreadConstraints")
        .items()
        .filter(|spread| spread.get("whenUnsatisfiable").text() == "DoNotSchedule")
}

/// Anti-affinity is not among them: a node without its key repels nothing.
fn needed_topology_keys<'a>(pod: &DefaultedPod<'a>) -> impl Iterator<Item = Field<'a>> + use<'a> {
    let spec = pod.set.pod;
    let terms = hard_spreads(spec).chain(spec.get("affinity").get("podAffinity").get(REQUIRED).items());
    let exclusive = if let Exclusive::ByAffinity(topology) = pod.exclusive { Some(topology) } else { None };
    terms.map(|term| term.get("topologyKey")).chain(exclusive).filter(|key| !key.is_empty())
}
