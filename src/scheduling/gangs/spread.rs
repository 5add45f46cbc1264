//! Under a hard spread constraint, the emptiest domain holds back the others, even if no pod can go there.

use super::gang::Gang;
use crate::document::Field;
use crate::scheduling::filter::Role;
use crate::scheduling::obstacle::Obstacle;
use crate::scheduling::pod_terms::{PodRelation, hard_spreads};
use crate::text::words::{Plain, pods};
use crate::workload::Exclusive;

pub(super) fn alone<'a>(gang: &Gang<'a, '_>) -> Option<Obstacle<'a>> {
    hard_spreads(gang.set.pod).find_map(|spread| by_constraint(gang, spread))
}

fn by_constraint<'a>(gang: &Gang<'a, '_>, spread: Field<'a>) -> Option<Obstacle<'a>> {
    let wanted = counted_pods(gang, spread)?;
    // A pool's nodes may help, and need not exist to hold the others back.
    if gang.nodes.usable(gang.per_node).iter().any(|nodes| nodes.is_pool()) {
        return None;
    }
    let key = spread.get("topologyKey").text();
    let domains = gang.nodes.domains(key, |position| capacity_if_counted(gang, spread, position))?;
    let are_too_few = domains.count() < spread.get("minDomains").int().unwrap_or(1);
    let emptiest = if are_too_few { 0 } else { domains.smallest()? };
    let ceiling = emptiest.saturating_add(spread.get("maxSkew").int()?);
    let most = domains.sum(|capacity| capacity.min(ceiling));
    if most >= wanted {
        return None;
    }
    let why = if are_too_few {
        "there are fewer domains than minDomains".to_owned()
    } else {
        format!("one domain has room for only {emptiest}")
    };
    let problem =
        format!("{} must be spread evenly over {}, but {why}, so only {most} can run", pods(wanted), Plain(key));
    Some(Obstacle::new(
        spread,
        problem,
        "set whenUnsatisfiable: ScheduleAnyway, or select only the nodes that the pods can use",
    ))
}

/// How many of the gang's pods the constraint weighs against each other. `None` if that is unknown, or none.
fn counted_pods(gang: &Gang<'_, '_>, spread: Field<'_>) -> Option<i64> {
    // An exclusive replica's later pods select their leader's domain, and so are not measured against the others.
    let is_exclusive = matches!(gang.set.exclusive(), Exclusive::ByAffinity(_));
    // The scheduler counts no pod for a selector that says nothing.
    let says_nothing =
        spread.get("labelSelector").fields().all(Field::is_empty) && spread.get("matchLabelKeys").is_empty();
    let is_shared = gang.other_sets().any(|other| gang.selects(spread, other, PodRelation::OtherSet) != Some(false));
    if is_exclusive || says_nothing || is_shared || gang.chain.demand.names_its_node() {
        return None;
    }
    if !gang.selects(spread, gang.set, PodRelation::SameReplica)? {
        return None;
    }
    let spans_replicas = gang.selects(spread, gang.set, PodRelation::SameSet)?;
    Some(if spans_replicas { gang.wanted() } else { gang.set.replica_size.value })
}

/// A spread constraint counts the nodes that the pods select, whether or not the pods fit there.
fn capacity_if_counted(gang: &Gang<'_, '_>, spread: Field<'_>, position: usize) -> Option<i64> {
    let nodes = *gang.nodes.classes.get(position)?;
    let is_honoured = |role| match role {
        Role::TopologyKey => true,
        Role::Selector => spread.get("nodeAffinityPolicy").text() != "Ignore",
        Role::Taints => spread.get("nodeTaintsPolicy").text() == "Honor",
        Role::Resource(..) | Role::OwnDevices | Role::Other => false,
    };
    let is_left_out = gang.chain.filters.iter().any(|filter| is_honoured(filter.role()) && filter.rejects(nodes));
    if is_left_out || nodes.is_pool() { None } else { Some(gang.capacity_at(position).unwrap_or(0)) }
}
