//! What became of a JobSet: its pod sets as Kueue sees them, and each pod's run.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::api::jobset::{self, label};
use crate::api::pod_status::PodStatus;
use crate::api::window::{Period, Window};
use crate::api::{Timestamp, requests};
use crate::document::Field;
use crate::workload::{JobSet, Outcome, progress};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JobSetOutcome {
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
    pub queue: Option<String>,
    pub suspended: bool,
    pub active: bool,
    pub pods_ready: bool,
    /// `Completed` or `Failed`.
    pub finished: Option<String>,
    pub restarts: i64,
    pub pod_sets: Vec<PodSetTally>,
    pub runs: Vec<PodRun>,
}

/// The counts of one replicatedJob's pods.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PodSetTally {
    pub name: String,
    pub count: i64,
    /// For one pod.
    pub requests: BTreeMap<String, String>,
    /// The pods of Jobs that are ready.
    pub ready: i64,
    pub reclaimable: i64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PodRun {
    pub pod: String,
    pub node: Option<String>,
    pub state: String,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    pub restarts: i64,
    pub exit_code: Option<i64>,
}

impl JobSetOutcome {
    pub fn new(jobset: JobSet<'_>, mut runs: Vec<PodRun>, window: &Window) -> Self {
        runs.retain(|run| window.keeps(run.period()));
        let sets = progress::by_set(jobset.workload());
        let lifecycle = jobset.workload().lifecycle();
        let mut pod_sets = Vec::new();
        for progress in &sets {
            let requests = requests::effective(progress.set.pod);
            pod_sets.push(PodSetTally {
                name: progress.set.name.to_owned(),
                count: progress.set.pod_count(),
                requests: requests.iter().map(|(name, amount)| (name.to_string(), amount.to_string())).collect(),
                ready: progress.replicas.ready.saturating_mul(progress.set.replica_size.value),
                reclaimable: progress.reclaimable(),
            });
        }
        Self {
            kind: jobset::KIND,
            namespace: jobset.metadata.get("namespace").text().to_owned(),
            name: jobset.metadata.get("name").text().to_owned(),
            queue: jobset.workload().queue_label().str().map(str::to_owned),
            suspended: jobset.workload().is_suspended(),
            active: progress::is_active(&sets),
            pods_ready: progress::pods_ready(&sets),
            finished: lifecycle
                .outcome
                .map(|outcome| if outcome == Outcome::Failed { "Failed" } else { "Completed" }.to_owned()),
            restarts: lifecycle.restarts,
            pod_sets,
            runs,
        }
    }

    pub fn state(&self) -> &str {
        match &self.finished {
            Some(outcome) => outcome,
            None if self.suspended => "Suspended",
            None if self.active => "Running",
            None => "Pending",
        }
    }
}

impl PodRun {
    /// `None` for the pod of an earlier JobSet of the same name.
    pub fn read(pod: Field<'_>, jobset: JobSet<'_>) -> Option<Self> {
        let metadata = pod.get("metadata");
        let owner = metadata.get("labels").get(label::UID).str();
        if owner.is_some_and(|uid| uid != jobset.metadata.get("uid").text()) {
            return None;
        }

        let status = PodStatus::read(pod);
        let mut restarts: i64 = 0;
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        for container in &status.containers {
            restarts = restarts.saturating_add(container.restarts);
            starts.extend(container.state.started());
            ends.extend(container.state.ended());
            if let Some(earlier_run) = &container.previous {
                starts.extend(earlier_run.started);
                ends.extend(earlier_run.ended);
            }
        }
        let (started_at, last_end) = (starts.into_iter().min(), ends.into_iter().max());

        // Until the pod is over, a container that has ended may restart, and sidecars run on.
        let is_over = status.phase.is_final();
        Some(Self {
            pod: metadata.get("name").text().to_owned(),
            node: pod.get("spec").get("nodeName").filled().map(|node| node.text().to_owned()),
            state: pod_state(pod, &status),
            started_at,
            finished_at: if is_over && started_at.is_some() { last_end.max(started_at) } else { None },
            restarts,
            exit_code: if is_over { exit_code(&status) } else { None },
        })
    }

    pub fn period(&self) -> Option<Period> {
        self.started_at.map(|start| Period { start, end: self.finished_at })
    }
}

/// The phase, unless that hides what is wrong: a pod that is being deleted or keeps crashing is still `Running`.
fn pod_state(pod: Field<'_>, status: &PodStatus) -> String {
    let phase = format!("{:?}", status.phase);
    if status.phase.is_final() {
        return phase;
    }
    if pod.get("metadata").get("deletionTimestamp").exists() {
        return "Terminating".to_owned();
    }
    let trouble = status.telling_containers().find_map(|container| match container.waiting() {
        Some(("" | "ContainerCreating" | "PodInitializing", _)) => None,
        Some((reason, _)) => Some(reason),
        None => container.termination().filter(|end| end.exit_code != 0).map(|end| end.reason.as_str()),
    });
    trouble.filter(|reason| !reason.is_empty()).map_or(phase, str::to_owned)
}

/// The first code that is not 0, or else 0.
fn exit_code(status: &PodStatus) -> Option<i64> {
    let codes = status.telling_containers().filter_map(|container| Some(container.termination()?.exit_code));
    codes.min_by_key(|code| *code == 0)
}
