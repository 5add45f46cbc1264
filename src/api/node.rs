//! A node's conditions.

use super::{SignedDuration, Timestamp, timestamp};
use crate::field::Node;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeHealth {
    pub name: String,
    conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq)]
struct Condition {
    kind: String,
    status: String,
    heartbeat: Option<Timestamp>,
}

impl NodeHealth {
    pub fn read(object: Node<'_>) -> Self {
        let conditions = object.get("status").get("conditions").items().map(|condition| Condition {
            kind: condition.get("type").text().to_owned(),
            status: condition.get("status").text().to_owned(),
            heartbeat: timestamp(condition.get("lastHeartbeatTime")),
        });
        Self { name: object.get("metadata").get("name").text().to_owned(), conditions: conditions.collect() }
    }

    /// Whether the two differ in more than their heartbeats.
    pub fn differs_from(&self, other: &Self) -> bool {
        let mut pairs = self.conditions.iter().zip(&other.conditions);
        self.conditions.len() != other.conditions.len() || pairs.any(|(a, b)| a.kind != b.kind || a.status != b.status)
    }

    /// A condition's status. One that is absent, or whose reporter has gone quiet, is Unknown. Ready is exempt
    /// from the second, because the kubelet's heartbeat is a Lease.
    pub fn status(&self, kind: &str, now: Timestamp, max_age: SignedDuration) -> &str {
        let is_fresh = |condition: &&Condition| {
            kind == "Ready" || condition.heartbeat.is_some_and(|heartbeat| now.duration_since(heartbeat) <= max_age)
        };
        let condition = self.conditions.iter().find(|condition| condition.kind == kind);
        condition.filter(is_fresh).map_or("Unknown", |condition| &condition.status)
    }
}
