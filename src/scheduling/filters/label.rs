//! A label that the node must have, or must not.

use std::collections::BTreeSet;
use std::fmt::Display;

use crate::api::node_selector::{NAME_KEY, NodeLabel, Requirement};
use crate::api::providers::{KARPENTER_POOL, LabelScope, WELL_KNOWN_LABELS};
use crate::document::{Edit, Field};
use crate::facts::Answer;
use crate::facts::fleet::Fleet;
use crate::facts::node_pool::NodePool;
use crate::finding::Fix;
use crate::policy::disclosure::describes_hardware;
use crate::scheduling::demand::PodDemand;
use crate::scheduling::filter::{Filters, NodeFilter, Rejection, Role, all_or_none};
use crate::scheduling::node_class::{NodeClass, verb};
use crate::scheduling::obstacle::Obstacle;
use crate::scheduling::pod_terms::{affinities, hard_spreads};
use crate::text::spelling::{is_typo, misspelt, one_edit_away, similar_key};
use crate::text::words::{Plain, Quoted, some_of};
use crate::workload::Exclusive;

const ASK_THE_ADMIN: &str = "remove this requirement, or ask an admin which value to use";
const CORRECT_THE_FLAVOR: &str = "use another queue, or ask the cluster's admin to correct the flavor";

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
    /// Kueue wrote it into a stored job's selector, from a flavor that is not known.
    Admission,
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
        if !demand.pod.was_added_by_kueue(requirement.key) {
            require(requirement, Origin::Template);
        } else if demand.choice.is_none() {
            require(Requirement { at: set.workload.queue_label(), ..requirement }, Origin::Admission);
        }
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
    if !demand.names_its_node() && !demand.has_another_scheduler {
        let keys = hard_spreads(demand.spec()).chain(affinities(demand.pod.set)).map(|term| term.get("topologyKey"));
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
            format!("{} {} {wanted}", rejection.describe_left(), verb(&rejection.left, "does not have", "do not have"))
        } else {
            format!("no node has {wanted}")
        };
        let fix = match self.origin {
            Origin::Template | Origin::TopologyKey => self.correction(rejection, is_on_other_nodes),
            Origin::RuntimeClass => {
                problem += ", which the RuntimeClass selects";
                "use another RuntimeClass, or label the nodes that support it".into()
            }
            Origin::Flavor(flavor) => {
                problem += &format!(", which Kueue's flavor {} needs", Quoted(flavor));
                CORRECT_THE_FLAVOR.into()
            }
            Origin::Admission => {
                problem += ", which Kueue added from the job's flavor";
                CORRECT_THE_FLAVOR.into()
            }
            Origin::ExclusivePlacement => "label nodes for each Job, or remove the node-selector annotation".into(),
        };
        let outlasts_new_nodes = !is_on_other_nodes && self.is_on_no_new_node(rejection);
        Obstacle { outlasts_new_nodes, ..Obstacle::new(self.requirement.at, problem, fix) }
    }

    fn rejects_more_like(&self, nodes: NodeClass<'_>, scope: LabelScope) -> bool {
        let key = self.requirement.key;
        // A pool may span zones, and a label that is missing may be added once a node has started.
        let is_the_same_across_a_pool = LabelScope::for_key(key) == LabelScope::Purpose && describes_hardware(key);
        scope <= LabelScope::Pool
            && is_the_same_across_a_pool
            && nodes.label(key) != NodeLabel::Absent
            && self.rejects(nodes)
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
            _ if requirement.key == NAME_KEY => format!("a name other than {values}"),
            "In" if requirement.values.len() == 1 => format!("{key}={values}"),
            "Exists" => format!("the label {key}"),
            "DoesNotExist" => format!("no label {key}"),
            "Gt" => format!("the label {key} with a value above {values}"),
            "Lt" => format!("the label {key} with a value below {values}"),
            "NotIn" => format!("{key} other than {values}"),
            _ => format!("{key} in {values}"),
        }
    }

    /// For a label that no node has: whether it is a slip, or names a node or a Karpenter pool that does not exist.
    fn is_on_no_new_node(&self, rejection: &Rejection<'_, '_>) -> bool {
        let (key, cluster) = (self.requirement.key, rejection.demand.cluster);
        let values = label_values(key, rejection.all);
        if values.is_empty() && meant_key(key, cluster.fleet).is_some() {
            return true;
        }
        let is_a_slip = |wanted: &&str| values.iter().any(|known| is_typo(wanted, known));
        self.requirement.operator == "In"
            && (LabelScope::for_key(key) == LabelScope::Node
                || (key == KARPENTER_POOL && cluster.facts.is_complete::<NodePool>(""))
                || self.requirement.values.iter().all(is_a_slip))
    }

    /// The fix for a label that the user wrote.
    fn correction(&self, rejection: &Rejection<'_, '_>, is_on_other_nodes: bool) -> Fix {
        let (key, fleet) = (self.requirement.key, rejection.demand.cluster.fleet);
        let values = label_values(key, if is_on_other_nodes { &rejection.left } else { rejection.all });
        let may_be_on_new_nodes = !matches!(self.requirement.operator, "NotIn" | "DoesNotExist")
            && rejection.demand.cluster.has_unread_autoscaler()
            && !is_on_other_nodes
            && !self.is_on_no_new_node(rejection);
        if may_be_on_new_nodes {
            "check that some node pool has this label".into()
        } else if values.is_empty() {
            self.other_key(fleet)
        } else if describes_hardware(key) {
            self.other_hardware(&values)
        } else if is_on_other_nodes {
            self.removal(ASK_THE_ADMIN)
        } else {
            self.other_value(&values, fleet)
        }
    }

    /// The values for which a near miss is looked for.
    fn wanted_values(&self) -> impl Iterator<Item = &str> {
        self.requirement.values.iter().copied().filter(|_| self.requirement.operator == "In").take(5)
    }

    fn removal(&self, advice: impl Display) -> Fix {
        let at = self.requirement.at;
        // A topology key goes with its term. An annotation that names one is for a person to change.
        let whole = if matches!(self.origin, Origin::TopologyKey) {
            (at.key() == "topologyKey").then(|| at.parent())
        } else {
            Some(at)
        };
        Fix::advice(advice).with_edits(whole.map(Edit::remove))
    }

    /// Values that are one edit apart are often siblings, such as a100 and h100, so only a plain slip is safe.
    fn value_meant(&self, meant: &str) -> Fix {
        let at = self.requirement.at;
        let mut written = at.get("values").items().chain(at.str().map(|_| at));
        let slip = written.find(|value| misspelt(value.text(), [meant]).is_some());
        let is_safe = slip.is_some_and(|value| is_typo(value.text(), meant));
        Fix::from(format!("did you mean {}?", Quoted(meant)))
            .with_near_miss(slip.map(|value| Edit::set(value, meant)), is_safe)
    }

    fn other_key(&self, fleet: &Fleet) -> Fix {
        let Requirement { at, key, .. } = self.requirement;
        let others = fleet.label_keys().filter(|known| *known != key);
        let for_hardware = others.clone().filter(|known| describes_hardware(known));
        let certain = meant_key(key, fleet);
        let Some(meant) = certain.or_else(|| one_edit_away(key, others)).or_else(|| similar_key(key, for_hardware))
        else {
            return self.removal("remove it, or add this label to the nodes");
        };
        let edit = if at.key() == key {
            Edit::rename(at, meant)
        } else {
            Edit::set(at.get("key").present().unwrap_or(at), meant)
        };
        Fix::from(format!("did you mean the label {}?", Plain(meant))).with_near_miss([edit], certain.is_some())
    }

    fn other_hardware(&self, values: &BTreeSet<&str>) -> Fix {
        match self.wanted_values().find_map(|value| misspelt(value, values.iter().copied())) {
            Some(meant) if meant.len() > 2 => self.value_meant(meant),
            _ => self.removal(format_args!(
                "remove it, or use one of the values that the nodes have ({})",
                some_of(values.iter().copied())
            )),
        }
    }

    /// Such a label may say whose job is on a node, so its values are not listed.
    fn other_value(&self, values: &BTreeSet<&str>, fleet: &Fleet) -> Fix {
        // A class may stand for nodes of many names.
        let on_nodes = || fleet.nodes.iter().filter_map(|node| node.label(self.requirement.key));
        match self.wanted_values().find_map(|value| one_edit_away(value, values.iter().copied().chain(on_nodes()))) {
            Some(meant) => self.value_meant(meant),
            None => self.removal(ASK_THE_ADMIN),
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

/// The key that this one is certain to be a slip for.
fn meant_key<'f>(key: &str, fleet: &'f Fleet) -> Option<&'f str> {
    // A label that the reader may not list is named only if it is one edit away.
    let on_nodes = fleet.label_keys().filter(|known| is_typo(key, known));
    one_edit_away(key, on_nodes).or(WELL_KNOWN_LABELS.into_iter().find(|known| is_typo(key, known)))
}
