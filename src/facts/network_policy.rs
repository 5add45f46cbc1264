//! NetworkPolicies: which pods each one isolates, and what it lets through.

use std::ops::RangeInclusive;

use super::{Fact, Feed, Source};
use crate::api::Selector;
use crate::api::kinds::Kind;
use crate::document::Field;

#[derive(PartialEq)]
pub struct NetworkPolicy {
    pub pods: Selector,
    /// `None` if it does not restrict that direction.
    pub ingress: Option<Vec<TrafficRule>>,
    pub egress: Option<Vec<TrafficRule>>,
}

/// An empty list allows any.
#[derive(PartialEq)]
pub struct TrafficRule {
    pub peers: Vec<Peer>,
    pub ports: Vec<RangeInclusive<i64>>,
}

#[derive(PartialEq)]
pub enum Peer {
    /// A range of addresses, in which any pod may be.
    Addresses,
    /// With no selector for namespaces, it is about the policy's own.
    Pods { namespaces: Option<Selector>, pods: Selector },
}

impl Fact for NetworkPolicy {
    const SOURCE: Source = Source::new(
        Kind::namespaced("networking.k8s.io", "v1", "NetworkPolicy", "networkpolicies"),
        Feed::Watch,
        "To check that a job's pods can reach each other and DNS",
    );

    fn read(policy: Field<'_>) -> Self {
        let spec = policy.get("spec");
        let types = spec.get("policyTypes");
        let has_type = |wanted: &str| types.items().any(|name| name.text() == wanted);
        let rules = |list: &'static str, peers: &'static str| {
            spec.get(list).items().map(|rule| TrafficRule::read(rule.get(peers), rule.get("ports"))).collect()
        };
        let has_egress = if types.is_empty() { !spec.get("egress").is_empty() } else { has_type("Egress") };
        Self {
            pods: Selector::read(spec.get("podSelector")),
            ingress: (types.is_empty() || has_type("Ingress")).then(|| rules("ingress", "from")),
            egress: has_egress.then(|| rules("egress", "to")),
        }
    }
}

impl TrafficRule {
    fn read(peers: Field<'_>, ports: Field<'_>) -> Self {
        let peer = |peer: Field<'_>| match peer.get("ipBlock").present() {
            Some(_) => Peer::Addresses,
            None => Peer::Pods {
                namespaces: peer.get("namespaceSelector").present().map(Selector::read),
                pods: Selector::read(peer.get("podSelector")),
            },
        };
        // A port that goes by a name may be any.
        let range = |port: Field<'_>| match port.get("port").int() {
            Some(first) => first..=port.get("endPort").int().unwrap_or(first),
            None => 0..=i64::MAX,
        };
        Self { peers: peers.items().map(peer).collect(), ports: ports.items().map(range).collect() }
    }
}
