//! Run records: what a pod's status says of a job's containers, folded into a record that only moves forward.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::targets;
use crate::api::Timestamp;
use crate::api::ephemeral_job::EphemeralJob;
use crate::api::ephemeral_job_status::{FoldedCounts, Run, RunState, Status, stored_time};
use crate::api::pod::{Ephemeral, Pod};
use crate::api::pod_status::ContainerState;

/// The kubelet never gets past these, so the container has failed although it is "waiting".
const START_FAILURES: [&str; 4] = ["RunContainerError", "InvalidImageName", "ErrImageNeverPull", "StartError"];
/// The reason of a container that is on its way, with nothing wrong.
const STARTING: &str = "ContainerCreating";
const REFUSED: &str = "Refused";
pub const POD_DELETED: &str = "PodDeleted";
const POD_FINISHED: &str = "PodFinished";
/// The exit codes of SIGKILL and SIGTERM.
const KILLED: [i64; 2] = [137, 143];
const MAX_MESSAGE: usize = 200;
/// Leaves room under 1 MiB for the rest of the status.
const MAX_RECORD_BYTES: usize = 950 << 10;

/// A deleted pod's last state, and when it went.
#[derive(Clone)]
pub struct DepartedPod {
    pub pod: Arc<Pod>,
    pub at: Timestamp,
}

impl Run {
    /// Its reason, exit code and message, as far as it has them.
    pub fn describe(&self, separator: &str) -> String {
        let exit = self.exit_code.map(|code| format!("exit code {code}"));
        let parts: Vec<&str> = [&self.reason, &exit, &self.message].into_iter().flatten().map(String::as_str).collect();
        parts.join(separator)
    }

    pub fn assigned(pod: &Pod) -> Self {
        Self { pod: pod.name.to_string(), uid: pod.uid.to_string(), node: pod.node.to_string(), ..Self::default() }
    }

    pub fn failed_to_start(&self) -> bool {
        self.state == RunState::Failed && self.reason.as_deref().is_some_and(|reason| START_FAILURES.contains(&reason))
    }

    pub fn was_refused(&self) -> bool {
        self.reason.as_deref() == Some(REFUSED)
    }

    /// Whether it failed because of its pod, so that another pod on the node may do better.
    pub fn frees_its_node(&self) -> bool {
        self.state == RunState::Failed && matches!(self.reason.as_deref(), Some(REFUSED | POD_DELETED | POD_FINISHED))
    }

    /// The kubelet kills the containers of a pod that goes, which says nothing about the node.
    fn excuse_if_killed_with(&mut self, pod: &Pod, is_gone: bool) {
        let was_killed =
            self.exit_code.is_some_and(|code| KILLED.contains(&code)) && self.reason.as_deref() != Some("OOMKilled");
        if was_killed && (is_gone || pod.is_deleting) {
            self.reason = Some(POD_DELETED.to_owned());
        } else if was_killed && pod.is_finished {
            self.reason = Some(POD_FINISHED.to_owned());
        }
    }

    /// Whether it shows that the template can start.
    pub fn proves_the_template(&self) -> bool {
        match self.state {
            RunState::NotStarted => false,
            RunState::Running => self.reason.is_none(),
            RunState::Succeeded | RunState::Failed => self.started_at.is_some() && !self.failed_to_start(),
        }
    }

    /// Whether a container waits for something that may never come, such as an image or a ConfigMap.
    pub fn is_blocked(&self) -> bool {
        !self.state.is_final()
            && self.reason.as_deref().is_some_and(|reason| ![STARTING, "PodInitializing"].contains(&reason))
    }

    pub fn refuse(&mut self, message: &str) {
        self.state = RunState::Failed;
        self.explain(None, REFUSED, message);
    }

    /// Keeps the first message of a reason, because some change with every retry.
    fn explain(&mut self, container: Option<&str>, reason: &str, message: &str) {
        if self.reason.as_deref() != Some(reason) || self.container.as_deref() != container {
            self.message = (!message.is_empty()).then(|| message.chars().take(MAX_MESSAGE).collect());
        }
        self.container = container.map(str::to_owned);
        self.reason = Some(reason.to_owned());
    }

    /// Takes in one view of the pod, which may be older than one already seen.
    pub fn observe(&mut self, job_uid: &str, pod: &Pod, now: Timestamp) {
        let containers: Vec<&Ephemeral> = pod.containers_of(job_uid).collect();
        if containers.is_empty() || self.estimated {
            return;
        }
        let starts = containers.iter().filter_map(|container| container.state.started());
        self.started_at = starts.chain(self.started_at.iter().map(|time| time.0)).min().map(stored_time);
        if !self.state.is_final() {
            self.advance(&containers);
        }
        if self.state.is_final() {
            let ends = containers.iter().filter_map(|container| container.state.ended());
            let last_end = ends.chain(self.finished_at.iter().map(|time| time.0)).max();
            self.finished_at = if self.started_at.is_some() { last_end.map(stored_time) } else { None };
        } else if pod.is_finished {
            self.lose(POD_FINISHED, now);
        }
    }

    fn advance(&mut self, containers: &[&Ephemeral]) {
        let failure = containers.iter().find_map(|container| match &container.state {
            ContainerState::Terminated(end) if end.exit_code != 0 => {
                // Any other message is the container's own, and may be the end of its log.
                let has_not_started = START_FAILURES.contains(&end.reason.as_str());
                Some((container, Some(end.exit_code), &end.reason, if has_not_started { &*end.message } else { "" }))
            }
            ContainerState::Waiting { reason, message } if START_FAILURES.contains(&reason.as_str()) => {
                Some((container, container.last_exit_code, reason, message.as_str()))
            }
            _ => None,
        });
        if let Some((container, exit_code, reason, message)) = failure {
            self.state = RunState::Failed;
            self.exit_code = exit_code;
            // The runtime lists its own layers first, which would push the cause past the limit.
            let message = message.rsplit("container process: ").next().unwrap_or(message);
            return self.explain(Some(&container.name), if reason.is_empty() { "Error" } else { reason }, message);
        }
        if containers.iter().all(|container| matches!(container.state, ContainerState::Terminated(_))) {
            self.state = RunState::Succeeded;
            self.exit_code = Some(0);
            return self.explain(None, "Completed", "");
        }
        if containers.iter().any(|container| !matches!(container.state, ContainerState::Waiting { .. })) {
            self.state = RunState::Running;
        }
        let waits = containers.iter().filter_map(|container| match &container.state {
            ContainerState::Waiting { reason, message } => Some((container, reason.as_str(), message)),
            _ => None,
        });
        match waits.min_by_key(|(_, reason, _)| ["", STARTING].contains(reason)) {
            None => (self.container, self.reason, self.message) = (None, None, None),
            // That alone is not worth a write.
            Some((_, "" | STARTING, _)) if self.state == RunState::NotStarted && self.reason.is_none() => {}
            Some((container, "", _)) => self.explain(Some(&container.name), STARTING, ""),
            // The kubelet alternates between the two.
            Some((container, "ErrImagePull", message)) => {
                self.explain(Some(&container.name), "ImagePullBackOff", message)
            }
            Some((container, reason, message)) => self.explain(Some(&container.name), reason, message),
        }
    }

    /// The pod is gone or over, and no result will come. A run that never started gets no times.
    fn lose(&mut self, reason: &str, at: Timestamp) {
        self.state = RunState::Failed;
        self.finished_at = self.started_at.as_ref().map(|start| stored_time(at.max(start.0)));
        self.estimated = self.finished_at.is_some();
        self.explain(None, reason, "");
    }

    /// An upper bound on its size as JSON.
    fn bytes(&self) -> usize {
        let texts = [&self.container, &self.reason].into_iter().flatten().chain([&self.pod, &self.uid, &self.node]);
        200 + texts.map(String::len).sum::<usize>() + self.message.as_ref().map_or(0, |message| message.len() * 6)
    }
}

/// Brings the records up to date with the pods. They must have been taken out of the ledger.
pub fn update(status: &mut Status, job: &EphemeralJob, pods: &[Arc<Pod>], departed: &[DepartedPod], now: Timestamp) {
    let last_seen = departed.iter().map(|gone| (&*gone.pod, Some(gone.at)));
    let all: Vec<(&Pod, Option<Timestamp>)> = last_seen.chain(pods.iter().map(|pod| (&**pod, None))).collect();
    let had_records = !status.runs.is_empty();
    // Once runs have been folded, a pod with no record is one of those.
    if !had_records || status.folded.is_none() {
        adopt(&mut status.runs, job, all.iter().map(|(pod, _)| *pod));
    }

    let by_uid: HashMap<&str, (&Pod, Option<Timestamp>)> =
        all.iter().map(|(pod, gone)| (&*pod.uid, (*pod, *gone))).collect();
    status.runs.retain_mut(|run| {
        let found = by_uid.get(run.uid.as_str());
        if let Some((pod, gone)) = found {
            let was_open = !run.state.is_final();
            run.observe(&job.uid, pod, now);
            if was_open && job.is_about_nodes() {
                run.excuse_if_killed_with(pod, gone.is_some());
            }
        }
        match found {
            _ if run.state.is_final() => {}
            // Picked but never entered, and now it cannot be: its place is free again.
            Some((pod, gone)) if run.state == RunState::NotStarted && !targets::holds(job, pod) => {
                return gone.is_none() && targets::can_enter(job, pod);
            }
            Some((_, None)) => {}
            Some((_, Some(gone))) => run.lose(POD_DELETED, *gone),
            None => run.lose(POD_DELETED, now),
        }
        true
    });

    if !had_records {
        // Counted under Kruise or its CRD, on pods that have gone since.
        let beyond_records = |stored: i32, state| stored.saturating_sub(count(&status.runs, state)).max(0);
        let succeeded = beyond_records(status.succeeded, RunState::Succeeded);
        let failed = beyond_records(status.failed, RunState::Failed);
        status.folded = FoldedCounts { succeeded, failed };
    }
}

/// Adds a record for each pod that has the job's containers and no record, as when Kruise began the job.
fn adopt<'a>(runs: &mut Vec<Run>, job: &EphemeralJob, pods: impl Iterator<Item = &'a Pod>) {
    let mut known: HashSet<&str> = runs.iter().map(|run| run.uid.as_str()).collect();
    let mut found: Vec<Run> =
        pods.filter(|pod| targets::holds(job, pod) && known.insert(&pod.uid)).map(Run::assigned).collect();
    found.sort_by(|a, b| a.pod.cmp(&b.pod));
    runs.append(&mut found);
}

fn count(runs: &[Run], state: RunState) -> i32 {
    runs.iter().filter(|run| run.state == state).count().try_into().unwrap_or(i32::MAX)
}

/// Sets the counts from the records, and folds the oldest records into them if the status has grown too large.
pub fn tally(status: &mut Status) {
    let mut excess = status.runs.iter().map(Run::bytes).sum::<usize>().saturating_sub(MAX_RECORD_BYTES);
    for (state, folded) in
        [(RunState::Succeeded, &mut status.folded.succeeded), (RunState::Failed, &mut status.folded.failed)]
    {
        // A pod that refused has no container to show that it was tried, so its record stays.
        status.runs.retain(|run| {
            let is_folded = excess > 0 && run.state == state && !run.was_refused();
            if is_folded {
                excess = excess.saturating_sub(run.bytes());
                *folded = folded.saturating_add(1);
            }
            !is_folded
        });
    }
    status.waiting = count(&status.runs, RunState::NotStarted);
    status.running = count(&status.runs, RunState::Running);
    status.succeeded = count(&status.runs, RunState::Succeeded).saturating_add(status.folded.succeeded);
    status.failed = count(&status.runs, RunState::Failed).saturating_add(status.folded.failed);
}

pub fn time_of(time: &Option<Time>) -> Option<Timestamp> {
    time.as_ref().map(|time| time.0)
}

#[cfg(test)]
pub(crate) mod tests;
