//! The nodes hold only so many whole pods.

use std::collections::BTreeSet;

use super::gang::Gang;
use super::phase::{Member, Phase, Size};
use crate::api::Quantity;
use crate::scheduling::headroom::with_reason;
use crate::scheduling::node_class::{NodeClass, describe, verb};
use crate::scheduling::obstacle::Obstacle;
use crate::text::words::{amount_of, pods};

const MAX_RESOURCES: usize = 16;
const SUITABLE: &str = " that can run them";

pub fn alone<'a>(gang: &Gang<'a, '_>) -> Option<Obstacle<'a>> {
    let most = gang.nodes.total(gang.per_node);
    if most >= gang.wanted() {
        return None;
    }
    let usable = gang.nodes.usable(gang.per_node);
    let by_resource = gang.chain.resources().map(|(name, amount)| (pieces(&usable, name, amount), name, amount));
    let (_, scarcest, amount) = by_resource.min()?;
    let limit = if scarcest == "pods" {
        "(the limit on pods per node)".to_owned()
    } else {
        format!("with {} each", amount_of(amount, scarcest))
    };
    let (nodes, have) = (describe(&usable, SUITABLE), verb(&usable, "has", "have"));
    let problem = format!(
        "the job needs {} at the same time, and {nodes} {have} room for only {most} {limit}",
        pods(gang.wanted())
    );
    let advised = gang.nodes.total(&gang.per_node_with_headroom());
    let (at, lower) = gang.lower_to(advised);
    Some(Obstacle::new(at, problem, format!("{}, or add nodes", with_reason(lower, advised < most))))
}

pub(super) fn together<'a>(phase: &Phase<'a, '_>) -> Option<Obstacle<'a>> {
    requested(phase).into_iter().take(MAX_RESOURCES).find_map(|resource| {
        let mut takers = phase.with_members(phase.members.clone());
        takers.members.retain(|member| request(member, resource) > Quantity::ZERO);
        takers.members.sort_by_key(|member| request(member, resource));
        in_total(&takers, resource).or_else(|| in_whole_pods(takers, resource))
    })
}

pub(super) fn size(phase: &Phase<'_, '_>) -> Size {
    Size { count: requested(phase).len(), limit: MAX_RESOURCES, noun: "resources" }
}

fn requested<'n>(phase: &Phase<'_, 'n>) -> BTreeSet<&'n str> {
    phase.members.iter().flat_map(|member| member.pod.requests.keys().copied()).chain(["pods"]).collect()
}

fn request(member: &Member<'_>, resource: &str) -> Quantity {
    if resource == "pods" { Quantity::ONE } else { member.pod.requests.get(resource).copied().unwrap_or_default() }
}

/// How many whole pieces of this size the nodes can be cut into.
fn pieces(all: &[NodeClass<'_>], resource: &str, piece: Quantity) -> i64 {
    let per_class = all.iter().map(|nodes| nodes.allocatable(resource).holds(piece).saturating_mul(nodes.count()));
    per_class.fold(0, i64::saturating_add)
}

fn in_total<'a>(takers: &Phase<'a, '_>, resource: &str) -> Option<Obstacle<'a>> {
    let usable = takers.nodes.usable(&takers.usable());
    let needed: Quantity = takers.members.iter().map(|member| request(member, resource).times(member.count)).sum();
    let available: Quantity = usable.iter().map(|nodes| nodes.allocatable(resource).times(nodes.count())).sum();
    if needed <= available {
        return None;
    }
    let (nodes, have) = (describe(&usable, SUITABLE), verb(&usable, "has", "have"));
    let problem = format!(
        "the pods request {} at the same time, and {nodes} {have} only {available}",
        amount_of(needed, resource)
    );
    let later = takers.workload.kind.start_order_field().map(|field| format!(" start some later with {field},"));
    let fix = format!("{}, request less per pod,{} or add nodes", takers.fewer_pods(), later.unwrap_or_default());
    Some(takers.obstacle(problem, fix))
}

/// Cuts each node into pieces the size of the smallest pod, and then of the next. A pod takes as many as it covers.
fn in_whole_pods<'a>(mut takers: Phase<'a, '_>, resource: &str) -> Option<Obstacle<'a>> {
    while let Some(smallest) = takers.members.first() {
        let piece = request(smallest, resource);
        let per_set =
            takers.members.iter().map(|member| request(member, resource).holds(piece).saturating_mul(member.count));
        let usable = takers.nodes.usable(&takers.usable());
        if per_set.fold(0, i64::saturating_add) > pieces(&usable, resource, piece) {
            let (pods, piece, nodes) =
                (pods(takers.pod_count()), amount_of(piece, resource), describe(&usable, SUITABLE));
            let problem = format!("{pods} that each request at least {piece} do not fit on {nodes}");
            let fix = format!("{}, use requests that divide a node evenly, or add nodes", takers.fewer_pods());
            return Some(takers.obstacle(problem, fix));
        }
        takers.members.remove(0);
    }
    None
}
