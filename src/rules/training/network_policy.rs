//! NetworkPolicies that keep a job's pods from each other, or from DNS. What a policy may allow is taken as allowed.

use super::ranks::{MAX_COMPARED_SETS, Ranks};
use crate::api::Selector;
use crate::facts::namespace::Namespace;
use crate::facts::network_policy::{NetworkPolicy, Peer, TrafficRule};
use crate::facts::{Completeness, Fact, Facts};
use crate::rules::Check;
use crate::text::words::Quoted;
use crate::workload::{PodSet, Setting};

rules! {
    /// The namespace's NetworkPolicies let the job's pods reach each other, and DNS.
    TRAINING_NETWORK_POLICY: "training/network-policy", Warn, needs Cluster, in Job {
        given: "[{kind: NetworkPolicy, metadata: {name: closed}, spec: {podSelector: {matchLabels: {zone: closed}}}}]",
        fails: "{parallelism: 2, completions: 2, template: {metadata: {labels: {zone: closed}}, spec: {containers: [{name: main, image: busybox, command: [torchrun, --nnodes=2, train.py]}]}}}",
        at: "labels",
        passes: "{parallelism: 2, completions: 2, template: {metadata: {labels: {zone: open}}, spec: {containers: [{name: main, image: busybox, command: [torchrun, --nnodes=2, train.py]}]}}}",
    }
}

const DNS_PORT: i64 = 53;

type Direction = fn(&NetworkPolicy) -> Option<&Vec<TrafficRule>>;
const INGRESS: Direction = |policy| policy.ingress.as_ref();
const EGRESS: Direction = |policy| policy.egress.as_ref();

struct Policies<'f> {
    all: Vec<(&'f str, &'f NetworkPolicy)>,
    namespace: Option<&'f Namespace>,
}

pub(super) fn may_apply(check: Check<'_>, facts: &Facts<'_>) -> bool {
    facts.known::<NetworkPolicy>(check.namespace()).next().is_some() || facts.could_not_read(NetworkPolicy::SOURCE.kind)
}

pub(super) fn check(check: Check<'_>, ranks: &Ranks<'_, '_>, facts: &Facts<'_>) {
    let (set, check) = (ranks.set, check.under(&TRAINING_NETWORK_POLICY));
    if !may_apply(check, facts) || ranks.pod_count() < 2 || check.is_off() {
        return;
    }
    let check = match facts.completeness::<NetworkPolicy>(check.namespace()) {
        Completeness::Known | Completeness::Presumed => check,
        Completeness::Unknown => check.note("unless another policy allows it"),
    };
    let all = facts.known::<NetworkPolicy>(check.namespace()).collect();
    let policies = Policies { all, namespace: facts.get::<Namespace>("", check.namespace()).present() };
    let (at, uses_dns) = (set.pod_metadata.get("labels"), ranks.uses_cluster_dns());
    let waits_for_peers = ranks
        .launches
        .iter()
        .any(|launch| launch.only(Setting::Nodes).is_some_and(|nodes| nodes.range() > Some((1, 1))));

    if let Some(name) = policies.cutting_off(ranks).filter(|_| uses_dns || waits_for_peers || set.workload.is_gang()) {
        let check =
            if uses_dns || waits_for_peers { check } else { check.note("which matters only if they work together") };
        let problem = format_args!("the NetworkPolicy {} keeps the job's pods from reaching each other", Quoted(name));
        check.fail(
            at,
            problem,
            "add a NetworkPolicy that allows all ports between these pods, or ask an admin for one",
        );
    } else if let Some(name) = policies.blocking(set, EGRESS, may_allow_dns).filter(|_| uses_dns) {
        let problem =
            format_args!("the NetworkPolicy {} keeps the pods from DNS, so they cannot find each other", Quoted(name));
        check.fail(at, problem, "add a NetworkPolicy that allows egress to port 53, or ask an admin for one");
    }
}

impl<'f> Policies<'f> {
    /// A policy that keeps the set from the pod that it names or, if it names none, from every other pod.
    fn cutting_off(&self, ranks: &Ranks<'_, '_>) -> Option<&'f str> {
        if let Some(address) = ranks.pod_addresses.first() {
            let is_itself = address.set.origin.anchor() == ranks.set.origin.anchor() && ranks.set.pod_count() == 1;
            return self.between(ranks.set, address.set, address.literal.port).filter(|_| !is_itself);
        }
        let is_a_peer =
            |other: &&PodSet<'_>| other.pod_count() > i64::from(other.origin.anchor() == ranks.set.origin.anchor());
        let peers = ranks.all_sets.iter().filter(is_a_peer).take(MAX_COMPARED_SETS);
        let both_ways =
            |other: &PodSet<'_>| self.between(ranks.set, *other, None).and(self.between(*other, ranks.set, None));
        peers.map(both_ways).collect::<Option<Vec<&str>>>()?.first().copied()
    }

    fn between(&self, from: PodSet<'_>, to: PodSet<'_>, port: Option<i64>) -> Option<&'f str> {
        let may_allow = |rule: &TrafficRule, other: PodSet<'_>| {
            port.is_none_or(|port| has_port(rule, port))
                && (rule.peers.is_empty() || rule.peers.iter().any(|peer| self.may_be(peer, other)))
        };
        let leaving = self.blocking(from, EGRESS, |rule| may_allow(rule, to));
        leaving.or_else(|| self.blocking(to, INGRESS, |rule| may_allow(rule, from)))
    }

    /// A policy that isolates the pods, if none has a rule that may allow the traffic.
    fn blocking(
        &self,
        set: PodSet<'_>,
        direction: Direction,
        may_allow: impl Fn(&TrafficRule) -> bool,
    ) -> Option<&'f str> {
        let mut isolating = None;
        for (name, policy) in self.all.iter().filter(|_| !set.pod.get("hostNetwork").is_true()) {
            let (Some(rules), selects) = (direction(policy), set.is_selected_by(&policy.pods)) else { continue };
            if selects != Some(false) && rules.iter().any(&may_allow) {
                return None;
            }
            isolating = isolating.or((selects == Some(true)).then_some(*name));
        }
        isolating
    }

    fn may_be(&self, peer: &Peer, set: PodSet<'_>) -> bool {
        let Peer::Pods { namespaces, pods } = peer else { return true };
        let may_select = |selector: &Selector| self.namespace.is_none_or(|own| selector.selects(&own.labels));
        namespaces.as_ref().is_none_or(may_select) && set.is_selected_by(pods) != Some(false)
    }
}

fn has_port(rule: &TrafficRule, port: i64) -> bool {
    rule.ports.is_empty() || rule.ports.iter().any(|range| range.contains(&port))
}

/// DNS runs in another namespace. OpenShift's pods listen on 5353.
fn may_allow_dns(rule: &TrafficRule) -> bool {
    let may_be_elsewhere = |peer: &Peer| !matches!(peer, Peer::Pods { namespaces: None, .. });
    (has_port(rule, DNS_PORT) || has_port(rule, 5353))
        && (rule.peers.is_empty() || rule.peers.iter().any(may_be_elsewhere))
}
