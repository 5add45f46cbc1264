//! Under exclusive placement, each replica needs a whole topology domain to itself.

use std::collections::BTreeMap;

use super::gang::Gang;
use super::phase::{Member, Phase};
use crate::scheduling::headroom::with_reason;
use crate::scheduling::obstacle::Obstacle;
use crate::text::words::{Plain, pods};
use crate::workload::{Exclusive, downsizing};

pub(super) fn alone<'a>(gang: &Gang<'a, '_>) -> Option<Obstacle<'a>> {
    let set = gang.set;
    let Exclusive::ByAffinity(topology) = set.exclusive() else { return None };
    let (key, size, replicas) = (Plain(topology.text()), set.replica_size.value, set.replicas.value);
    let domains = gang.domains(topology.text())?;
    let large_enough = domains.sum(|capacity| i64::from(capacity >= size));
    if large_enough == 0 {
        let (largest, with_headroom) = (domains.largest(), gang.per_node_with_headroom());
        let per_node = |position| gang.capacity_at(position).min(with_headroom.get(position).copied());
        let advised = gang.nodes.domains(topology.text(), per_node)?.largest();
        let lower = with_reason(downsizing::lower_job_size(set, advised), advised < largest);
        let problem = format!(
            "exclusive placement puts a Job's {} in one {key}, and the largest has room for only {largest}",
            pods(size)
        );
        return Some(Obstacle::new(
            set.replica_size.field,
            problem,
            format!("{lower}, or use a topology with larger domains"),
        ));
    }
    if large_enough >= replicas {
        return None;
    }
    let problem = format!(
        "exclusive placement gives each of {replicas} Jobs its own {key}, and there is room for only {large_enough}"
    );
    let fix = format!("{}, or use a topology with more domains", downsizing::lower_replicas(set, large_enough));
    Some(Obstacle::new(set.replicas.field, problem, fix))
}

/// Replicas are kept apart only if their pods have the same priority.
pub(super) fn together<'a>(phase: &Phase<'a, '_>) -> Option<Obstacle<'a>> {
    let mut by_key_and_priority: BTreeMap<(&str, &str), Vec<Member<'_>>> = BTreeMap::new();
    for member in &phase.members {
        let set = member.pod.set;
        if let Exclusive::ByAffinity(topology) = member.pod.exclusive {
            let rivals =
                by_key_and_priority.entry((topology.text(), set.pod.get("priorityClassName").text())).or_default();
            rivals.push(Member { count: set.replicas.value, ..*member });
        }
    }
    by_key_and_priority.into_iter().find_map(|((key, _), members)| {
        let rivals = phase.with_members(members);
        let (replicas, most) = (rivals.pod_count(), phase.nodes.usable_domains(key, &rivals.usable())?.count());
        if most >= replicas {
            return None;
        }
        let key = Plain(key);
        let problem = format!(
            "exclusive placement gives each of {replicas} Jobs its own {key}, and the nodes are in only {most}"
        );
        let fix = "lower replicas, or set the annotation only on the pod sets that need it";
        Some(phase.obstacle(problem, fix.to_owned()))
    })
}
