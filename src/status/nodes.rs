//! The conditions that jobs have left on the nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;

use crate::api::node::NodeHealth;
use crate::api::{SignedDuration, Timestamp};
use crate::ephemeral::node_condition::PREFIX;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FleetResults {
    /// Those that are Ready, the failing ones first.
    pub nodes: Vec<NodeResults>,
    /// How many were left out.
    pub not_ready: usize,
}

#[derive(Serialize)]
pub struct NodeResults {
    pub name: String,
    /// Every condition of ours that any node has. One that is absent or stale is `Unknown`.
    pub conditions: BTreeMap<String, String>,
}

impl NodeResults {
    pub fn has(&self, status: &str) -> bool {
        self.conditions.values().any(|own| own == status)
    }
}

impl FleetResults {
    pub fn new(all: &[Arc<NodeHealth>], now: Timestamp, max_age: SignedDuration) -> Self {
        let kinds: BTreeSet<&str> =
            all.iter().flat_map(|node| node.kinds()).filter(|kind| kind.starts_with(PREFIX)).collect();
        let mut nodes = Vec::new();
        for node in all.iter().filter(|node| node.status("Ready", now, max_age) == "True") {
            let conditions = kinds.iter().map(|kind| ((*kind).to_owned(), node.status(kind, now, max_age).to_owned()));
            nodes.push(NodeResults { name: node.name.clone(), conditions: conditions.collect() });
        }
        nodes.sort_by_cached_key(|node| (!node.has("False"), !node.has("Unknown"), node.name.clone()));
        Self { not_ready: all.len() - nodes.len(), nodes }
    }
}
