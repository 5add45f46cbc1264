//! A node's conditions.

use std::collections::BTreeMap;

use super::{SignedDuration, Timestamp, timestamp};
use crate::document::Field;

/// The kubelet's heartbeat is a Lease, and the network's condition is written once, when the node is set up.
const WITHOUT_HEARTBEAT: [&str; 2] = ["Ready", "NetworkUnavailable"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeHealth {
    pub name: String,
    /// By type.
    conditions: BTreeMap<String, Condition>,
}

#[derive(Clone, Debug, PartialEq)]
struct Condition {
    status: String,
    heartbeat: Option<Timestamp>,
}

impl NodeHealth {
    pub fn read(object: Field<'_>) -> Self {
        let conditions = object.get("status").get("conditions").items().map(|condition| {
            let status = condition.get("status").text().to_owned();
            let heartbeat = timestamp(condition.get("lastHeartbeatTime"));
            (condition.get("type").text().to_owned(), Condition { status, heartbeat })
        });
        Self { name: object.get("metadata").get("name").text().to_owned(), conditions: conditions.collect() }
    }

    /// Whether the two differ in more than their heartbeats.
    pub fn differs_from(&self, other: &Self) -> bool {
        !self.statuses().eq(other.statuses())
    }

    fn statuses(&self) -> impl Iterator<Item = (&String, &String)> {
        self.conditions.iter().map(|(kind, condition)| (kind, &condition.status))
    }

    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.conditions.keys().map(String::as_str)
    }

    /// A condition's status. One that is absent, or whose reporter has gone quiet, is Unknown.
    pub fn status(&self, kind: &str, now: Timestamp, max_age: SignedDuration) -> &str {
        let is_fresh = |condition: &&Condition| {
            WITHOUT_HEARTBEAT.contains(&kind)
                || condition.heartbeat.is_some_and(|heartbeat| now.duration_since(heartbeat) <= max_age)
        };
        self.conditions.get(kind).filter(is_fresh).map_or("Unknown", |condition| &condition.status)
    }
}
