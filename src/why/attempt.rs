//! One failed attempt of a job. `jobgate watch` records it in an Event, which outlasts the pods.

use serde::Serialize;

use crate::api::jobset::label::RESTART_ATTEMPT;
use crate::api::pod_status::Phase;
use crate::api::{SignedDuration, Timestamp};
use crate::facts::Facts;
use crate::facts::event::{Event, WATCHER};
use crate::facts::job_pod::JobPod;
use crate::text::sanitize::sanitize_for_terminal;
use crate::text::words::Quoted;

pub const REASON: &str = "AttemptFailed";
/// Ends the message, and is followed by the line from the log. A snapshot keeps annotations, so the line is not in one.
const LOG_MARK: &str = ". Log: ";

/// Ranks give up on a lost peer within half an hour.
const LONGEST_AFTERMATH: SignedDuration = SignedDuration::from_mins(45);

/// The reasons of a pod's DisruptionTarget condition.
const DISRUPTIONS: [&str; 5] = [
    "PreemptionByScheduler",
    "EvictionByEvictionAPI",
    "DeletionByTaintManager",
    "DeletionByPodGC",
    "TerminationByKubelet",
];

mod key {
    pub const NUMBER: &str = "jobgate.dev/attempt";
    pub const POD: &str = "jobgate.dev/pod";
    pub const CONTAINER: &str = "jobgate.dev/container";
    pub const NODE: &str = "jobgate.dev/node";
    pub const EXIT_CODE: &str = "jobgate.dev/exit-code";
    pub const REASON: &str = "jobgate.dev/reason";
    pub const STARTED: &str = "jobgate.dev/started-at";
    pub const FAILED: &str = "jobgate.dev/failed-at";
    pub const RESTART: &str = "jobgate.dev/restart";
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    /// From 1, among those that were recorded.
    pub number: u64,
    /// The one that failed first.
    pub pod: String,
    /// `None` if the pod failed as a whole.
    pub container: Option<String>,
    pub node: Option<String>,
    pub exit_code: Option<i64>,
    pub reason: String,
    /// When the pod was created or, after a restart in place, when the container started.
    pub started_at: Timestamp,
    pub failed_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    /// How often the job had restarted as a whole, if its pods say.
    #[serde(skip)]
    restart: Option<String>,
}

impl Attempt {
    /// Its pod was preempted or evicted, which says nothing of the job.
    pub fn was_disrupted(&self) -> bool {
        DISRUPTIONS.contains(&self.reason.as_str())
    }

    /// The pod's latest failure, with no number yet.
    pub fn from_pod(pod: &JobPod) -> Option<Self> {
        let status = &pod.status;
        // A pod that is deleted is killed, and that is no failure of its own.
        if status.phase == Phase::Succeeded || (pod.deleted.is_some() && status.disruption.is_none()) {
            return None;
        }
        let failures = status.telling_containers().filter_map(|container| Some((container, container.failure()?)));
        let (container, run) = match status.phase {
            Phase::Failed => failures.min_by_key(|(_, run)| run.ended),
            _ => failures.max_by_key(|(_, run)| run.ended),
        }
        .unzip();
        if container.is_none() && status.phase != Phase::Failed {
            return None;
        }
        let has_run_before = container.is_some_and(|it| it.restarts > i64::from(it.is_running()));
        let restarted_at = run.filter(|_| has_run_before).and_then(|run| run.started.or(run.ended));
        let disruption = status.disruption.as_ref();
        let reason = disruption.map(|it| it.reason.as_str()).or(run.map(|run| run.reason.as_str()));
        Some(Self {
            number: 0,
            pod: pod.name.clone(),
            container: container.map(|container| container.name.clone()),
            node: pod.node.clone(),
            exit_code: run.map(|run| run.exit_code),
            reason: reason.filter(|reason| !reason.is_empty()).unwrap_or("Error").to_owned(),
            started_at: restarted_at.or(pod.created)?,
            failed_at: run.and_then(|run| run.ended).or(disruption.and_then(|it| it.since)).or(pod.created)?,
            log: None,
            restart: pod.labels.get(RESTART_ATTEMPT).map(str::to_owned),
        })
    }

    /// Whether it is another try, and not one more pod that went down with the earlier one. Times are in whole seconds.
    pub fn comes_after(&self, earlier: &Self) -> bool {
        if self.restart != earlier.restart {
            return self.started_at >= earlier.failed_at;
        }
        let was_restarted_at_once =
            self.pod == earlier.pod && self.started_at == earlier.failed_at && self.failed_at > earlier.failed_at;
        let is_unrelated = self.failed_at.duration_since(earlier.failed_at) > LONGEST_AFTERMATH;
        self.started_at > earlier.failed_at || was_restarted_at_once || is_unrelated
    }

    /// The earliest first. Within one second, a container that exited by itself comes before those that were killed.
    pub fn order(&self) -> (Timestamp, bool) {
        (self.failed_at, self.exit_code.is_none_or(|code| code > 128) && self.reason != "OOMKilled")
    }

    /// Such as `the container "main" of the pod a on node1 exited with 1 (Error)`.
    pub fn describe(&self) -> String {
        let Self { pod, reason, .. } = self;
        let node = self.node.as_deref().unwrap_or("no node");
        sanitize_for_terminal(&match self.container.as_deref().zip(self.exit_code) {
            Some((name, code)) => {
                format!("the container {} of the pod {pod} on {node} exited with {code} ({reason})", Quoted(name))
            }
            None => format!("the pod {pod} on {node} failed ({reason})"),
        })
    }

    pub fn event_message(&self) -> String {
        let log = self.log.as_ref().map(|line| format!("{LOG_MARK}{line}")).unwrap_or_default();
        format!("Attempt {} failed: {}{log}", self.number, self.describe())
    }

    /// What is absent is empty, so that a patch replaces all of an older attempt.
    pub fn event_annotations(&self) -> Vec<(&'static str, String)> {
        vec![
            (key::NUMBER, self.number.to_string()),
            (key::POD, self.pod.clone()),
            (key::CONTAINER, self.container.clone().unwrap_or_default()),
            (key::NODE, self.node.clone().unwrap_or_default()),
            (key::EXIT_CODE, self.exit_code.map(|code| code.to_string()).unwrap_or_default()),
            (key::REASON, self.reason.clone()),
            (key::STARTED, self.started_at.to_string()),
            (key::FAILED, self.failed_at.to_string()),
            (key::RESTART, self.restart.clone().unwrap_or_default()),
        ]
    }

    pub fn from_event(event: &Event) -> Option<Self> {
        if event.reporter != WATCHER || event.reason != REASON {
            return None;
        }
        let text = |key: &str| event.annotations.get(key).filter(|text| !text.is_empty()).map(sanitize_for_terminal);
        Some(Self {
            number: text(key::NUMBER)?.parse().ok()?,
            pod: text(key::POD)?,
            container: text(key::CONTAINER),
            node: text(key::NODE),
            exit_code: text(key::EXIT_CODE).and_then(|code| code.parse().ok()),
            reason: text(key::REASON)?,
            started_at: text(key::STARTED)?.parse().ok()?,
            failed_at: text(key::FAILED)?.parse().ok()?,
            log: event.message.split_once(LOG_MARK).map(|(_, line)| sanitize_for_terminal(line)),
            restart: text(key::RESTART),
        })
    }

    /// Those of the job with this uid, the oldest first.
    pub fn recorded(facts: &Facts<'_>, namespace: &str, uid: &str) -> Vec<Self> {
        let mut attempts: Vec<Self> = facts.children(namespace, uid).filter_map(Self::from_event).collect();
        attempts.sort_by_key(|attempt| attempt.number);
        attempts
    }
}

/// The node on which more than half of several attempts failed, and how many did.
pub fn shared_node(attempts: &[Attempt]) -> Option<(&str, usize)> {
    let nodes = || attempts.iter().filter_map(|attempt| attempt.node.as_deref());
    let counts = nodes().map(|node| (node, nodes().filter(|other| *other == node).count()));
    counts.max_by_key(|(_, count)| *count).filter(|(_, count)| *count > 1 && 2 * count > attempts.len())
}

#[cfg(test)]
mod tests;
