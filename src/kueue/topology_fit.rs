//! Topology-aware scheduling, which admits a pod set only if its nodes can take it as asked.
//!
//! Kueue goes by resources alone, and does not look at host ports.

use super::quota::FEWER_TOGETHER;
use super::topology_request::{Slice, TopologyRequest};
use crate::document::Field;
use crate::scheduling::{Gang, Obstacle, resource_bound, with_reason};
use crate::text::words::{Plain, pods};

pub fn topology_bound<'a>(gang: &Gang<'a, '_>) -> Option<Obstacle<'a>> {
    let request = TopologyRequest::read(gang.set);
    resource_bound(gang)
        .or_else(|| in_one_domain(gang, request.required?))
        .or_else(|| request.slices.iter().find_map(|slice| in_slices(gang, slice)))
}

fn in_one_domain<'a>(gang: &Gang<'a, '_>, level: Field<'a>) -> Option<Obstacle<'a>> {
    let (key, wanted) = (level.text(), gang.set.queued_count());
    let largest = gang.nodes.usable_domains(key, gang.per_node)?.largest();
    if largest >= wanted {
        return None;
    }
    let advised = gang.nodes.usable_domains(key, &gang.per_node_with_headroom())?.largest();
    let fewer = if wanted == gang.set.pod_count() { gang.lower_to(advised).1 } else { FEWER_TOGETHER.into() };
    let lower = with_reason(fewer, advised < largest);
    let problem =
        format!("the job requires {} in one {}, and the largest has room for only {largest}", pods(wanted), Plain(key));
    Some(Obstacle::new(level, problem, lower.between("use a wider topology level, make it preferred, or ", "")))
}

fn in_slices<'a>(gang: &Gang<'a, '_>, slice: &Slice<'a>) -> Option<Obstacle<'a>> {
    let needed = gang.set.queued_count().checked_div(slice.size)?;
    let domains = gang.nodes.usable_domains(&slice.level, gang.per_node)?;
    let held = domains.sum(|capacity| capacity.checked_div(slice.size).unwrap_or(0));
    if held >= needed {
        return None;
    }
    let (pods, level) = (pods(slice.size), Plain(&slice.level));
    let problem = format!(
        "the job requires {needed} slices of {pods}, each in one {level}, and the nodes have room for only {held}"
    );
    Some(Obstacle::new(slice.at, problem, "use smaller slices, or a wider topology level"))
}
