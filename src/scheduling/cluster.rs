//! The nodes that a cluster has, and those that it could add.

use crate::facts::fleet::Fleet;
use crate::facts::node::Node;
use crate::facts::node_pool::NodePool;
use crate::facts::{Completeness, Facts};
use crate::policy::Settings;

/// The cluster, as the pods of one namespace meet it.
pub struct Cluster<'a> {
    pub facts: &'a Facts<'a>,
    pub settings: &'a Settings,
    pub namespace: &'a str,
    pub fleet: &'a Fleet,
    /// Karpenter's, and those of the config file.
    pub pools: Vec<&'a NodePool>,
}

impl<'a> Cluster<'a> {
    /// `None` while the nodes are unknown. A cluster with no node at all is still being built, and counts as unknown.
    pub fn new(facts: &'a Facts<'a>, settings: &'a Settings, namespace: &'a str) -> Option<Self> {
        let fleet = facts.summary::<Node, Fleet>(Fleet::from_nodes)?;
        let pools = pools(facts, settings);
        if fleet.nodes.is_empty() && pools.is_empty() {
            return None;
        }
        Some(Self { facts, settings, namespace, fleet, pools })
    }

    /// Whether something that jobgate cannot read may add nodes.
    pub fn has_unread_autoscaler(&self) -> bool {
        let hints = self.fleet.provider_hints;
        hints.has_an_autoscaler
            || (hints.has_karpenter && self.facts.completeness::<NodePool>("") != Completeness::Known)
    }
}

fn pools<'a>(facts: &Facts<'a>, settings: &'a Settings) -> Vec<&'a NodePool> {
    let from_karpenter = facts.some::<NodePool>("").map(|(_, pool)| pool);
    from_karpenter.chain(settings.preflight.node_pools.iter().map(|pool| &pool.0)).collect()
}

/// Whether any autoscaler, pool or cloud could add nodes.
pub fn may_add_nodes(facts: &Facts<'_>, settings: &Settings) -> bool {
    match Cluster::new(facts, settings, "") {
        Some(cluster) => !cluster.pools.is_empty() || cluster.has_unread_autoscaler(),
        None => !pools(facts, settings).is_empty(),
    }
}
