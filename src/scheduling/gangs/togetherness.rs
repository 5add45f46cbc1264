//! Pods that must stay together need room in one node, or in one topology domain.

use super::gang::Gang;
use super::phase::{Member, Phase};
use crate::api::Quantity;
use crate::document::Field;
use crate::scheduling::candidate_nodes::CandidateNodes;
use crate::scheduling::headroom::with_reason;
use crate::scheduling::obstacle::Obstacle;
use crate::scheduling::pod_terms::{PodRelation, affinities, selects};
use crate::scheduling::ties::{self, Reason, Tie};
use crate::workload::{PodSet, downsizing};

/// Every two sets are compared. In a larger job each is only judged alone.
const MAX_SETS: usize = 16;
const MAX_TERMS: usize = 8;

pub(super) fn alone<'a>(gang: &Gang<'a, '_>) -> Option<Obstacle<'a>> {
    if gang.wanted() <= 1 {
        return None;
    }
    let by_claims =
        ties::through_claims(gang.pod, gang.chain.demand.cluster).into_iter().map(|tie| (tie, gang.wanted()));
    let by_affinity =
        affinities(gang.set).take(MAX_TERMS).filter_map(|term| Some((Tie::from_affinity(term), tied_by(gang, term)?)));
    by_claims.chain(by_affinity).find_map(|(tie, wanted)| {
        let most = most_in_one_place(&tie, gang.nodes, |position| gang.capacity_at(position))?;
        if most >= wanted {
            return None;
        }
        let with_headroom = gang.per_node_with_headroom();
        let advised = most_in_one_place(&tie, gang.nodes, |position| {
            gang.capacity_at(position).min(with_headroom.get(position).copied())
        })?;
        let fewer = if wanted == gang.wanted() {
            gang.lower_to(advised).1
        } else {
            downsizing::lower_job_size(gang.set, advised)
        };
        Some(tie.obstacle(wanted, &format!("has room for only {most}"), with_reason(fewer, advised < most)))
    })
}

fn most_in_one_place(
    tie: &Tie<'_>,
    nodes: &CandidateNodes<'_>,
    per_node: impl Fn(usize) -> Option<i64>,
) -> Option<i64> {
    match tie.topology_key() {
        _ if tie.reason == Reason::VolumeForOnePod => Some(1),
        Some(key) => Some(nodes.domains(key, per_node)?.largest()),
        None => (0..nodes.classes.len()).filter_map(per_node).max(),
    }
}

/// How many of the gang's pods the term keeps in one domain. A pod that it selects, and that is free to go anywhere,
/// opens a domain of its own.
fn tied_by(gang: &Gang<'_, '_>, term: Field<'_>) -> Option<i64> {
    if gang.chain.demand.names_its_node() {
        return None;
    }
    let mut free_pods: i64 = 0;
    for other in gang.other_sets().take(MAX_SETS + 1).filter(|other| !has_the_term(*other, term)) {
        if gang.selects(term, other, PodRelation::OtherSet)? {
            free_pods = free_pods.saturating_add(other.pod_count());
        }
    }
    let selects_its_replica = gang.selects(term, gang.set, PodRelation::SameReplica)?;
    let selects_its_set = gang.selects(term, gang.set, PodRelation::SameSet)?;
    match (free_pods, selects_its_replica, selects_its_set) {
        _ if gang.other_sets().count() > MAX_SETS => None,
        (0, true, true) | (1, false, false) => Some(gang.wanted()),
        (0, true, false) => Some(gang.set.replica_size.value),
        _ => None,
    }
}

fn has_the_term(set: PodSet<'_>, term: Field<'_>) -> bool {
    affinities(set).take(MAX_TERMS).any(|own| own.is_identical_to(term))
}

pub fn together<'a>(phase: &Phase<'a, '_>) -> Option<Obstacle<'a>> {
    if phase.members.len() > MAX_SETS {
        return None;
    }
    let ties_of = |member: &Member<'_>| {
        let Some(pod) = phase.pods.get(member.position) else { return Vec::new() };
        let mut ties = ties::through_claims(pod, phase.cluster);
        ties.extend(
            affinities(pod.set)
                .take(MAX_TERMS)
                .filter(|term| ties_only_its_holders(phase, pod.set, *term))
                .map(Tie::from_affinity),
        );
        ties
    };
    let by_member: Vec<Vec<Tie<'a>>> = phase.members.iter().map(ties_of).collect();
    by_member.iter().flatten().find_map(|tie| {
        let is_its = |other: &Tie<'_>| {
            tie.is_same(other) && (tie.reason != Reason::Affinity || tie.at.is_identical_to(other.at))
        };
        let tied = phase
            .members
            .iter()
            .zip(&by_member)
            .filter(|(member, ties)| member.pod.set.runs_as_one() && ties.iter().any(is_its));
        let tied = phase.with_members(tied.map(|(member, _)| *member).collect());
        let is_too_much = tied.members.len() > 1 && !may_fit_in_one_place(tie, &tied);
        is_too_much.then(|| tie.obstacle(tied.pod_count(), "has no room for them all", tied.fewer_pods().into()))
    })
}

/// Whether the term selects every pod that has it, and no other.
fn ties_only_its_holders(phase: &Phase<'_, '_>, own: PodSet<'_>, term: Field<'_>) -> bool {
    let namespace = phase.cluster.namespace;
    phase
        .pods
        .iter()
        .map(|pod| pod.set)
        .all(|other| selects(term, own, other, PodRelation::OtherSet, namespace) == Some(has_the_term(other, term)))
}

/// For each resource, cuts the nodes into pieces the size of the smallest request.
fn may_fit_in_one_place(tie: &Tie<'_>, tied: &Phase<'_, '_>) -> bool {
    if tie.reason == Reason::VolumeForOnePod {
        return false;
    }
    let usable = tied.usable();
    let is_for_all = |position: usize| tied.members.iter().all(|member| member.per_node.get(position) > Some(&0));
    let is_usable = |position: usize| {
        if tie.topology_key().is_some() { usable.get(position) == Some(&1) } else { is_for_all(position) }
    };
    tied.node_resources().into_iter().all(|resource| {
        let requests = || tied.members.iter().map(|member| (member.request(resource), member.count));
        let Some(piece) = requests().map(|(amount, _)| amount).filter(|amount| *amount > Quantity::ZERO).min() else {
            return true;
        };
        let needed =
            requests().map(|(amount, count)| amount.holds(piece).saturating_mul(count)).fold(0, i64::saturating_add);
        let pieces = |position: usize| {
            let nodes = tied.nodes.classes.get(position)?;
            Some(if is_usable(position) { nodes.allocatable(resource).holds(piece) } else { 0 })
        };
        most_in_one_place(tie, tied.nodes, pieces).is_none_or(|most| most >= needed)
    })
}
