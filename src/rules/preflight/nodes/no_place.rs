//! Saying why no node takes even one pod: the filter that removes the last nodes, and the change that would lift it.

use std::collections::BTreeSet;

use super::capacity::with_reason;
use super::demand::{Demand, Filter, Origin};
use super::hosts::{Hosts, describe, verb};
use super::{Obstacle, headroom};
use crate::api::node_selector::{NAME_KEY, NodeLabel, Requirement};
use crate::api::{Quantity, pod_spec};
use crate::document::Field;
use crate::facts::fleet::Fleet;
use crate::rules::disclosure::{describes_hardware, hides_value, shown_taint};
use crate::rules::downsizing;
use crate::text::spelling::{misspelt, one_edit_away};
use crate::text::words::{Plain, Quoted, some_of};

const OTHER_VALUE: &str = "remove it, or ask the cluster's admin which value to use";

/// The nodes that are left before a filter, and what they were last picked out by.
struct Left<'a> {
    hosts: Vec<Hosts<'a>>,
    which: String,
}

pub fn explain<'a>(demand: &Demand<'a>, all: &[Hosts<'_>], fleet: &Fleet) -> Option<Obstacle<'a>> {
    let mut left = Left { hosts: all.to_vec(), which: String::new() };
    for filter in &demand.filters {
        let passing: Vec<Hosts<'_>> =
            left.hosts.iter().copied().filter(|hosts| demand.passes(filter, *hosts)).collect();
        if passing.is_empty() {
            return Some(match filter {
                Filter::Label(requirement, origin) => label(requirement, *origin, &left, all, fleet),
                Filter::AnyOf(at, _) => affinity(*at, &left),
                Filter::Room(resource, amount) => room(demand, resource, *amount, &left, all),
                Filter::Taints => taints(demand, &left),
            });
        }
        if passing.len() < left.hosts.len() {
            left = Left { hosts: passing, which: picked_by(filter, &left.which) };
        }
    }
    None
}

fn picked_by(filter: &Filter<'_>, before: &str) -> String {
    match filter {
        Filter::Label(requirement, _) if requirement.key == NAME_KEY => " that the pods name".to_owned(),
        Filter::Label(requirement, _) => format!(" with {}", wording(requirement)),
        Filter::AnyOf(..) => " that the affinity allows".to_owned(),
        Filter::Room(resource, _) if pod_spec::is_extended(resource) => format!(" with {}", Plain(resource)),
        Filter::Room(resource, _) => format!(" with enough {}", Plain(resource)),
        Filter::Taints if before.is_empty() => " whose taints the pods tolerate".to_owned(),
        Filter::Taints => format!("{before} and no taint against the pods"),
    }
}

fn wording(requirement: &Requirement<'_>) -> String {
    let (key, values) = (Plain(requirement.key), some_of(requirement.values.iter().copied()));
    match (requirement.operator, requirement.values.len()) {
        _ if requirement.key == NAME_KEY && requirement.operator == "In" => format!("the name {values}"),
        _ if requirement.key == NAME_KEY => format!("another name than {values}"),
        ("In", 1) => format!("{key}={values}"),
        ("Exists", _) => format!("the label {key}"),
        ("DoesNotExist", _) => format!("no label {key}"),
        ("Gt", _) => format!("{key} above {values}"),
        ("Lt", _) => format!("{key} below {values}"),
        ("NotIn", _) => format!("{key} other than {values}"),
        _ => format!("{key} in {values}"),
    }
}

fn label<'a>(
    requirement: &Requirement<'a>,
    origin: Origin<'_>,
    left: &Left<'_>,
    all: &[Hosts<'_>],
    fleet: &Fleet,
) -> Obstacle<'a> {
    let wanted = wording(requirement);
    let is_anywhere = all.iter().any(|hosts| hosts.may_meet(requirement));
    let among = if is_anywhere { left.hosts.as_slice() } else { all };
    let mut problem = match is_anywhere {
        true => format!("{} {} {wanted}", describe(among, &left.which), verb(among, "lacks", "lack")),
        false => format!("none has {wanted}"),
    };
    let fix = match origin {
        Origin::Template | Origin::TopologyKey => match values_among(requirement.key, among) {
            values if values.is_empty() => other_key(requirement.key, fleet),
            values if describes_hardware(requirement.key) => other_hardware(requirement, &values),
            _ if is_anywhere => OTHER_VALUE.to_owned(),
            values => other_value(requirement, &values, fleet),
        },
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
    Obstacle { at: requirement.at, problem, fix }
}

fn values_among<'h>(key: &str, among: &[Hosts<'h>]) -> BTreeSet<&'h str> {
    let mut values = BTreeSet::new();
    for hosts in among {
        match hosts.label(key) {
            NodeLabel::Is(value) => _ = values.insert(value),
            NodeLabel::OneOf(possible) => values.extend(possible.iter().map(String::as_str)),
            NodeLabel::Absent => {}
        }
    }
    values
}

fn other_key(key: &str, fleet: &Fleet) -> String {
    let of_hardware = fleet.label_keys().filter(|known| describes_hardware(known)).collect();
    match one_edit_away(key, fleet.label_keys().filter(|known| *known != key)).or_else(|| like(key, &of_hardware)) {
        Some(meant) => format!("did you mean the label {}?", Plain(meant)),
        None => "remove it, or label the nodes".to_owned(),
    }
}

/// The values that a near miss is looked for.
fn wanted_values<'r>(requirement: &'r Requirement<'_>) -> impl Iterator<Item = &'r str> {
    requirement.values.iter().copied().filter(|_| requirement.operator == "In").take(5)
}

fn other_hardware(requirement: &Requirement<'_>, values: &BTreeSet<&str>) -> String {
    match wanted_values(requirement).find_map(|value| misspelt(value, values.iter().copied())) {
        Some(meant) if meant.len() > 2 => format!("did you mean {}?", Quoted(meant)),
        _ => format!("remove it, or go by the values that there are: {}", some_of(values.iter().copied())),
    }
}

/// Such a label may say whose job is on a node, so its values are not listed.
fn other_value(requirement: &Requirement<'_>, of_groups: &BTreeSet<&str>, fleet: &Fleet) -> String {
    // A group may stand for hosts of many names.
    let known = || of_groups.iter().copied().chain(fleet.nodes.iter().filter_map(|node| node.label(requirement.key)));
    match wanted_values(requirement).find_map(|value| one_edit_away(value, known())) {
        Some(meant) => format!("did you mean {}?", Quoted(meant)),
        None => OTHER_VALUE.to_owned(),
    }
}

/// Another name that is a slip away, or the same name under another domain.
fn like<'n>(name: &str, known: &BTreeSet<&'n str>) -> Option<&'n str> {
    let last_part = |name: &'_ str| name.rsplit('/').next().map(str::to_owned);
    let others = || known.iter().copied().filter(|other| *other != name);
    misspelt(name, others()).or_else(|| others().find(|other| last_part(other) == last_part(name)))
}

fn affinity<'a>(at: Field<'a>, left: &Left<'_>) -> Obstacle<'a> {
    let problem =
        format!("{} {} none of these terms", describe(&left.hosts, &left.which), verb(&left.hosts, "meets", "meet"));
    Obstacle { at, problem, fix: "add a term that some node meets, or remove the affinity".to_owned() }
}

fn room<'a>(
    demand: &Demand<'a>,
    resource: &'a str,
    amount: Quantity,
    left: &Left<'_>,
    all: &[Hosts<'_>],
) -> Obstacle<'a> {
    let (at, name) = (demand.pod.field_of(resource), Plain(resource));
    let most = |among: &[Hosts<'_>]| among.iter().map(|hosts| hosts.room(resource)).max().unwrap_or_default();
    let (nodes, has) = (describe(&left.hosts, &left.which), verb(&left.hosts, "has", "have"));
    if most(all) == Quantity::ZERO {
        let groups = all.iter().filter_map(|hosts| if let Hosts::Nodes(group) = hosts { Some(group) } else { None });
        let offered = groups.flat_map(|group| group.allocatable.iter()).filter(|(_, amount)| *amount > Quantity::ZERO);
        let fix = match like(resource, &offered.map(|(resource, _)| resource).collect()) {
            Some(meant) => format!("did you mean {}?", Plain(meant)),
            None => "remove the request, or add nodes that have it".to_owned(),
        };
        return Obstacle { at, problem: format!("none has {name}"), fix };
    }
    let largest = most(&left.hosts);
    if largest == Quantity::ZERO {
        return Obstacle {
            at,
            problem: format!("{nodes} {has} no {name}"),
            fix: "select other nodes, or remove the request".to_owned(),
        };
    }
    let fix = lower_request(at, resource, amount, largest);
    Obstacle { at, problem: format!("each needs {amount} {name}, and {nodes} {has} at most {largest}"), fix }
}

/// `at` holds the largest share of the pod's `amount`, and the largest node has `room`.
fn lower_request(at: Field<'_>, resource: &str, amount: Quantity, room: Quantity) -> String {
    let usable = headroom::usable(resource, room);
    // Other containers, defaults and overhead take their share first.
    let own = Quantity::read_resource(at).unwrap_or_default();
    let fitting = downsizing::rounded_down(resource, usable.less(amount.less(own)));
    let has_limit = downsizing::has_equal_limit(at);
    let advice = if own > Quantity::ZERO && fitting > Quantity::ZERO {
        format!("lower it{} to {fitting} or less", if has_limit { " and its limit" } else { "" })
    } else {
        let limits = if has_limit { " and limits" } else { "" };
        format!("lower the pod's requests{limits} to {} in all", downsizing::rounded_down(resource, usable))
    };
    with_reason(advice, usable < room)
}

fn taints<'a>(demand: &Demand<'a>, left: &Left<'_>) -> Obstacle<'a> {
    let spec = demand.pod.set.pod;
    let nodes = describe(&left.hosts, &left.which);
    // The nodes that one toleration would open, if they would then be large enough.
    let effort = |hosts: &&Hosts<'_>| {
        let is_too_small =
            demand.filters.iter().any(|filter| matches!(filter, Filter::Room(..)) && !demand.passes(filter, **hosts));
        let is_cordoned = demand.untolerated(**hosts).any(|taint| taint.is_cordon());
        (is_cordoned, is_too_small, demand.untolerated(**hosts).count(), -hosts.count())
    };
    let against: Vec<_> =
        left.hosts.iter().min_by_key(effort).into_iter().flat_map(|hosts| demand.untolerated(*hosts)).collect();
    if against.iter().any(|taint| taint.is_cordon()) {
        return Obstacle {
            at: spec.get("nodeSelector").present().or(spec.get("affinity").present()).unwrap_or(spec),
            problem: format!("{nodes} {} cordoned", verb(&left.hosts, "is", "are")),
            fix: "select other nodes, or uncordon one".to_owned(),
        };
    }
    let have_them = |hosts: &Hosts<'_>| against.iter().all(|taint| hosts.taints().contains(taint));
    let names: Vec<String> = against.iter().take(3).map(|taint| shown_taint(taint)).collect();
    let (noun, fix) =
        if names.len() == 1 { ("taint", "add a toleration for it") } else { ("taints", "add a toleration for each") };
    let has = verb(&left.hosts, "has", "have");
    let problem = match left.hosts.iter().all(have_them) {
        true => format!("{nodes} {has} the {noun} {}", names.join(" and ")),
        false => {
            format!("{nodes} are all tainted or cordoned, and the best suited have the {noun} {}", names.join(" and "))
        }
    };
    let is_hidden = against.iter().any(|taint| hides_value(taint));
    let value = if is_hidden {
        " if these nodes are meant for you, with operator: Exists or the value from their admin"
    } else {
        ""
    };
    Obstacle { at: spec.get("tolerations"), problem, fix: format!("{fix}{value}") }
}
