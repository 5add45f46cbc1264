//! What became of a JobSet: its pod sets as Kueue sees them, and each pod's run.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Period, Window};
use crate::api::jobset::{self, label};
use crate::api::pod::start_time;
use crate::api::{Timestamp, timestamp};
use crate::document::Field;
use crate::workload::{JobSet, progress};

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
        let sets = progress::of(jobset);
        let mut pod_sets = Vec::new();
        for progress in &sets {
            let requests = progress.set.requests();
            pod_sets.push(PodSetTally {
                name: progress.set.name.to_owned(),
                count: progress.set.pod_count(),
                requests: requests.iter().map(|(name, amount)| (name.to_string(), amount.to_string())).collect(),
                ready: progress.ready_jobs.saturating_mul(progress.set.pods_per_job()),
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
            finished: jobset.outcome().map(str::to_owned),
            restarts: jobset.status.get("restarts").int().unwrap_or(0),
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

        let status = pod.get("status");
        let mut restarts: i64 = 0;
        let mut states = Vec::new();
        for container in status.get("initContainerStatuses").items().chain(status.get("containerStatuses").items()) {
            restarts = restarts.saturating_add(container.get("restartCount").int().unwrap_or(0));
            states.extend(container.get("state").fields());
            // A restarted container's earlier run.
            states.extend(container.get("lastState").fields());
        }
        let started_at = states.iter().copied().filter_map(start_time).min();
        let last_end = states.iter().filter_map(|state| timestamp(state.get("finishedAt"))).max();

        let phase = status.get("phase").text_or("Pending");
        // Until the pod is over, a container that has ended may restart, and sidecars run on.
        let is_over = matches!(phase, "Succeeded" | "Failed");
        Some(Self {
            pod: metadata.get("name").text().to_owned(),
            node: pod.get("spec").get("nodeName").filled().map(|node| node.text().to_owned()),
            state: phase.to_owned(),
            started_at,
            finished_at: if is_over && started_at.is_some() { last_end.max(started_at) } else { None },
            restarts,
            exit_code: if is_over { exit_code(status) } else { None },
        })
    }

    pub fn period(&self) -> Option<Period> {
        self.started_at.map(|start| Period { start, end: self.finished_at })
    }
}

/// The first code that is not 0, or else 0.
fn exit_code(status: Field<'_>) -> Option<i64> {
    let regular = status.get("containerStatuses");
    // A sidecar is killed at the end, which says nothing of the work.
    let has_regular_ended = regular.each("state").any(|state| state.get("terminated").exists());
    let decisive = if has_regular_ended { regular } else { status.get("initContainerStatuses") };
    let codes = decisive.each("state").filter_map(|state| state.get("terminated").get("exitCode").int());
    codes.min_by_key(|code| *code == 0)
}
