//! Whether a pod belongs to its workload's current revision.

use std::collections::HashMap;

use crate::api::jobset::label;
use crate::api::pod::Pod;
use crate::api::revision::{HASH_LABEL, Revision};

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
        match (self.by_workload.get(owner), pod.label(HASH_LABEL)) {
            (Some(newest), Some(hash)) => newest.id != hash,
            _ => false,
        }
    }
}

fn restart_attempt(pod: &Pod) -> Option<(&str, u64)> {
    if pod.controller_uid.is_empty() {
        return None;
    }
    let jobset = pod.label(label::UID)?;
    Some((jobset, pod.label(label::RESTART_ATTEMPT)?.parse().ok()?))
}
