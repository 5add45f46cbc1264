//! What keeps pods together: a claim that they share, or their own affinity.

use std::sync::Arc;

use super::cluster::Cluster;
use super::devices::{DeviceNeeds, supply_for};
use super::obstacle::Obstacle;
use crate::api::node_selector::HOSTNAME;
use crate::document::Field;
use crate::finding::{Blocker, CauseKind, Fix, Stage};
use crate::text::words::{Plain, Quoted, pods};
use crate::workload::{DefaultedPod, Sharing, claimed_devices};

pub struct Tie<'a> {
    pub at: Field<'a>,
    pub reason: Reason,
    /// The claim's name, or the topology key.
    pub name: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    VolumeForOnePod,
    LocalVolume,
    AttachedVolume,
    SharedDevices,
    Affinity,
}

pub fn through_claims<'a>(pod: &DefaultedPod<'a>, cluster: &Cluster<'a>) -> Vec<Tie<'a>> {
    let (facts, mut ties) = (cluster.facts, Vec::new());
    for volume in &pod.volumes {
        let reason = match volume.sharing(facts) {
            Sharing::OnePod => Reason::VolumeForOnePod,
            Sharing::LocalToANode => Reason::LocalVolume,
            Sharing::AttachedToANode => Reason::AttachedVolume,
            Sharing::Anyone => continue,
        };
        ties.push(Tie { at: volume.at, reason, name: volume.name.to_string() });
    }
    if let Some(claim) = claimed_devices(pod.set, cluster.namespace, facts).into_iter().find(|claim| claim.is_shared) {
        let supply = DeviceNeeds::from_claims(&[claim], facts).and_then(|needs| supply_for(&Arc::new(needs), facts));
        if supply.is_some_and(|supply| !supply.has_unknown_devices) {
            ties.push(Tie { at: claim.at, reason: Reason::SharedDevices, name: claim.at.text().to_owned() });
        }
    }
    ties
}

impl<'a> Tie<'a> {
    pub fn from_affinity(term: Field<'a>) -> Self {
        Self { at: term, reason: Reason::Affinity, name: term.get("topologyKey").text().to_owned() }
    }

    pub fn is_same(&self, other: &Tie<'_>) -> bool {
        self.reason == other.reason && self.name == other.name
    }

    /// The key of the domain that the pods must share. `None` if it is one node.
    pub fn topology_key(&self) -> Option<&str> {
        (self.reason == Reason::Affinity).then_some(&self.name)
    }

    /// `wanted` pods are tied, and `room` says how many of them fit. `fewer` is how to have no more than that.
    pub fn obstacle(&self, wanted: i64, room: &str, fewer: Fix) -> Obstacle<'a> {
        let (pods, name) = (pods(wanted), Quoted(&self.name));
        let on_one_node = format!("so all {pods} must run on one node, and the largest {room}");
        let (problem, change) = match self.reason {
            Reason::VolumeForOnePod => (
                format!("the claim {name} is ReadWriteOncePod, and {pods} need it at the same time"),
                "use a ReadWriteMany claim, give each pod its own, or ",
            ),
            Reason::LocalVolume => (
                format!("the claim {name} gets a volume on a node's own disk, {on_one_node}"),
                "use a ReadWriteMany claim, give each pod its own, or ",
            ),
            Reason::AttachedVolume => (
                format!("the claim {name} is a ReadWriteOnce disk, {on_one_node}"),
                "use a ReadWriteMany claim, give each pod its own, or ",
            ),
            Reason::SharedDevices => (
                format!("the pods share the devices of the ResourceClaim {name}, {on_one_node}"),
                "give each pod its own devices with resourceClaimTemplateName, or ",
            ),
            Reason::Affinity => (
                format!("pod affinity keeps {pods} in one {}, and the largest {room}", Plain(&self.name)),
                "make it a preferred term, or ",
            ),
        };
        let is_met_on_the_node = self.reason == Reason::AttachedVolume;
        Obstacle {
            outlasts_new_nodes: self.topology_key().is_none_or(|key| key == HOSTNAME),
            blocks: is_met_on_the_node.then_some(Blocker { cause: CauseKind::Volume, stage: Stage::Startup }),
            ..Obstacle::new(self.at, problem, fewer.between(change, ""))
        }
    }
}
