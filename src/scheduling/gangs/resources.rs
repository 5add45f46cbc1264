//! The nodes hold only so many whole pods.

use super::gang::Gang;
use super::phase::{Phase, Size};
use crate::api::Quantity;
use crate::scheduling::filter::NodeFilter;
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
    let room_by = |filter: &dyn NodeFilter<'_>| {
        let per_class =
            usable.iter().map(|nodes| filter.capacity(*nodes).unwrap_or(i64::MAX).saturating_mul(nodes.count()));
        per_class.fold(0, i64::saturating_add)
    };
    // Devices come first among the filters, and so are named where CPU is just as short.
    let shares =
        gang.chain.filters.iter().filter_map(|filter| Some((room_by(filter.as_ref()), filter.describe_share()?)));
    let (_, limit) = shares.min_by_key(|(room, _)| *room)?;
    let (nodes, have) = (describe(&usable, SUITABLE), verb(&usable, "has", "have"));
    let problem = format!(
        "the job needs {} at the same time, and {nodes} {have} room for only {most} {limit}",
        pods(gang.wanted())
    );
    let advised = gang.nodes.total(&gang.per_node_with_headroom());
    let (at, lower) = gang.lower_to(advised);
    Some(Obstacle::new(at, problem, with_reason(lower, advised < most).between("", ", or add nodes")))
}

pub(super) fn together<'a>(phase: &Phase<'a, '_>) -> Option<Obstacle<'a>> {
    phase.node_resources().into_iter().take(MAX_RESOURCES).find_map(|resource| {
        let mut takers = phase.with_members(phase.members.clone());
        takers.members.retain(|member| member.request(resource) > Quantity::ZERO);
        takers.members.sort_by_key(|member| member.request(resource));
        in_total(&takers, resource).or_else(|| in_whole_pods(takers, resource))
    })
}

pub(super) fn size(phase: &Phase<'_, '_>) -> Size {
    Size { count: phase.node_resources().len(), limit: MAX_RESOURCES, noun: "resources" }
}

/// How many whole pieces of this size the nodes can be cut into.
fn pieces(all: &[NodeClass<'_>], resource: &str, piece: Quantity) -> i64 {
    let per_class = all.iter().map(|nodes| nodes.allocatable(resource).holds(piece).saturating_mul(nodes.count()));
    per_class.fold(0, i64::saturating_add)
}

fn in_total<'a>(takers: &Phase<'a, '_>, resource: &str) -> Option<Obstacle<'a>> {
    let usable = takers.nodes.usable(&takers.usable());
    let needed: Quantity = takers.members.iter().map(|member| member.request(resource).times(member.count)).sum();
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
    let fix = takers
        .saving(resource, needed.less(available))
        .between("", &format!(", request less per pod,{} or add nodes", later.unwrap_or_default()));
    Some(takers.obstacle(problem, fix))
}

/// Cuts each node into pieces the size of the smallest pod, and then of the next. A pod takes as many as it covers.
fn in_whole_pods<'a>(mut takers: Phase<'a, '_>, resource: &str) -> Option<Obstacle<'a>> {
    while let Some(smallest) = takers.members.first() {
        let piece = smallest.request(resource);
        let per_set =
            takers.members.iter().map(|member| member.request(resource).holds(piece).saturating_mul(member.count));
        let usable = takers.nodes.usable(&takers.usable());
        if let excess @ 1.. = per_set.fold(0, i64::saturating_add).saturating_sub(pieces(&usable, resource, piece)) {
            let fewer = takers.saving(resource, piece.times(excess));
            let (pods, piece, nodes) =
                (pods(takers.pod_count()), amount_of(piece, resource), describe(&usable, SUITABLE));
            let problem = format!("{pods} that each request at least {piece} do not fit on {nodes}");
            let fix = fewer.between("", ", use requests that divide a node evenly, or add nodes");
            return Some(takers.obstacle(problem, fix));
        }
        takers.members.remove(0);
    }
    None
}
