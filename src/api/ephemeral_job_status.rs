//! An EphemeralJob's status: Kruise's fields, and a run record for each target.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Timestamp;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    /// Waiting, Running, Paused, Succeeded, Failed or Error.
    pub phase: String,
    pub conditions: Vec<Condition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_time: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completion_time: Option<Time>,
    /// Pods that the selector matches.
    #[serde(rename = "match")]
    pub matched: i32,
    pub waiting: i32,
    pub running: i32,
    pub succeeded: i32,
    pub failed: i32,
    /// One record for each target, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Run>,
    /// Finished runs that are in the counts but have no record.
    #[serde(skip_serializing_if = "FoldedCounts::is_none")]
    pub folded: FoldedCounts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct FoldedCounts {
    pub succeeded: i32,
    pub failed: i32,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: String,
    pub status: String,
    #[serde(default)]
    pub reason: String,
    #[serde(default)]
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_probe_time: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<Time>,
}

/// What became of the job's containers on one pod.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub pod: String,
    pub uid: String,
    #[serde(default)]
    pub node: String,
    pub state: RunState,
    /// The earliest start among the containers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Time>,
    /// The latest end among the containers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_at: Option<Time>,
    /// The end is when the pod was seen to go, not what its kubelet reported.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    /// The container that the reason and the exit code are about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum RunState {
    #[default]
    NotStarted,
    Running,
    Succeeded,
    Failed,
}

impl RunState {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed)
    }
}

impl FoldedCounts {
    pub fn is_none(&self) -> bool {
        *self == Self::default()
    }
}

pub mod condition {
    pub const INITIALIZED: &str = "Initialized";
    pub const SUCCEEDED: &str = "JobSucceeded";
    pub const FAILED: &str = "JobFailed";
    pub const ERROR: &str = "JobError";
    pub const MATCHED_EMPTY: &str = "MatchedEmpty";
    pub const CONTAINERS_WAITING: &str = "ContainersWaiting";
    pub const RUNS_PRUNED: &str = "RunsPruned";
    pub const RUN_RECORDS: &str = "RunRecords";
    pub const RESULTS_LOST: &str = "ResultsLost";
    pub const NODES_UNREPORTED: &str = "NodesUnreported";
}

/// The API keeps whole seconds, and a status must compare equal to what comes back.
pub fn stored_time(time: Timestamp) -> Time {
    Time(Timestamp::from_second(time.as_second()).unwrap_or(time))
}

impl Status {
    pub fn is_finished(&self) -> bool {
        self.completion_time.is_some() || matches!(self.phase.as_str(), "Succeeded" | "Failed")
    }

    /// How many pods it counts, in any state.
    pub fn targets(&self) -> i32 {
        [self.waiting, self.running, self.succeeded, self.failed].into_iter().fold(0, i32::saturating_add)
    }

    /// The condition of this type, if it is true.
    pub fn holding(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind && condition.status == "True")
    }

    /// Makes a condition true, for a reason and with a message, or false. One that was never true is not listed.
    pub fn set(&mut self, kind: &str, why: Option<(&str, String)>, now: Timestamp) {
        let known = self.conditions.iter().position(|condition| condition.kind == kind);
        let status = if why.is_some() { "True" } else { "False" };
        let (reason, message) = why.unwrap_or(("Resolved", String::new()));
        let time = Some(stored_time(now));
        let fresh = Condition {
            kind: kind.to_owned(),
            status: status.to_owned(),
            reason: reason.to_owned(),
            message,
            last_probe_time: time.clone(),
            last_transition_time: time,
        };
        match known.and_then(|index| self.conditions.get_mut(index)) {
            Some(old) if old.status != fresh.status => *old = fresh,
            Some(old) if (&old.reason, &old.message) != (&fresh.reason, &fresh.message) => {
                *old = Condition { last_transition_time: old.last_transition_time.take(), ..fresh };
            }
            None if status == "True" => self.conditions.push(fresh),
            _ => {}
        }
    }
}
