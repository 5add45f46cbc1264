//! How far a JobSet's pod sets have got, counted as Kueue counts.

use super::{JobSet, PodSet};

pub struct Progress<'a> {
    pub set: PodSet<'a>,
    pub ready_jobs: i64,
    pub active_jobs: i64,
    pub succeeded_jobs: i64,
}

impl Progress<'_> {
    /// Pods whose quota can be given back, because their Job has succeeded.
    pub fn reclaimable(&self) -> i64 {
        if self.succeeded_jobs > self.set.replicas() {
            0
        } else {
            self.succeeded_jobs.saturating_mul(self.set.pods_per_job())
        }
    }
}

pub fn of(jobset: JobSet<'_>) -> Vec<Progress<'_>> {
    let statuses = jobset.status.get("replicatedJobsStatus").by_name();
    let mut all = Vec::new();
    for set in jobset.replicated_jobs() {
        let status = statuses.get(set.name);
        let jobs = |key: &'static str| status.and_then(|status| status.get(key).int()).unwrap_or(0).max(0);
        all.push(Progress {
            set,
            ready_jobs: jobs("ready"),
            active_jobs: jobs("active"),
            succeeded_jobs: jobs("succeeded"),
        });
    }
    all
}

pub fn is_active(sets: &[Progress<'_>]) -> bool {
    sets.iter().any(|set| set.active_jobs > 0)
}

pub fn pods_ready(sets: &[Progress<'_>]) -> bool {
    let there: i128 =
        sets.iter().map(|progress| i128::from(progress.ready_jobs) + i128::from(progress.succeeded_jobs)).sum();
    there == sets.iter().map(|progress| i128::from(progress.set.replicas())).sum()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;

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
        let sets = of(JobSet::new(document.root()));
        let counts: Vec<_> = sets.iter().map(|progress| (progress.set.pod_count(), progress.reclaimable())).collect();
        assert_eq!(counts, [(2, 0), (12, 8), (most * most, 0)]);
        assert!(is_active(&sets) && !is_active(&sets[..1]));
        assert!(pods_ready(&sets[..2]) && !pods_ready(&sets));
    }
}
