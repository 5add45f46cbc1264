use std::collections::BTreeMap;

use crate::api::{Quantity, Timestamp, controller, timestamp};
use crate::document::Field;
use crate::inspect::why::Evidence;
use crate::workload::requests;

#[derive(Clone)]
pub struct Condition {
    pub is_true: bool,
    pub reason: String,
    pub message: String,
    pub since: Option<Timestamp>,
}

impl Condition {
    pub fn find(status: Field<'_>, kind: &str) -> Option<Self> {
        let condition = status.get("conditions").items().find(|condition| condition.get("type").text() == kind)?;
        Some(Self {
            is_true: condition.get("status").text() == "True",
            reason: condition.get("reason").text().to_owned(),
            message: condition.get("message").text().to_owned(),
            since: timestamp(condition.get("lastTransitionTime")),
        })
    }

    pub fn evidence(&self, kind: &str, name: &str) -> Evidence {
        Evidence::new(kind, name, &format!("{}: {}", self.reason, self.message))
    }
}

/// An admission check that has not passed.
pub struct OpenCheck {
    pub name: String,
    pub is_rejected: bool,
    pub message: String,
}

/// A Workload of Kueue's.
pub struct QueueEntry {
    pub name: String,
    /// The job that it stands for, as `Kind/name`.
    pub owner: String,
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

impl QueueEntry {
    pub fn read(object: Field<'_>) -> Self {
        let (metadata, spec, status) = (object.get("metadata"), object.get("spec"), object.get("status"));
        let holding = |kind: &str| Condition::find(status, kind).filter(|condition| condition.is_true);
        let is_finished = holding("Finished").is_some();
        let admission = status.get("admission").present().filter(|_| !is_finished);
        let mut quota: BTreeMap<String, Quantity> = BTreeMap::new();
        for usage in
            admission.into_iter().flat_map(|admission| admission.get("podSetAssignments").each("resourceUsage"))
        {
            for (resource, amount) in requests::amounts(usage) {
                let sum = quota.entry(resource.to_owned()).or_default();
                *sum = *sum + amount;
            }
        }
        let open = status.get("admissionChecks").items().filter(|check| check.get("state").text() != "Ready");
        let open_checks = open.map(|check| OpenCheck {
            name: check.get("name").text().to_owned(),
            is_rejected: check.get("state").text() == "Rejected",
            message: check.get("message").text().to_owned(),
        });
        let mut selected_labels = BTreeMap::new();
        for set in spec.get("podSets").items() {
            let keys = set.get("template").get("spec").get("nodeSelector").fields().map(|entry| entry.key().to_owned());
            selected_labels.insert(set.get("name").text().to_owned(), keys.collect());
        }
        let name = metadata.get("name").text();
        Self {
            name: name.to_owned(),
            owner: controller(metadata).map_or(format!("Workload/{name}"), super::pod::title),
            created: timestamp(metadata.get("creationTimestamp")),
            local_queue: spec.get("queueName").text().to_owned(),
            is_deactivated: spec.get("active").bool() == Some(false),
            is_finished,
            is_admitted: holding("Admitted").is_some(),
            reservation: Condition::find(status, "QuotaReserved"),
            eviction: holding("Evicted"),
            open_checks: open_checks.collect(),
            cluster_queue: admission.map(|admission| admission.get("clusterQueue").text().to_owned()),
            quota,
            selected_labels,
        }
    }
}
