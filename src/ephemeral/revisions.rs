//! Whether a pod belongs to its workload's current revision.

use std::collections::HashMap;

use crate::api::controller;
use crate::api::jobset::label;
use crate::api::pod::Pod;
use crate::field::Node;

const HASH_LABEL: &str = "controller-revision-hash";

/// One revision of one workload. A rollback gives an old revision the highest number, so age says nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    workload_uid: String,
    number: i64,
    /// A ReplicaSet's uid, or the hash that the revision's pods are labelled with.
    id: String,
}

impl Revision {
    pub fn of_replica_set(object: Node<'_>) -> Option<Self> {
        let metadata = object.get("metadata");
        Some(Self {
            workload_uid: controller(metadata)?.get("uid").str()?.to_owned(),
            number: metadata.get("annotations").get("deployment.kubernetes.io/revision").text().parse().ok()?,
            id: metadata.get("uid").str()?.to_owned(),
        })
    }

    /// A DaemonSet's pods carry the revision's hash, and a StatefulSet's carry its name.
    pub fn of_controller_revision(object: Node<'_>) -> Option<Self> {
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
    pub fn of_stateful_set(object: Node<'_>) -> Option<Self> {
        Some(Self {
            workload_uid: object.get("metadata").get("uid").str()?.to_owned(),
            number: i64::MAX,
            id: object.get("status").get("updateRevision").filled()?.text().to_owned(),
        })
    }
}

pub(super) struct Current<'a> {
    by_workload: HashMap<&'a str, &'a Revision>,
    by_id: HashMap<&'a str, &'a Revision>,
    restart_attempts: HashMap<&'a str, u64>,
}

impl<'a> Current<'a> {
    pub fn new(revisions: &'a [Revision], pods: &[&'a Pod]) -> Self {
        let mut by_workload: HashMap<&str, &Revision> = HashMap::new();
        for revision in revisions {
            let newest = by_workload.entry(&revision.workload_uid).or_insert(revision);
            if (revision.number, &revision.id) > (newest.number, &newest.id) {
                *newest = revision;
            }
        }
        let mut restart_attempts = HashMap::new();
        for (jobset, attempt) in pods.iter().filter_map(|pod| restart_attempt(pod)) {
            restart_attempts.entry(jobset).and_modify(|latest| *latest = attempt.max(*latest)).or_insert(attempt);
        }
        let by_id = revisions.iter().map(|revision| (revision.id.as_str(), revision)).collect();
        Self { by_workload, by_id, restart_attempts }
    }

    /// True only when it is known; a pod with no owner or hash is never superseded.
    pub fn supersedes(&self, pod: &Pod) -> bool {
        if let Some((jobset, attempt)) = restart_attempt(pod) {
            return self.restart_attempts.get(jobset).is_some_and(|latest| attempt < *latest);
        }
        let owner = &*pod.controller_uid;
        if let Some(replica_set) = self.by_id.get(owner) {
            return self.by_workload.get(replica_set.workload_uid.as_str()).is_some_and(|newest| newest.id != owner);
        }
        self.by_workload.get(owner).zip(pod.label(HASH_LABEL)).is_some_and(|(newest, hash)| newest.id != hash)
    }
}

fn restart_attempt(pod: &Pod) -> Option<(&str, u64)> {
    let jobset = pod.label(label::UID).filter(|_| !pod.controller_uid.is_empty())?;
    Some((jobset, pod.label(label::RESTART_ATTEMPT)?.parse().ok()?))
}
