//! What `why` says of one job. `why -o json` prints these types.

use std::collections::BTreeMap;

use serde::Serialize;

use super::attempt::Attempt;
use super::error_line::{self, ErrorLine};
use crate::api::Timestamp;
use crate::api::condition::Condition;
use crate::api::pod_status::ContainerStatus;
use crate::facts::event::Event;
use crate::facts::job_pod::JobPod;
use crate::finding::CauseKind;
use crate::text::sanitize::{sanitize_for_terminal, shell_word};
use crate::text::words::clipped;

const MAX_QUOTED: usize = 600;

/// A line from an Event or a log, with its colours taken out and no power over a terminal.
pub fn quotable(line: &str) -> String {
    sanitize_for_terminal(clipped(&anstream::adapter::strip_str(line).to_string(), MAX_QUOTED))
}

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum State {
    /// It will not run until somebody changes it or the cluster.
    Stuck,
    Failed,
    /// It will go on by itself when something else finishes.
    Waiting,
    Starting,
    Running,
    Succeeded,
}

#[derive(Clone, Debug, Serialize)]
pub struct Evidence {
    pub object: String,
    pub message: String,
}

impl Evidence {
    pub fn new(kind: &str, name: &str, message: &str) -> Self {
        Self {
            object: sanitize_for_terminal(&format!("{kind}/{name}")),
            message: quotable(&message.trim().replace('\n', " ")),
        }
    }

    pub fn from_condition(kind: &str, name: &str, condition: &Condition) -> Self {
        Self::new(kind, name, &format!("{}: {}", condition.reason, condition.message))
    }

    pub fn from_event(event: &Event) -> Self {
        let times = if event.count > 1 { format!(", {} times", event.count) } else { String::new() };
        Self::new("Event", &event.name, &format!("{}{times}: {}", event.reason, event.message))
    }
}

/// The container whose last lines would help.
#[derive(Clone, Debug)]
pub struct LogSource {
    pub pod: String,
    pub container: String,
    /// The run before the current one.
    pub is_previous: bool,
}

impl LogSource {
    pub fn of_last_failure(pod: &JobPod, container: &ContainerStatus) -> Self {
        Self {
            pod: pod.name.clone(),
            container: container.name.clone(),
            is_previous: container.termination().is_none(),
        }
    }

    pub fn command(&self, namespace: &str) -> String {
        let [namespace, pod, container] = [namespace, &self.pod, &self.container].map(shell_word);
        format!("kubectl logs -n {namespace} {pod} -c {container}{}", if self.is_previous { " --previous" } else { "" })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Cause {
    #[serde(rename = "cause")]
    pub kind: CauseKind,
    pub message: String,
    pub field: Option<String>,
    pub fix: String,
    /// The fix as lines of YAML, if it has been proved.
    #[serde(skip)]
    pub edit: Vec<String>,
    pub evidence: Vec<Evidence>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<String>,
    /// The command that prints all of the log.
    #[serde(rename = "logCommand", skip_serializing_if = "Option::is_none")]
    pub log_command: Option<String>,
    /// What this cause alone would make of the job.
    #[serde(skip)]
    pub state: State,
    /// The container that it is about, and then others that failed with it.
    #[serde(skip)]
    pub log_sources: Vec<LogSource>,
}

impl Cause {
    /// Whether this log leaves open that another pod failed first.
    pub fn needs_another_log(&self, log: &str) -> bool {
        self.kind == CauseKind::Crash && error_line::find(log).is_some_and(|line| line.may_come_from_a_peer())
    }

    /// Shows the last `tail` lines, after the line that matters if that is further up. `source` is one of its own.
    pub fn set_log(&mut self, namespace: &str, source: &LogSource, log: &str, tail: usize) {
        self.log = error_line::lines(log).rev().take(tail).map(quotable).collect();
        self.log.reverse();
        let command = source.command(namespace);
        if let Some(error) = error_line::find(log).filter(|_| self.kind == CauseKind::Crash) {
            self.explain_by(error, source, &command);
        }
        self.log_command = Some(command);
    }

    fn explain_by(&mut self, error: ErrorLine<'_>, source: &LogSource, command: &str) {
        let line = quotable(error.text);
        if !self.log.contains(&line) {
            self.log.splice(..0, [line, "...".to_owned()]);
        }
        let is_a_peers = self.log_sources.first().is_some_and(|first| first.pod != source.pod);
        let whose = match is_a_peers {
            true => format!("it only lost a peer, and the log of the pod {}", sanitize_for_terminal(&source.pod)),
            false => "its log".to_owned(),
        };
        match error.known {
            Some(known) if is_a_peers || !self.message.contains(known.meaning) => {
                self.message += &format!("; {whose} shows that {}", known.meaning);
                known.fix.clone_into(&mut self.fix);
            }
            None if is_a_peers => {
                self.message += &format!("; {whose} has the error");
                self.fix = format!("read the log: {command}");
            }
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct PodCounts {
    /// As many as it wants at once just now.
    pub wanted: i64,
    pub running: i64,
}

/// What a job keeps from others.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Holdings {
    /// The extended resources of its pods that have a node.
    pub accelerators: BTreeMap<String, String>,
    pub kueue_quota: BTreeMap<String, String>,
}

/// A PersistentVolumeClaim that Kubernetes deletes, with its data, when the job is deleted.
#[derive(Clone, Debug, Serialize)]
pub struct DoomedClaim {
    pub name: String,
    /// What must say `Retain` for a new job to reuse the claim.
    pub field: String,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    pub object: String,
    pub namespace: String,
    pub state: State,
    pub causes: Vec<Cause>,
    pub pods: PodCounts,
    pub holds: Holdings,
    pub restarts: i64,
    /// Those that `jobgate watch` has recorded, the oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub claims_deleted_with_it: Vec<DoomedClaim>,
    pub created_at: Option<Timestamp>,
}

impl Diagnosis {
    pub fn is_healthy(&self) -> bool {
        let has_crashed = self.causes.iter().any(|cause| cause.kind == CauseKind::Crash);
        self.state > State::Waiting && !has_crashed
    }

    /// The worst sort first, and of those alike, the one that holds most.
    pub fn rank(&self) -> impl Ord + use<> {
        let held: i64 = self
            .holds
            .accelerators
            .values()
            .filter_map(|amount| amount.parse::<i64>().ok())
            .fold(0, i64::saturating_add);
        (
            self.state,
            std::cmp::Reverse(held),
            self.holds.kueue_quota.is_empty(),
            self.created_at,
            self.namespace.clone(),
            self.object.clone(),
        )
    }
}
