//! Kueue's Workloads, each of which is one job's place in a queue.

use std::collections::{BTreeMap, BTreeSet};

use super::declaration::{Fact, Source};
use crate::api::condition::Condition;
use crate::api::{Owner, Quantity, Timestamp, kueue, requests, timestamp};
use crate::document::Field;

pub const READY_TIMEOUT: &str = "PodsReadyTimeout";

#[derive(PartialEq)]
pub struct KueueWorkload {
    pub name: String,
    pub uid: String,
    /// The job that it stands for.
    pub owner: Option<Owner>,
    pub created: Option<Timestamp>,
    pub local_queue: String,
    pub priority: i64,
    pub is_deactivated: bool,
    pub finish: Option<Condition>,
    pub admission: Option<Condition>,
    pub reservation: Option<Condition>,
    pub eviction: Option<Condition>,
    /// How often it was evicted because its pods did not become ready in time.
    pub ready_timeouts: i64,
    /// The resources that Kueue counts for it, while it waits.
    pub requests: BTreeMap<String, Quantity>,
    pub open_checks: Vec<OpenCheck>,
    /// Where it holds quota, if it does.
    pub cluster_queue: Option<String>,
    pub quota: BTreeMap<String, Quantity>,
    /// By pod set, the keys of its node selector before admission.
    pub selected_labels: BTreeMap<String, Vec<String>>,
    /// The resources that its pods request and Kueue's configuration leaves out of the quota.
    pub uncharged: BTreeSet<String>,
}

/// An admission check that has not passed.
#[derive(PartialEq)]
pub struct OpenCheck {
    pub name: String,
    pub is_rejected: bool,
    pub message: String,
}

impl Fact for KueueWorkload {
    const SOURCE: Source =
        Source::for_diagnosis(kueue::WORKLOAD, "To see why Kueue has not admitted a job").also_from_files();

    fn read(workload: Field<'_>) -> Self {
        let (metadata, spec, status) = (workload.get("metadata"), workload.get("spec"), workload.get("status"));
        let finish = Condition::holding(status, "Finished");
        let admission = status.get("admission").present().filter(|_| finish.is_none());
        let mut selected_labels = BTreeMap::new();
        for set in spec.get("podSets").items() {
            let keys = set.get("template").get("spec").get("nodeSelector").fields().map(|entry| entry.key().to_owned());
            selected_labels.insert(set.get("name").text().to_owned(), keys.collect());
        }
        Self {
            name: metadata.get("name").text().to_owned(),
            // A group of pods owns its Workload together, and none of them is its controller.
            owner: Owner::read(metadata)
                .or_else(|| metadata.get("ownerReferences").items().next().map(Owner::from_reference)),
            created: timestamp(metadata.get("creationTimestamp")),
            local_queue: spec.get("queueName").text().to_owned(),
            is_deactivated: spec.get("active").bool() == Some(false),
            uid: metadata.get("uid").text().to_owned(),
            priority: spec.get("priority").int().unwrap_or(0),
            finish,
            admission: Condition::holding(status, "Admitted"),
            ready_timeouts: ready_timeouts(status),
            requests: total(status.get("resourceRequests").each("resources")),
            reservation: Condition::find(status, "QuotaReserved"),
            eviction: Condition::holding(status, "Evicted"),
            open_checks: open_checks(status),
            cluster_queue: admission.map(|admission| admission.get("clusterQueue").text().to_owned()),
            quota: admission
                .map(|admission| total(admission.get("podSetAssignments").each("resourceUsage")))
                .unwrap_or_default(),
            selected_labels,
            uncharged: kueue::uncharged_resources(workload),
        }
    }

    fn parent_uid(&self) -> Option<&str> {
        Some(&self.owner.as_ref()?.uid)
    }
}

impl KueueWorkload {
    /// Whether it is in a queue, waiting for quota.
    pub fn is_pending(&self) -> bool {
        self.cluster_queue.is_none() && self.finish.is_none() && !self.is_deactivated
    }

    /// The job that it stands for, as `Kind/name`.
    pub fn job_title(&self) -> String {
        self.owner.as_ref().map_or_else(|| format!("Workload/{}", self.name), |owner| owner.title.clone())
    }
}

fn ready_timeouts(status: Field<'_>) -> i64 {
    let evictions = status.get("schedulingStats").get("evictions").items();
    let of_timeouts = evictions.filter(|eviction| eviction.get("reason").text() == READY_TIMEOUT);
    let counted = of_timeouts.filter_map(|eviction| eviction.get("count").int()).fold(0, i64::saturating_add);
    // Older releases count only the requeues, which admission checks also cause.
    let was_timed_out = Condition::find(status, "Evicted").is_some_and(|eviction| eviction.reason == READY_TIMEOUT);
    let requeues = status.get("requeueState").get("count").int().unwrap_or(1);
    if was_timed_out { counted.max(requeues) } else { counted }
}

fn total<'a>(lists: impl Iterator<Item = Field<'a>>) -> BTreeMap<String, Quantity> {
    let mut quota: BTreeMap<String, Quantity> = BTreeMap::new();
    for usage in lists {
        for (resource, amount) in requests::amounts(usage) {
            let sum = quota.entry(resource.to_owned()).or_default();
            *sum = *sum + amount;
        }
    }
    quota
}

fn open_checks(status: Field<'_>) -> Vec<OpenCheck> {
    let open = status.get("admissionChecks").items().filter(|check| check.get("state").text() != "Ready");
    let read = |check: Field<'_>| OpenCheck {
        name: check.get("name").text().to_owned(),
        is_rejected: check.get("state").text() == "Rejected",
        message: check.get("message").text().to_owned(),
    };
    open.map(read).collect()
}
