//! Pods, as `why` follows them from creation to their end.

use serde_json::json;

use super::declaration::{Fact, Source};
use crate::api::pod_status::PodStatus;
use crate::api::{Amounts, Labels, Owner, Timestamp, kinds, kueue, requests, timestamp};
use crate::document::Field;

#[derive(PartialEq)]
pub struct JobPod {
    pub name: String,
    pub uid: String,
    pub labels: Labels,
    pub owner: Option<Owner>,
    pub created: Option<Timestamp>,
    /// When it ought to be gone, if it is being deleted.
    pub deleted: Option<Timestamp>,
    pub node: Option<String>,
    pub scheduler: String,
    pub gates: Vec<String>,
    pub requests: Amounts,
    /// The names of the PersistentVolumeClaims that it uses.
    pub claims: Vec<String>,
    pub claims_devices: bool,
    /// While it has no node: the fields of its spec that say where it may go, as JSON.
    pub placement: Option<String>,
    pub status: PodStatus,
}

impl Fact for JobPod {
    const SOURCE: Source = Source::for_diagnosis(kinds::POD, "To see the progress of a job's pods");

    fn read(pod: Field<'_>) -> Self {
        let (metadata, spec) = (pod.get("metadata"), pod.get("spec"));
        Self {
            name: metadata.get("name").text().to_owned(),
            uid: metadata.get("uid").text().to_owned(),
            labels: Labels::read(metadata.get("labels")),
            owner: Owner::read(metadata),
            created: timestamp(metadata.get("creationTimestamp")),
            deleted: timestamp(metadata.get("deletionTimestamp")),
            node: spec.get("nodeName").filled().map(|node| node.text().to_owned()),
            scheduler: spec.get("schedulerName").text_or("default-scheduler").to_owned(),
            gates: spec.get("schedulingGates").each("name").map(|gate| gate.text().to_owned()).collect(),
            requests: requests::effective(spec).into_iter().collect(),
            claims: claim_names(pod),
            claims_devices: !spec.get("resourceClaims").is_empty(),
            placement: spec.get("nodeName").is_empty().then(|| placement(spec)),
            status: PodStatus::read(pod),
        }
    }

    fn parent_uid(&self) -> Option<&str> {
        Some(&self.owner.as_ref()?.uid)
    }
}

fn claim_names(pod: Field<'_>) -> Vec<String> {
    let mut names = Vec::new();
    for volume in pod.get("spec").get("volumes").items() {
        if let Some(name) = volume.get("persistentVolumeClaim").get("claimName").str() {
            names.push(name.to_owned());
        } else if volume.get("ephemeral").exists() {
            names.push(format!("{}-{}", pod.get("metadata").get("name").text(), volume.get("name").text()));
        }
    }
    names
}

fn placement(spec: Field<'_>) -> String {
    let affinity = json!({"nodeAffinity": spec.get("affinity").get("nodeAffinity")});
    json!({"nodeSelector": spec.get("nodeSelector"), "affinity": affinity, "tolerations": spec.get("tolerations")})
        .to_string()
}

impl JobPod {
    /// Whether it counts towards the pods that its owner wants.
    pub fn is_live(&self) -> bool {
        !self.status.phase.is_final() && self.deleted.is_none()
    }

    /// The claim of one of its ephemeral volumes has not been created.
    pub fn lacks_its_claim(&self) -> bool {
        let reason = self.status.unschedulable.as_ref();
        reason.is_some_and(|condition| condition.message.contains("ephemeral volume controller"))
    }

    /// A DaemonSet's pod or a static pod is there for as long as its node is.
    pub fn stays_on_its_node(&self) -> bool {
        self.owner.as_ref().is_some_and(|owner| matches!(owner.kind(), "DaemonSet" | "Node"))
    }

    /// The scheduler has tried it, and found no node.
    pub fn is_unschedulable(&self) -> bool {
        self.is_live() && self.node.is_none() && self.gates.is_empty() && self.status.unschedulable.is_some()
    }

    /// Kueue queues the pod itself, and has not admitted it.
    pub fn is_queued(&self) -> bool {
        self.gates.iter().any(|gate| gate == kueue::ADMISSION_GATE)
    }

    pub fn holds_a_node(&self) -> bool {
        !self.status.phase.is_final() && self.node.is_some()
    }
}
