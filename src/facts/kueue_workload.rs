//! Kueue's Workloads, each of which is one job's place in a queue.

use std::collections::BTreeMap;

use super::declaration::{Fact, Source};
use crate::api::condition::Condition;
use crate::api::{Owner, Quantity, Timestamp, kueue, requests, timestamp};
use crate::document::Field;

#[derive(PartialEq)]
pub struct KueueWorkload {
    pub name: String,
    /// The job that it stands for.
    pub owner: Option<Owner>,
    pub created: Option<Timestamp>,
    pub local_queue: String,
    pub is_deactivated: bool,
    pub is_finished: bool,
    pub is_admitted: bool,
    pub reservation: Option<Condition>,
    pub eviction: Option<Condition>,
    pub open_checks: Vec<OpenCheck>,
    /// Where it holds quota, if it does.
    pub cluster_queue: Option<String>,
    pub quota: BTreeMap<String, Quantity>,
    /// By pod set, the keys of its node selector before admission.
    pub selected_labels: BTreeMap<String, Vec<String>>,
}

/// An admission check that has not passed.
#[derive(PartialEq)]
pub struct OpenCheck {
    pub name: String,
    pub is_rejected: bool,
    pub message: String,
}

impl Fact for KueueWorkload {
    const SOURCE: Source = Source::for_diagnosis(kueue::WORKLOAD, "To see why Kueue has not admitted a job");

    fn read(workload: Field<'_>) -> Self {
        let (metadata, spec, status) = (workload.get("metadata"), workload.get("spec"), workload.get("status"));
        let is_finished = Condition::holding(status, "Finished").is_some();
        let admission = status.get("admission").present().filter(|_| !is_finished);
        let mut selected_labels = BTreeMap::new();
        for set in spec.get("podSets").items() {
            let keys = set.get("template").get("spec").get("nodeSelector").fields().map(|entry| entry.key().to_owned());
            selected_labels.insert(set.get("name").text().to_owned(), keys.collect());
        }
        Self {
            name: metadata.get("name").text().to_owned(),
            owner: Owner::read(metadata),
            created: timestamp(metadata.get("creationTimestamp")),
            local_queue: spec.get("queueName").text().to_owned(),
            is_deactivated: spec.get("active").bool() == Some(false),
            is_finished,
            is_admitted: Condition::holding(status, "Admitted").is_some(),
            reservation: Condition::find(status, "QuotaReserved"),
            eviction: Condition::holding(status, "Evicted"),
            open_checks: open_checks(status),
            cluster_queue: admission.map(|admission| admission.get("clusterQueue").text().to_owned()),
            quota: admission.map(held_quota).unwrap_or_default(),
            selected_labels,
        }
    }

    fn parent_uid(&self) -> Option<&str> {
        Some(&self.owner.as_ref()?.uid)
    }
}

impl KueueWorkload {
    /// The job that it stands for, as `Kind/name`.
    pub fn job_title(&self) -> String {
        self.owner.as_ref().map_or_else(|| format!("Workload/{}", self.name), |owner| owner.title.clone())
    }
}

fn held_quota(admission: Field<'_>) -> BTreeMap<String, Quantity> {
    let mut quota: BTreeMap<String, Quantity> = BTreeMap::new();
    for usage in admission.get("podSetAssignments").each("resourceUsage") {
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
