//! One set of pods that must all run at once, on the nodes that pass its filters.

use crate::api::node_selector::NodeLabel;
use crate::api::pod_spec;
use crate::document::Field;
use crate::finding::Fix;
use crate::scheduling::candidate_nodes::{CandidateNodes, Domains};
use crate::scheduling::filter_chain::FilterChain;
use crate::scheduling::headroom;
use crate::scheduling::pod_terms::{PodRelation, anti_affinities, selects};
use crate::workload::{DefaultedPod, Exclusive, PodSet, downsizing};

pub struct Gang<'a, 'n> {
    pub set: PodSet<'a>,
    /// The set's own. The chain may be that of an identical set.
    pub(super) pod: &'n DefaultedPod<'a>,
    pub nodes: &'n CandidateNodes<'n>,
    /// How many pods one node of each class takes, by the filters alone.
    pub per_node: &'n [i64],
    pub(super) chain: &'n FilterChain<'a>,
    /// Those of the whole job.
    all_pods: &'a [DefaultedPod<'a>],
    has_a_host_port: bool,
    /// The topology keys by which no two of its pods can share a domain.
    repelling_keys: Vec<&'a str>,
}

impl<'a, 'n> Gang<'a, 'n> {
    pub(in crate::scheduling) fn new(
        pod: &'n DefaultedPod<'a>,
        all_pods: &'a [DefaultedPod<'a>],
        chain: &'n FilterChain<'a>,
        nodes: &'n CandidateNodes<'n>,
        per_node: &'n [i64],
    ) -> Self {
        let set = pod.set;
        let has_a_host_port = pod_spec::host_ports(set.pod).next().is_some();
        let mut gang = Self { set, pod, nodes, per_node, chain, all_pods, has_a_host_port, repelling_keys: Vec::new() };
        for term in anti_affinities(set) {
            let has_one_replica_a_node = set.replicas.value == 1 || matches!(set.exclusive(), Exclusive::ByAffinity(_));
            let repels_other_replicas = has_one_replica_a_node || gang.repels(term, PodRelation::SameSet);
            if gang.repels(term, PodRelation::SameReplica) && repels_other_replicas {
                gang.repelling_keys.push(term.get("topologyKey").text());
            }
        }
        gang
    }

    /// The pods that must fit.
    pub(super) fn wanted(&self) -> i64 {
        if self.has_nodes_per_replica() { self.set.replica_size.value } else { self.set.pod_count() }
    }

    fn has_nodes_per_replica(&self) -> bool {
        matches!(self.set.exclusive(), Exclusive::ByNodeSelector)
    }

    pub(super) fn other_sets(&self) -> impl Iterator<Item = PodSet<'a>> {
        self.all_pods.iter().map(|pod| pod.set).filter(|other| other.origin.anchor() != self.set.origin.anchor())
    }

    pub(super) fn selects(&self, term: Field<'_>, other: PodSet<'_>, relation: PodRelation) -> Option<bool> {
        selects(term, self.set, other, relation, self.chain.demand.cluster.namespace)
    }

    /// Whether an anti-affinity term is certain to keep two of its pods apart.
    pub(super) fn repels(&self, term: Field<'_>, relation: PodRelation) -> bool {
        !self.chain.demand.names_its_node() && self.selects(term, self.set, relation) == Some(true)
    }

    /// How many pods one node of a class takes, with their ports and anti-affinity. `None` for no pod.
    pub(super) fn capacity_at(&self, position: usize) -> Option<i64> {
        let capacity = *self.per_node.get(position).filter(|capacity| **capacity > 0)?;
        let nodes = self.nodes.classes.get(position)?;
        let is_repelled = self.repelling_keys.iter().any(|key| matches!(nodes.label(key), NodeLabel::Is(_)));
        Some(if self.has_a_host_port || is_repelled { 1 } else { capacity })
    }

    pub(super) fn domains(&self, key: &str) -> Option<Domains> {
        self.nodes.domains(key, |position| self.capacity_at(position))
    }

    /// Like `per_node`, beside each node's DaemonSets. A node that holds one pod is still taken to.
    pub fn per_node_with_headroom(&self) -> Vec<i64> {
        let mut per_node = self.per_node.to_vec();
        for (nodes, capacity) in self.nodes.classes.iter().zip(&mut per_node).filter(|(_, capacity)| **capacity > 1) {
            for (resource, amount) in self.chain.resources() {
                let held = headroom::usable(resource, nodes.allocatable(resource)).holds(amount);
                *capacity = held.clamp(1, *capacity);
            }
        }
        per_node
    }

    /// The count to lower so that `most` pods are wanted, and how.
    pub fn lower_to(&self, most: i64) -> (Field<'a>, Fix) {
        let replicas = if self.has_nodes_per_replica() { 1 } else { self.set.replicas.value };
        downsizing::to_at_most(self.set, replicas, self.set.replica_size.value, most)
    }
}
