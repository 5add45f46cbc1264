//! The one reader of a pod's status.

use super::condition::Condition;
use super::metadata::{Timestamp, timestamp};
use super::pod_spec::is_sidecar;
use crate::document::Field;
use crate::text::words::clipped;

/// How much is kept of a text that is only ever shown.
const MAX_SHOWN: usize = 800;

#[derive(Clone, Debug, PartialEq)]
pub struct PodStatus {
    pub phase: Phase,
    /// The scheduler's reason for giving it no node.
    pub unschedulable: Option<Condition>,
    pub scheduled_at: Option<Timestamp>,
    /// The scheduler is making room for it.
    pub is_nominated: bool,
    /// Its volumes are mounted and its network is set up.
    pub has_sandbox: bool,
    pub is_ready: bool,
    /// Why the pod as a whole was refused, evicted or preempted.
    pub disruption: Option<Condition>,
    /// Init containers first.
    pub containers: Box<[ContainerStatus]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Pending,
    Running,
    Succeeded,
    Failed,
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ContainerStatus {
    pub name: String,
    pub role: Role,
    pub state: ContainerState,
    /// The run before the current state.
    pub previous: Option<Termination>,
    pub restarts: i64,
    /// It runs, and its startup probe has yet to pass.
    pub is_starting_up: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Init,
    /// An init container that keeps running beside the regular ones.
    Sidecar,
    Regular,
    Ephemeral,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ContainerState {
    Waiting { reason: String, message: String },
    Running { since: Option<Timestamp> },
    Terminated(Termination),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Termination {
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub exit_code: i64,
    pub reason: String,
    pub message: String,
}

impl PodStatus {
    /// Takes the whole pod, since only its spec tells sidecars from other init containers.
    pub fn read(pod: Field<'_>) -> Self {
        let status = pod.get("status");
        let init_containers = pod.get("spec").get("initContainers").by_name();
        let mut containers = Vec::new();
        for entry in status.get("initContainerStatuses").items() {
            let stays = init_containers.get(entry.get("name").text()).is_some_and(is_sidecar);
            containers.push(ContainerStatus::read(entry, if stays { Role::Sidecar } else { Role::Init }));
        }
        for entry in status.get("containerStatuses").items() {
            containers.push(ContainerStatus::read(entry, Role::Regular));
        }
        let refusal = status.get("reason").filled().map(|reason| Condition {
            is_true: true,
            reason: shown(reason),
            message: shown(status.get("message")),
            since: None,
        });
        Self {
            phase: Phase::read(status),
            unschedulable: Condition::find(status, "PodScheduled").filter(|condition| !condition.is_true),
            scheduled_at: Condition::holding(status, "PodScheduled").and_then(|condition| condition.since),
            is_nominated: !status.get("nominatedNodeName").is_empty(),
            has_sandbox: Condition::holding(status, "PodReadyToStartContainers").is_some(),
            is_ready: Condition::holding(status, "Ready").is_some(),
            disruption: refusal.or_else(|| Condition::holding(status, "DisruptionTarget")),
            containers: containers.into(),
        }
    }

    /// Those that say something of the work. A sidecar is killed when the work ends, and then no longer does.
    pub fn telling_containers(&self) -> impl Iterator<Item = &ContainerStatus> {
        let has_work_ended = self.containers.iter().any(|it| it.role == Role::Regular && it.termination().is_some());
        self.containers.iter().filter(move |container| !(has_work_ended && container.role == Role::Sidecar))
    }

    /// The last time that one of its containers started or ended.
    pub fn last_change(&self) -> Option<Timestamp> {
        let times = self.containers.iter().flat_map(|container| [container.state.started(), container.state.ended()]);
        times.chain([self.scheduled_at]).flatten().max()
    }

    /// Every container has started, and none has failed or waits to start again.
    pub fn is_running(&self) -> bool {
        let is_down = |container: &ContainerStatus| match &container.state {
            ContainerState::Waiting { .. } => true,
            ContainerState::Running { .. } => container.is_starting_up,
            ContainerState::Terminated(end) => end.exit_code != 0,
        };
        self.phase == Phase::Running && !self.telling_containers().any(is_down)
    }
}

impl Phase {
    pub fn read(status: Field<'_>) -> Self {
        match status.get("phase").text() {
            "" | "Pending" => Self::Pending,
            "Running" => Self::Running,
            "Succeeded" => Self::Succeeded,
            "Failed" => Self::Failed,
            _ => Self::Unknown,
        }
    }

    pub fn is_final(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed)
    }
}

impl ContainerStatus {
    /// Reads one entry of a list of container statuses. A container that has none yet is waiting.
    pub fn read(entry: Field<'_>, role: Role) -> Self {
        let state = entry.get("state");
        let state = if let Some(end) = state.get("terminated").present() {
            ContainerState::Terminated(Termination::read(end))
        } else if let Some(running) = state.get("running").present() {
            ContainerState::Running { since: start_time(running) }
        } else {
            let waiting = state.get("waiting");
            ContainerState::Waiting { reason: shown(waiting.get("reason")), message: shown(waiting.get("message")) }
        };
        Self {
            name: entry.get("name").text().to_owned(),
            role,
            is_starting_up: matches!(state, ContainerState::Running { .. })
                && entry.get("started").bool() == Some(false),
            state,
            previous: entry.get("lastState").get("terminated").present().map(Termination::read),
            restarts: entry.get("restartCount").int().unwrap_or(0),
        }
    }

    /// How it ended, unless it has started again or is about to.
    pub fn termination(&self) -> Option<&Termination> {
        if let ContainerState::Terminated(end) = &self.state { Some(end) } else { None }
    }

    /// Its latest run that has ended, if that went wrong.
    pub fn failure(&self) -> Option<&Termination> {
        self.termination().or(self.previous.as_ref()).filter(|end| end.exit_code != 0)
    }

    pub fn is_running(&self) -> bool {
        matches!(self.state, ContainerState::Running { .. })
    }

    /// The reason and the message.
    pub fn waiting(&self) -> Option<(&str, &str)> {
        if let ContainerState::Waiting { reason, message } = &self.state { Some((reason, message)) } else { None }
    }
}

impl ContainerState {
    pub fn started(&self) -> Option<Timestamp> {
        match self {
            Self::Waiting { .. } => None,
            Self::Running { since } => *since,
            Self::Terminated(end) => end.started,
        }
    }

    pub fn ended(&self) -> Option<Timestamp> {
        if let Self::Terminated(end) = self { end.ended } else { None }
    }
}

impl Termination {
    fn read(end: Field<'_>) -> Self {
        Self {
            started: start_time(end),
            ended: timestamp(end.get("finishedAt")),
            exit_code: end.get("exitCode").int().unwrap_or(0),
            reason: shown(end.get("reason")),
            message: shown(end.get("message")),
        }
    }
}

/// A container that failed to start is said to have started in 1970.
fn start_time(state: Field<'_>) -> Option<Timestamp> {
    timestamp(state.get("startedAt")).filter(|time| *time > Timestamp::UNIX_EPOCH)
}

fn shown(field: Field<'_>) -> String {
    clipped(field.text(), MAX_SHOWN).to_owned()
}
