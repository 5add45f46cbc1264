//! How far a job's pod sets have got by its own status, counted as Kueue counts.

use super::model::{PodSet, ReportedCounts, Workload};

pub struct Progress<'a> {
    pub set: PodSet<'a>,
    pub replicas: ReportedCounts,
}

impl Progress<'_> {
    /// Pods whose quota can be given back, because their Job has succeeded.
    pub fn reclaimable(&self) -> i64 {
        if self.replicas.succeeded > self.set.replicas.value {
            return 0;
        }
        self.replicas.succeeded.saturating_mul(self.set.replica_size.value)
    }

    pub fn ready_or_done(&self) -> i64 {
        self.replicas.ready.saturating_add(self.replicas.succeeded)
    }
}

pub fn by_set(workload: Workload<'_>) -> Vec<Progress<'_>> {
    let counts = workload.kind.reported_counts(workload);
    workload.pod_sets().zip(counts).map(|(set, replicas)| Progress { set, replicas }).collect()
}

pub fn is_active(sets: &[Progress<'_>]) -> bool {
    sets.iter().any(|set| set.replicas.active > 0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;
    use crate::workload::JobSet;

    #[test]
    fn counts_pods_as_kueue_does() {
        let job =
            |name: &str, replicas: i64, spec| json!({"name": name, "replicas": replicas, "template": {"spec": spec}});
        let most = i64::from(i32::MAX);
        let text = json!({
            "spec": {"replicatedJobs": [
                job("plain", 2, json!({})),
                job("capped", 3, json!({"parallelism": 8, "completions": 4})),
                job("huge", most, json!({"parallelism": most})),
            ]},
            "status": {"replicatedJobsStatus": [{"name": "capped", "ready": 1, "active": 1, "succeeded": 2}, {"name": "plain", "ready": 2}]},
        })
        .to_string();
        let document = Document::parse(text.as_bytes()).unwrap();
        let sets = by_set(JobSet::new(document.root()).workload());
        let counts: Vec<_> = sets.iter().map(|progress| (progress.set.pod_count(), progress.reclaimable())).collect();
        assert_eq!(counts, [(2, 0), (12, 8), (most * most, 0)]);
        assert!(is_active(&sets) && !is_active(&sets[..1]));
        assert_eq!(sets.iter().map(Progress::ready_or_done).collect::<Vec<_>>(), [2, 3, 0]);
    }
}
