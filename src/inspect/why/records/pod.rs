use super::Condition;
use crate::api::jobset::{self, label};
use crate::api::{Amounts, Timestamp, controller, timestamp};
use crate::document::Field;
use crate::workload::requests;

/// A container that has not started, or has not started again.
pub struct Wait {
    pub container: String,
    pub reason: String,
    pub message: String,
}

/// A run of a container that went wrong.
pub struct Ending {
    pub container: String,
    pub exit_code: i64,
    pub reason: String,
    pub message: String,
    pub at: Option<Timestamp>,
    pub restarts: i64,
    /// The container has been started again since, or is about to be.
    pub is_previous: bool,
}

pub struct Pod {
    pub name: String,
    pub uid: String,
    /// The job or other workload that it belongs to, as `Kind/name`.
    pub owner: String,
    pub created: Option<Timestamp>,
    /// When it ought to be gone.
    pub deleted: Option<Timestamp>,
    pub node: Option<String>,
    pub scheduler: String,
    pub gates: Vec<String>,
    pub requests: Amounts,
    pub is_over: bool,
    pub has_failed: bool,
    /// Every container has started, and none waits to start again.
    pub is_running: bool,
    pub is_ready: bool,
    /// Its volumes are mounted and its network is set up.
    pub has_a_sandbox: bool,
    /// The scheduler's reason for giving it no node.
    pub unscheduled: Option<Condition>,
    /// The scheduler is making room for it.
    pub is_nominated: bool,
    /// Why the pod as a whole was refused, evicted or preempted.
    pub disruption: Option<Condition>,
    pub waits: Vec<Wait>,
    pub endings: Vec<Ending>,
}

pub(super) fn title(owner: Field<'_>) -> String {
    format!("{}/{}", owner.get("kind").text(), owner.get("name").text())
}

impl Pod {
    pub fn read(object: Field<'_>) -> Self {
        let (metadata, spec, status) = (object.get("metadata"), object.get("spec"), object.get("status"));
        let (name, phase) = (metadata.get("name").text(), status.get("phase").text());
        let holding = |kind: &str| Condition::find(status, kind).filter(|condition| condition.is_true);
        let of_jobset = metadata.get("labels").get(label::NAME).str().map(|name| format!("{}/{name}", jobset::KIND));
        let refusal = status.get("reason").filled().map(|reason| Condition {
            is_true: true,
            reason: reason.text().to_owned(),
            message: status.get("message").text().to_owned(),
            since: None,
        });
        let mut pod = Self {
            name: name.to_owned(),
            uid: metadata.get("uid").text().to_owned(),
            owner: of_jobset.or(controller(metadata).map(title)).unwrap_or_else(|| format!("Pod/{name}")),
            created: timestamp(metadata.get("creationTimestamp")),
            deleted: timestamp(metadata.get("deletionTimestamp")),
            node: spec.get("nodeName").filled().map(|node| node.text().to_owned()),
            scheduler: spec.get("schedulerName").text_or("default-scheduler").to_owned(),
            gates: spec.get("schedulingGates").each("name").map(|gate| gate.text().to_owned()).collect(),
            requests: requests::effective(spec).into_iter().collect(),
            is_over: matches!(phase, "Succeeded" | "Failed"),
            has_failed: phase == "Failed",
            is_running: phase == "Running",
            is_ready: holding("Ready").is_some(),
            has_a_sandbox: holding("PodReadyToStartContainers").is_some(),
            unscheduled: Condition::find(status, "PodScheduled").filter(|condition| !condition.is_true),
            is_nominated: !status.get("nominatedNodeName").is_empty(),
            disruption: refusal.or_else(|| holding("DisruptionTarget")),
            waits: Vec::new(),
            endings: Vec::new(),
        };
        let sidecars = spec.get("initContainers").by_name();
        let has_work_ended =
            status.get("containerStatuses").each("state").any(|state| state.get("terminated").exists());
        for container in status.get("initContainerStatuses").items() {
            // A sidecar is killed when the work ends, which says nothing of the work.
            let is_sidecar =
                sidecars.get(container.get("name").text()).is_some_and(|own| own.get("restartPolicy").exists());
            if !(is_sidecar && has_work_ended) {
                pod.read_container(container);
            }
        }
        status.get("containerStatuses").items().for_each(|container| pod.read_container(container));
        pod
    }

    fn read_container(&mut self, status: Field<'_>) {
        let (container, state) = (status.get("name").text(), status.get("state"));
        let text = |field: Field<'_>| field.text().to_owned();
        if let Some(waiting) = state.get("waiting").present() {
            self.is_running = false;
            self.waits.push(Wait {
                container: container.to_owned(),
                reason: text(waiting.get("reason")),
                message: text(waiting.get("message")),
            });
        }
        let (current, previous) = (state.get("terminated"), status.get("lastState").get("terminated"));
        let ended = current.present().unwrap_or(previous);
        if let Some(exit_code) = ended.get("exitCode").int().filter(|code| *code != 0) {
            self.is_running &= !current.exists();
            self.endings.push(Ending {
                container: container.to_owned(),
                exit_code,
                reason: text(ended.get("reason")),
                message: text(ended.get("message")),
                at: timestamp(ended.get("finishedAt")),
                restarts: status.get("restartCount").int().unwrap_or(0),
                is_previous: !current.exists(),
            });
        }
    }

    /// Whether it counts towards what its Job wants.
    pub fn is_live(&self) -> bool {
        !self.is_over && self.deleted.is_none()
    }

    /// The claim of one of its ephemeral volumes has not been made.
    pub fn lacks_its_claim(&self) -> bool {
        self.unscheduled.as_ref().is_some_and(|condition| condition.message.contains("ephemeral volume controller"))
    }

    pub fn holds_a_node(&self) -> bool {
        !self.is_over && self.node.is_some()
    }
}
