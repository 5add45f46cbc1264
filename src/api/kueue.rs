//! Kueue's queues and quotas, and a JobSet as Kueue sees it.

use std::sync::Arc;

use super::Quantity;
use super::jobset::{JobSet, ReplicatedJob};
use super::pod_spec::{self, Resources};
use crate::document::Field;

pub const GROUP: &str = "kueue.x-k8s.io";
pub const VERSION: &str = "v1beta2";
pub const WORKLOAD_CRD: &str = "workloads.kueue.x-k8s.io";
pub const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";

/// Kueue puts a JobSet that names no queue into the LocalQueue of this name.
pub const DEFAULT_QUEUE: &str = "default";

/// Each list is `None` while it is unknown.
#[derive(Default)]
pub struct Queues {
    /// Those of the JobSet's namespace.
    pub local: Option<Vec<Arc<LocalQueue>>>,
    pub cluster: Option<Vec<Arc<QuotaHolder>>>,
    pub cohorts: Option<Vec<Arc<QuotaHolder>>>,
    pub max_pod_sets: Option<usize>,
}

impl Queues {
    pub fn local(&self, name: &str) -> Option<&LocalQueue> {
        self.local.iter().flatten().map(Arc::as_ref).find(|queue| queue.name == name)
    }
}

#[derive(Debug, PartialEq)]
pub struct LocalQueue {
    pub name: String,
    pub cluster_queue: String,
    pub is_stopped: bool,
}

/// A ClusterQueue or a Cohort.
#[derive(Debug, PartialEq)]
pub struct QuotaHolder {
    pub name: String,
    pub cohort: Option<String>,
    pub is_stopped: bool,
    pub quotas: Vec<Quota>,
}

#[derive(Debug, PartialEq)]
pub struct Quota {
    pub flavor: String,
    pub resource: String,
    pub nominal: Quantity,
    pub borrowing_limit: Option<Quantity>,
    pub lending_limit: Option<Quantity>,
}

/// The label that puts a JobSet in a queue.
pub fn queue_label(jobset: JobSet<'_>) -> Field<'_> {
    jobset.metadata.get("labels").get(QUEUE_LABEL)
}

/// Whether it belongs to one of the kinds that make JobSets and that Kueue queues as a whole.
pub fn is_queued_by_its_owner(jobset: JobSet<'_>) -> bool {
    let Some(owner) = super::controller(jobset.metadata) else { return false };
    let group = owner.get("apiVersion").text().split('/').next().unwrap_or_default();
    matches!(
        (group, owner.get("kind").text()),
        ("trainer.kubeflow.org", "TrainJob") | ("workload.codeflare.dev", "AppWrapper")
    )
}

fn is_stopped(spec: Field<'_>) -> bool {
    matches!(spec.get("stopPolicy").text(), "Hold" | "HoldAndDrain")
}

impl LocalQueue {
    pub fn read(object: Field<'_>) -> Self {
        let spec = object.get("spec");
        Self {
            name: object.get("metadata").get("name").text().to_owned(),
            cluster_queue: spec.get("clusterQueue").text().to_owned(),
            is_stopped: is_stopped(spec),
        }
    }
}

impl QuotaHolder {
    pub fn read(object: Field<'_>) -> Self {
        let spec = object.get("spec");
        let flavors = spec.get("resourceGroups").each("flavors").flat_map(Field::items);
        let quotas = flavors.flat_map(|flavor| {
            flavor.get("resources").items().map(move |quota| Quota {
                flavor: flavor.get("name").text().to_owned(),
                resource: quota.get("name").text().to_owned(),
                nominal: Quantity::read(quota.get("nominalQuota")).unwrap_or(Quantity::UNLIMITED),
                borrowing_limit: Quantity::read(quota.get("borrowingLimit")),
                lending_limit: Quantity::read(quota.get("lendingLimit")),
            })
        });
        // The last two are the spellings of older releases.
        let cohort =
            ["cohortName", "parentName", "cohort", "parent"].into_iter().find_map(|key| spec.get(key).filled());
        Self {
            name: object.get("metadata").get("name").text().to_owned(),
            cohort: cohort.map(|name| name.text().to_owned()),
            is_stopped: is_stopped(spec),
            quotas: quotas.collect(),
        }
    }
}

/// How many pod sets a Workload holds, from its CRD.
pub fn max_pod_sets(crd: Field<'_>) -> Option<usize> {
    let version = crd.get("spec").get("versions").items().find(|version| version.get("storage").is_true())?;
    let path = ["schema", "openAPIV3Schema", "properties", "spec", "properties", "podSets", "maxItems"];
    path.into_iter().fold(version, Field::get).int()?.try_into().ok()
}

/// One replicatedJob's pods, which Kueue admits together and on one flavor.
pub struct PodSet<'a> {
    pub job: ReplicatedJob<'a>,
    pub count: i64,
    /// What one pod requests.
    pub requests: Resources<'a>,
    pub ready_jobs: i64,
    pub active_jobs: i64,
    pub succeeded_jobs: i64,
}

impl PodSet<'_> {
    /// Pods whose quota can be given back, because their Job has succeeded.
    pub fn reclaimable(&self) -> i64 {
        if self.succeeded_jobs > self.job.replicas() {
            0
        } else {
            self.succeeded_jobs.saturating_mul(self.job.pods_per_job())
        }
    }
}

pub fn pod_sets(jobset: JobSet<'_>) -> Vec<PodSet<'_>> {
    let statuses = jobset.status.get("replicatedJobsStatus").by_name();
    let pod_set = |job| {
        let job: ReplicatedJob<'_> = job;
        let jobs =
            |key: &'static str| statuses.get(job.name).and_then(|status| status.get(key).int()).unwrap_or(0).max(0);
        PodSet {
            job,
            count: job.pod_count(),
            requests: pod_spec::effective_requests(job.pod),
            ready_jobs: jobs("ready"),
            active_jobs: jobs("active"),
            succeeded_jobs: jobs("succeeded"),
        }
    };
    jobset.replicated_jobs().map(pod_set).collect()
}

pub fn is_active(pod_sets: &[PodSet<'_>]) -> bool {
    pod_sets.iter().any(|set| set.active_jobs > 0)
}

pub fn pods_ready(pod_sets: &[PodSet<'_>]) -> bool {
    let total = |count: fn(&PodSet<'_>) -> i64| pod_sets.iter().map(|set| i128::from(count(set))).sum::<i128>();
    total(|set| set.ready_jobs) + total(|set| set.succeeded_jobs) == total(|set| set.job.replicas())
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
        let sets = pod_sets(JobSet::new(document.root()));
        assert_eq!(
            sets.iter().map(|set| (set.count, set.reclaimable())).collect::<Vec<_>>(),
            [(2, 0), (12, 8), (most * most, 0)]
        );
        assert!(is_active(&sets) && !is_active(&sets[..1]));
        assert!(pods_ready(&sets[..2]) && !pods_ready(&sets));
    }
}
