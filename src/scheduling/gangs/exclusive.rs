//! Under exclusive placement, each replica needs a whole topology domain to itself.

use std::collections::BTreeMap;

use super::gang::Gang;
use super::phase::{Member, Phase};
use crate::api::requests;
use crate::scheduling::headroom::with_reason;
use crate::scheduling::obstacle::Obstacle;
use crate::text::words::{Plain, pods};
use crate::workload::{Exclusive, downsizing};

pub(super) fn alone<'a>(gang: &Gang<'a, '_>) -> Option<Obstacle<'a>> {
    let set = gang.set;
    let Exclusive::ByAffinity(topology) = set.exclusive() else { return None };
    let leaders = i64::from(has_a_leader_in_the_way(gang));
    let (key, size, replicas) = (Plain(topology.text()), set.replica_size.value + leaders, set.replicas.value);
    let noun = set.workload.kind.replica_noun();
    let domains = gang.domains(topology.text())?;
    let large_enough = domains.sum(|capacity| i64::from(capacity >= size));
    if large_enough == 0 {
        let (largest, with_headroom) = (domains.largest(), gang.per_node_with_headroom());
        let per_node = |position| gang.capacity_at(position).min(with_headroom.get(position).copied());
        let advised = gang.nodes.domains(topology.text(), per_node)?.largest();
        let lower = with_reason(downsizing::lower_job_size(set, advised - leaders), advised < largest);
        let problem = format!(
            "exclusive placement puts a {noun}'s {} in one {key}, and the largest has room for only {largest}",
            pods(size)
        );
        return Some(Obstacle::new(
            set.replica_size.field,
            problem,
            lower.between("", ", or use a topology with larger domains"),
        ));
    }
    if large_enough >= replicas {
        return None;
    }
    let problem = format!(
        "exclusive placement gives each of {replicas} {noun}s its own {key}, and there is room for only {large_enough}"
    );
    let fix = downsizing::lower_replicas(set, large_enough).between("", ", or use a topology with more domains");
    Some(Obstacle::new(set.replicas.field, problem, fix))
}

/// Whether each domain also holds a leader, which is certain to take the place of one of these pods.
fn has_a_leader_in_the_way(gang: &Gang<'_, '_>) -> bool {
    let own = gang.set.pod;
    let Some(leader) = gang.set.workload.kind.leader_set(gang.set).map(|leader| leader.pod) else { return false };
    let has_the_same_nodes = ["nodeSelector", "affinity", "tolerations", "runtimeClassName", "hostNetwork"]
        .into_iter()
        .all(|key| leader.get(key).is_identical_to(own.get(key)));
    let (ours, its) = (requests::effective(own), requests::effective(leader));
    // Where ports or anti-affinity set the limit, a node may have room for the leader too.
    let is_bound_by_resources = (0..gang.per_node.len()).all(|position| {
        gang.capacity_at(position).is_none_or(|capacity| gang.per_node.get(position) == Some(&capacity))
    });
    has_the_same_nodes
        && is_bound_by_resources
        && ours.iter().all(|(resource, amount)| its.get(resource).is_some_and(|theirs| theirs >= amount))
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
