//! The revisions of Deployments, StatefulSets and DaemonSets.

use super::controller;
use crate::document::Field;

pub const HASH_LABEL: &str = "controller-revision-hash";

/// One revision of one workload. A rollback gives an old revision the highest number, so age says nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    pub workload_uid: String,
    pub number: i64,
    /// A ReplicaSet's uid, or the hash that the revision's pods are labelled with.
    pub id: String,
}

impl Revision {
    pub fn from_replica_set(object: Field<'_>) -> Option<Self> {
        let metadata = object.get("metadata");
        Some(Self {
            workload_uid: controller(metadata)?.get("uid").str()?.to_owned(),
            number: metadata.get("annotations").get("deployment.kubernetes.io/revision").text().parse().ok()?,
            id: metadata.get("uid").str()?.to_owned(),
        })
    }

    /// A DaemonSet's pods carry the revision's hash, and a StatefulSet's carry its name.
    pub fn from_controller_revision(object: Field<'_>) -> Option<Self> {
        let metadata = object.get("metadata");
        let owner = controller(metadata)?;
        let id = match owner.get("kind").text() {
            "DaemonSet" => metadata.get("labels").get(HASH_LABEL),
            "StatefulSet" => metadata.get("name"),
            _ => return None,
        };
        Some(Self {
            workload_uid: owner.get("uid").str()?.to_owned(),
            number: object.get("revision").int()?,
            id: id.str()?.to_owned(),
        })
    }

    /// A StatefulSet says itself which revision it is moving to.
    pub fn from_stateful_set(object: Field<'_>) -> Option<Self> {
        Some(Self {
            workload_uid: object.get("metadata").get("uid").str()?.to_owned(),
            number: i64::MAX,
            id: object.get("status").get("updateRevision").filled()?.text().to_owned(),
        })
    }
}
