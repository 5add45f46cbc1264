//! Pods that repel each other need a topology domain each.

use std::collections::BTreeSet;

use super::gang::Gang;
use super::phase::{Member, Phase, Size};
use crate::document::Field;
use crate::scheduling::obstacle::Obstacle;
use crate::scheduling::pod_terms::{PodRelation, anti_affinities, selects};
use crate::text::words::{Plain, pods};
use crate::workload::downsizing;

// Every two sets are compared, for each term and key. Past these, only the first are counted.
const MAX_SETS: usize = 32;
const MAX_TERMS: usize = 8;
const MAX_TOPOLOGY_KEYS: usize = 4;

pub(super) fn alone<'a>(gang: &Gang<'a, '_>) -> Option<Obstacle<'a>> {
    anti_affinities(gang.set).find_map(|term| by_term(gang, term))
}

fn by_term<'a>(gang: &Gang<'a, '_>, term: Field<'a>) -> Option<Obstacle<'a>> {
    let (set, key) = (gang.set, term.get("topologyKey").text());
    let within_a_replica = gang.repels(term, PodRelation::SameReplica);
    let across_replicas = gang.repels(term, PodRelation::SameSet);
    let wanted = match (within_a_replica, across_replicas) {
        (true, true) => gang.wanted(),
        (true, false) => set.replica_size.value,
        // One pod of each replica.
        (false, true) => set.replicas.value.min(gang.wanted()),
        (false, false) => return None,
    };
    let domains = gang.domains(key)?;
    let most = domains.count().saturating_add(domains.outside);
    if most >= wanted {
        return None;
    }
    let lower = match (within_a_replica, across_replicas) {
        (true, true) => gang.lower_to(most).1,
        (true, false) => downsizing::lower_job_size(set, most),
        (false, _) => downsizing::lower_replicas(set, most),
    };
    let (pods, key) = (pods(wanted), Plain(key));
    let problem =
        format!("anti-affinity needs a different {key} for each of {pods}, so the nodes have room for only {most}");
    Some(Obstacle::new(term, problem, lower.between("make it a preferred term, or ", "")))
}

pub(super) fn together<'a>(phase: &Phase<'a, '_>) -> Option<Obstacle<'a>> {
    let members = phase.members.get(..MAX_SETS).unwrap_or(&phase.members);
    topology_keys(members).into_iter().take(MAX_TOPOLOGY_KEYS).find_map(|key| {
        let repelling = phase.with_members(repelling_each_other(members, key, phase.cluster.namespace));
        let usable = repelling.usable();
        let domains = phase.nodes.domains(key, |position| (usable.get(position) == Some(&1)).then_some(i64::MAX))?;
        let most = domains.count().saturating_add(domains.outside);
        if most >= repelling.pod_count() {
            return None;
        }
        let (pods, names, key) = (pods(repelling.pod_count()), repelling.names(), Plain(key));
        let problem =
            format!("anti-affinity needs a different {key} for each of the {pods} of {names}, so the nodes have room for only {most}");
        Some(phase.obstacle(problem, format!("make the terms preferred, or {}", phase.fewer_pods())))
    })
}

/// Pods of which every two repel each other. A set whose pods do not repel their own kind gives one pod.
fn repelling_each_other<'n>(members: &[Member<'n>], key: &str, namespace: &str) -> Vec<Member<'n>> {
    let repels = |own: &Member<'_>, other: &Member<'_>, relation| {
        let terms = anti_affinities(own.pod.set).take(MAX_TERMS);
        let mut by_this_key = terms.filter(|term| term.get("topologyKey").text() == key);
        by_this_key.any(|term| selects(term, own.pod.set, other.pod.set, relation, namespace) == Some(true))
    };
    let mut repelling: Vec<Member<'_>> = Vec::new();
    for member in members.iter().filter(|member| member.pod.set.pod.get("nodeName").is_empty()) {
        let is_apart_from = |other: &Member<'_>| {
            repels(member, other, PodRelation::OtherSet) || repels(other, member, PodRelation::OtherSet)
        };
        if repelling.iter().all(is_apart_from) {
            let repels_itself =
                repels(member, member, PodRelation::SameReplica) && repels(member, member, PodRelation::SameSet);
            repelling.push(Member { count: if repels_itself { member.count } else { 1 }, ..*member });
        }
    }
    repelling
}

fn topology_keys<'n>(members: &[Member<'n>]) -> BTreeSet<&'n str> {
    let terms = members.iter().flat_map(|member| anti_affinities(member.pod.set));
    terms.map(|term| term.get("topologyKey").text()).collect()
}

pub(super) fn sizes(phase: &Phase<'_, '_>) -> [Size; 3] {
    let members = &phase.members;
    let terms = members.iter().map(|member| anti_affinities(member.pod.set).count()).max().unwrap_or(0);
    [
        Size { count: if terms > 0 { members.len() } else { 0 }, limit: MAX_SETS, noun: "sets, with anti-affinity" },
        Size { count: terms, limit: MAX_TERMS, noun: "anti-affinity terms in a pod" },
        Size {
            count: topology_keys(members).len(),
            limit: MAX_TOPOLOGY_KEYS,
            noun: "topology keys in its anti-affinity",
        },
    ]
}
