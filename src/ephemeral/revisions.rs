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

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::ephemeral::targets::tests::pod;

    fn is_superseded(revisions: &[(&str, i64, &str)], owner: &str, labels: Value) -> bool {
        let revisions: Vec<Revision> = revisions
            .iter()
            .map(|&(workload, number, id)| Revision { workload_uid: workload.to_owned(), number, id: id.to_owned() })
            .collect();
        let pod =
            pod("a", json!({"metadata": {"labels": labels, "ownerReferences": [{"uid": owner, "controller": true}]}}));
        Current::new(&revisions, &[&pod]).supersedes(&pod)
    }

    #[test]
    fn only_the_replica_set_with_the_highest_number_is_current() {
        let sets = [("web", 1, "c"), ("web", 3, "a"), ("web", 2, "b"), ("cart", 9, "d")];
        let superseded = ["a", "b", "c", "d", "unknown"].map(|owner| is_superseded(&sets, owner, json!({})));
        assert_eq!(superseded, [false, true, true, false, false]);
    }

    #[test]
    fn a_tie_is_settled_the_same_way_in_any_order() {
        for sets in [[("web", 1, "a"), ("web", 1, "b")], [("web", 1, "b"), ("web", 1, "a")]] {
            assert_eq!(["a", "b"].map(|owner| is_superseded(&sets, owner, json!({}))), [true, false]);
        }
    }

    #[test]
    fn a_pod_with_a_hash_is_superseded_by_another_hash() {
        let revisions = [("db", 1, "old"), ("db", 2, "new")];
        let labels = [json!({HASH_LABEL: "old"}), json!({HASH_LABEL: "new"}), json!({})];
        assert_eq!(labels.map(|labels| is_superseded(&revisions, "db", labels)), [true, false, false]);
    }

    #[test]
    fn a_pod_with_no_owner_has_no_restart_attempt() {
        let labels = json!({label::UID: "u", label::RESTART_ATTEMPT: "3"});
        let owned = json!({"metadata": {"labels": labels, "ownerReferences": [{"uid": "job", "controller": true}]}});
        assert_eq!(restart_attempt(&pod("a", owned)), Some(("u", 3)));
        assert_eq!(restart_attempt(&pod("a", json!({"metadata": {"labels": labels}}))), None);
    }
}
