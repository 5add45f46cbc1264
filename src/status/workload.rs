//! What became of a job: its pod sets as Kueue sees them, and each pod's run.

use std::collections::BTreeMap;

use serde::Serialize;

use super::main_run::MainRun;
use crate::api::jobset::label;
use crate::api::pod_status::{Phase, PodStatus};
use crate::api::window::{Period, Window};
use crate::api::{Labels, Timestamp, controller, kinds, requests};
use crate::document::Field;
use crate::workload::progress::{self, Progress};
use crate::workload::{Outcome, Workload};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadOutcome {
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

/// The counts of one set's pods.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PodSetTally {
    pub name: String,
    pub count: i64,
    /// For one pod.
    pub requests: BTreeMap<String, String>,
    /// Where a Job runs each replica, the pods of the Jobs that are ready.
    pub ready: i64,
    pub reclaimable: i64,
    #[serde(skip)]
    is_active: bool,
    /// Each of its pods is ready or has succeeded.
    #[serde(skip)]
    is_ready: bool,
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
    #[serde(skip)]
    pub main_run: MainRun,
    /// The name of its set, if its labels give one.
    #[serde(skip)]
    set: Option<String>,
    #[serde(skip)]
    phase: Phase,
    #[serde(skip)]
    is_ready: bool,
}

impl WorkloadOutcome {
    pub fn new(workload: Workload<'_>, mut runs: Vec<PodRun>, window: &Window) -> Self {
        let sets = progress::by_set(workload);
        let pod_sets: Vec<PodSetTally> = sets.iter().map(|set| PodSetTally::new(set, &runs, sets.len() == 1)).collect();
        let lifecycle = workload.lifecycle();
        runs.retain(|run| window.keeps(run.period()));
        Self {
            kind: workload.kind.api().name,
            namespace: workload.metadata.get("namespace").text().to_owned(),
            name: workload.metadata.get("name").text().to_owned(),
            queue: workload.queue_label().str().map(str::to_owned),
            suspended: workload.is_suspended(),
            active: pod_sets.iter().any(|set| set.is_active),
            pods_ready: !pod_sets.is_empty() && pod_sets.iter().all(|set| set.is_ready),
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

impl PodSetTally {
    fn new(progress: &Progress<'_>, runs: &[PodRun], is_the_only_set: bool) -> Self {
        let set = progress.set;
        let requests = requests::effective(set.pod);
        let reported = Self {
            name: set.name.to_owned(),
            count: set.pod_count(),
            requests: requests.iter().map(|(name, amount)| (name.to_string(), amount.to_string())).collect(),
            ready: progress.replicas.ready.saturating_mul(set.replica_size.value),
            reclaimable: progress.reclaimable(),
            is_active: progress.replicas.active > 0,
            is_ready: progress.ready_or_done() >= set.replicas.value,
        };
        if set.job_spec.is_some() && set.workload.is_custom_resource() {
            return reported;
        }

        // The other kinds' statuses do not say how many of a set's pods are ready, so the pods are counted.
        let is_its_own =
            |run: &&PodRun| is_the_only_set || run.set.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(set.name));
        let count = |is_counted: fn(&PodRun) -> bool| {
            i64::try_from(runs.iter().filter(is_its_own).filter(|run| is_counted(run)).count()).unwrap_or(i64::MAX)
        };
        let (ready, succeeded) = (count(|run| run.is_ready), count(|run| run.phase == Phase::Succeeded));
        // Only a Job gives quota back, once it has fewer pods left to run than it runs at once.
        let left_to_run =
            set.job_spec.map(|job| job.get("completions").int().unwrap_or(reported.count).saturating_sub(succeeded));
        Self {
            ready,
            reclaimable: left_to_run.map_or(0, |left| reported.count.saturating_sub(left.max(0)).max(0)),
            is_active: count(|run| !run.phase.is_final()) > 0,
            is_ready: ready.saturating_add(succeeded) >= reported.count,
            ..reported
        }
    }
}

impl PodRun {
    /// `None` for the pod of an earlier job of the same name.
    pub fn read(pod: Field<'_>, workload: Workload<'_>) -> Option<Self> {
        let metadata = pod.get("metadata");
        if uid_of_its_job(metadata, workload).is_some_and(|uid| uid != workload.metadata.get("uid").text()) {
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
            main_run: MainRun::read(pod, &status),
            set: workload.kind.set_name(&Labels::read(metadata.get("labels"))).map(str::to_owned),
            phase: status.phase,
            is_ready: status.is_ready && !is_over && !metadata.get("deletionTimestamp").exists(),
        })
    }

    pub fn period(&self) -> Option<Period> {
        self.started_at.map(|start| Period { start, end: self.finished_at })
    }
}

/// The uid of the pod's job of the workload's kind, if the pod itself shows it.
fn uid_of_its_job<'a>(metadata: Field<'a>, workload: Workload<'_>) -> Option<&'a str> {
    if workload.is_kind(kinds::JOBSET) {
        return metadata.get("labels").get(label::UID).str();
    }
    let owner = controller(metadata)?;
    let is_a_namesake =
        owner.get("kind").text() == workload.kind.api().name && owner.get("name").text() == workload.name();
    owner.get("uid").str().filter(|_| is_a_namesake)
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
