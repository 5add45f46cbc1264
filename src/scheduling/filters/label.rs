//! A label that the node must have, or must not.

use std::collections::BTreeSet;

use crate::api::node_selector::{NAME_KEY, NodeLabel, REQUIRED, Requirement};
use crate::document::Field;
use crate::facts::Answer;
use crate::facts::fleet::Fleet;
use crate::policy::disclosure::describes_hardware;
use crate::scheduling::demand::PodDemand;
use crate::scheduling::filter::{Filters, NodeFilter, Rejection, Role, all_or_none};
use crate::scheduling::node_class::{NodeClass, verb};
use crate::scheduling::obstacle::Obstacle;
use crate::scheduling::pod_terms::hard_spreads;
use crate::text::spelling::{misspelt, one_edit_away, similar_key};
use crate::text::words::{Plain, Quoted, some_of};
use crate::workload::Exclusive;

const ASK_THE_ADMIN: &str = "remove it, or ask the cluster's admin which value to use";

pub struct LabelFilter<'a> {
    requirement: Requirement<'a>,
    origin: Origin<'a>,
}

/// Who asks for the label.
#[derive(Clone, Copy)]
enum Origin<'a> {
    Template,
    TopologyKey,
    RuntimeClass,
    Flavor(&'a str),
    ExclusivePlacement,
}

impl<'a> LabelFilter<'a> {
    pub fn from_template(requirement: Requirement<'a>) -> Self {
        Self { requirement, origin: Origin::Template }
    }
}

pub fn from_node_selector(spec: Field<'_>) -> impl Iterator<Item = LabelFilter<'_>> {
    Requirement::from_node_selector(spec).map(LabelFilter::from_template)
}

pub fn add_selectors<'a>(demand: PodDemand<'a>, filters: &mut Filters<'a>) {
    let (set, spec) = (demand.pod.set, demand.spec());
    let mut require = |requirement, origin| filters.push(Box::new(LabelFilter { requirement, origin }));
    if let Some(name) = spec.get("nodeName").filled() {
        require(Requirement::equals(name, NAME_KEY, name.text()), Origin::Template);
    }
    for requirement in Requirement::from_node_selector(spec) {
        require(requirement, Origin::Template);
    }
    if let Answer::Present(class) = demand.pod.runtime_class {
        for (key, value) in class.node_selector.iter() {
            require(Requirement::equals(spec.get("runtimeClassName"), key, value), Origin::RuntimeClass);
        }
    }
    for flavor in demand.flavors() {
        for (key, value) in flavor.node_labels.iter() {
            require(Requirement::equals(set.workload.queue_label(), key, value), Origin::Flavor(&flavor.name));
        }
    }
    if let Some(nodes) = &demand.pod.dedicated_nodes {
        require(Requirement::equals(set.origin.get("name"), nodes.label, &nodes.value), Origin::ExclusivePlacement);
    }
}

/// Anti-affinity is not among them: a node without its key repels nothing.
pub fn add_topology_keys<'a>(demand: PodDemand<'a>, filters: &mut Filters<'a>) {
    let mut require = |requirement, origin| filters.push(Box::new(LabelFilter { requirement, origin }));
    if !demand.names_its_node() {
        let affinities = demand.spec().get("affinity").get("podAffinity").get(REQUIRED).items();
        let keys = hard_spreads(demand.spec()).chain(affinities).map(|term| term.get("topologyKey"));
        let exclusive_key = if let Exclusive::ByAffinity(key) = demand.pod.exclusive { Some(key) } else { None };
        for key in keys.chain(exclusive_key).filter(|key| !key.is_empty()) {
            require(Requirement::exists(key, key.text()), Origin::TopologyKey);
        }
    }
    if let Some((flavor, topology)) = demand.choice.and_then(|choice| choice.topology) {
        for level in &topology.levels {
            require(Requirement::exists(demand.pod.set.workload.queue_label(), level), Origin::Flavor(flavor));
        }
    }
}

impl<'a> NodeFilter<'a> for LabelFilter<'a> {
    fn capacity(&self, nodes: NodeClass<'_>) -> Option<i64> {
        all_or_none(nodes.may_meet(&self.requirement))
    }

    fn explain(&self, rejection: &Rejection<'a, '_>) -> Obstacle<'a> {
        let wanted = self.wording();
        let is_on_other_nodes = rejection.all.iter().any(|nodes| !self.rejects(*nodes));
        let mut problem = if is_on_other_nodes {
            format!("{} {} {wanted}", rejection.describe_left(), verb(&rejection.left, "lacks", "lack"))
        } else {
            format!("none has {wanted}")
        };
        let fix = match self.origin {
            Origin::Template | Origin::TopologyKey => self.correction(rejection, is_on_other_nodes),
            Origin::RuntimeClass => {
                problem += ", which the RuntimeClass selects";
                "use another RuntimeClass, or label the nodes that support it".to_owned()
            }
            Origin::Flavor(flavor) => {
                problem += &format!(", which Kueue's flavor {} needs", Quoted(flavor));
                "use another queue, or correct the flavor".to_owned()
            }
            Origin::ExclusivePlacement => "label nodes for each Job, or remove the node-selector annotation".to_owned(),
        };
        Obstacle::new(self.requirement.at, problem, fix)
    }

    fn describe_passing(&self, _before: &str) -> String {
        if self.requirement.key == NAME_KEY {
            " that the pods name".to_owned()
        } else {
            format!(" with {}", self.wording())
        }
    }

    fn role(&self) -> Role<'a> {
        if matches!(self.origin, Origin::TopologyKey) { Role::TopologyKey } else { Role::Selector }
    }

    fn requirements(&self) -> &[Requirement<'a>] {
        std::slice::from_ref(&self.requirement)
    }
}

impl LabelFilter<'_> {
    fn wording(&self) -> String {
        let requirement = &self.requirement;
        let (key, values) = (Plain(requirement.key), some_of(requirement.values.iter().copied()));
        match requirement.operator {
            "In" if requirement.key == NAME_KEY => format!("the name {values}"),
            _ if requirement.key == NAME_KEY => format!("another name than {values}"),
            "In" if requirement.values.len() == 1 => format!("{key}={values}"),
            "Exists" => format!("the label {key}"),
            "DoesNotExist" => format!("no label {key}"),
            "Gt" => format!("{key} above {values}"),
            "Lt" => format!("{key} below {values}"),
            "NotIn" => format!("{key} other than {values}"),
            _ => format!("{key} in {values}"),
        }
    }

    /// The fix for a label that the user wrote.
    fn correction(&self, rejection: &Rejection<'_, '_>, is_on_other_nodes: bool) -> String {
        let (key, fleet) = (self.requirement.key, rejection.demand.cluster.fleet);
        let values = label_values(key, if is_on_other_nodes { &rejection.left } else { rejection.all });
        if values.is_empty() {
            other_key(key, fleet)
        } else if describes_hardware(key) {
            self.other_hardware(&values)
        } else if is_on_other_nodes {
            ASK_THE_ADMIN.to_owned()
        } else {
            self.other_value(&values, fleet)
        }
    }

    /// The values for which a near miss is looked for.
    fn wanted_values(&self) -> impl Iterator<Item = &str> {
        self.requirement.values.iter().copied().filter(|_| self.requirement.operator == "In").take(5)
    }

    fn other_hardware(&self, values: &BTreeSet<&str>) -> String {
        match self.wanted_values().find_map(|value| misspelt(value, values.iter().copied())) {
            Some(meant) if meant.len() > 2 => format!("did you mean {}?", Quoted(meant)),
            _ => format!("remove it, or go by the values that there are: {}", some_of(values.iter().copied())),
        }
    }

    /// Such a label may say whose job is on a node, so its values are not listed.
    fn other_value(&self, values: &BTreeSet<&str>, fleet: &Fleet) -> String {
        // A class may stand for nodes of many names.
        let on_nodes = || fleet.nodes.iter().filter_map(|node| node.label(self.requirement.key));
        match self.wanted_values().find_map(|value| one_edit_away(value, values.iter().copied().chain(on_nodes()))) {
            Some(meant) => format!("did you mean {}?", Quoted(meant)),
            None => ASK_THE_ADMIN.to_owned(),
        }
    }
}

fn label_values<'n>(key: &str, among: &[NodeClass<'n>]) -> BTreeSet<&'n str> {
    let mut values = BTreeSet::new();
    for nodes in among {
        match nodes.label(key) {
            NodeLabel::Is(value) => values.extend([value]),
            NodeLabel::OneOf(possible) => values.extend(possible.iter().map(String::as_str)),
            NodeLabel::Absent => {}
        }
    }
    values
}

fn other_key(key: &str, fleet: &Fleet) -> String {
    let others = fleet.label_keys().filter(|known| *known != key);
    let for_hardware = others.clone().filter(|known| describes_hardware(known));
    match one_edit_away(key, others).or_else(|| similar_key(key, for_hardware)) {
        Some(meant) => format!("did you mean the label {}?", Plain(meant)),
        None => "remove it, or label the nodes".to_owned(),
    }
}
