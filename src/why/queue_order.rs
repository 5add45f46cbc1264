//! The order in which Kueue looks at the jobs that wait in each ClusterQueue.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::facts::Facts;
use crate::facts::kueue_workload::KueueWorkload;
use crate::facts::local_queue::LocalQueue;

/// A Workload's namespace and name.
type Entry = (String, String);

#[derive(Default)]
pub struct QueueOrder {
    /// By ClusterQueue, the first to be looked at first.
    queues: HashMap<String, Vec<Entry>>,
    positions: HashMap<Entry, usize>,
    /// By the uid of each Workload, its namespace and its job as `Kind/name`.
    jobs: HashMap<String, (String, String)>,
}

/// Among the Workloads that the caller may read.
pub struct Place<'a> {
    /// 0 for the head.
    pub position: usize,
    pub length: usize,
    pub head: &'a Entry,
}

impl QueueOrder {
    pub fn new(facts: &Facts<'_>) -> Self {
        let mut pending: Vec<(&str, &KueueWorkload)> =
            facts.everywhere().filter(|(_, it)| KueueWorkload::is_pending(it)).collect();
        pending.sort_by_key(|(_, entry)| (Reverse(entry.priority), entry.created));
        let mut order = Self::default();
        for (namespace, entry) in pending {
            let Some(local) = facts.get::<LocalQueue>(namespace, &entry.local_queue).present() else { continue };
            let queue = order.queues.entry(local.cluster_queue.clone()).or_default();
            order.positions.insert((namespace.to_owned(), entry.name.clone()), queue.len());
            queue.push((namespace.to_owned(), entry.name.clone()));
        }
        for (namespace, entry) in facts.everywhere::<KueueWorkload>() {
            order.jobs.insert(entry.uid.clone(), (namespace.to_owned(), entry.job_title()));
        }
        order
    }

    pub fn job_of_workload(&self, uid: &str) -> Option<&(String, String)> {
        self.jobs.get(uid)
    }

    pub fn place(&self, cluster_queue: &str, namespace: &str, name: &str) -> Option<Place<'_>> {
        let queue = self.queues.get(cluster_queue)?;
        let position = *self.positions.get(&(namespace.to_owned(), name.to_owned()))?;
        Some(Place { position, length: queue.len(), head: queue.first()? })
    }
}
