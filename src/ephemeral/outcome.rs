//! What became of an EphemeralJob. It reads the pods too, so it works on a job that Kruise runs.

use std::collections::HashSet;

use serde::Serialize;

use super::ledger;
use crate::api::ephemeral_job::{EphemeralJob, KIND};
use crate::api::ephemeral_job_status::{Condition, FoldedCounts, Run, Status};
use crate::api::pod::Pod;
use crate::api::window::{Period, Window};
use crate::document::Field;
use crate::ephemeral::by_node::{self, Verdict};
use crate::ephemeral::plan;
use crate::ephemeral::runs::{self, time_of};
use crate::ephemeral::targets::{self, Reason, TargetInputs};

pub const KRUISE_FINALIZER: &str = "apps.kruise.io/ephemeralcontainers-cleanup";

/// What the job's controller has written.
#[derive(Default)]
pub struct StoredStatus {
    status: Status,
    /// Kruise runs the job, and has no target left to enter or to wait for.
    is_kruise_idle: bool,
}

impl StoredStatus {
    pub fn read(job: Field<'_>) -> Self {
        let written = job.get("status");
        let phase = written.get("phase").text();
        let count = |key: &'static str| written.get(key).int().unwrap_or(0);
        // The phase is Unknown when Kruise's pods are in mixed states. Only Kruise writes that one.
        let is_kruises = job.get("metadata").get("finalizers").items().any(|name| name.text() == KRUISE_FINALIZER);
        let is_resting = phase == "Unknown" || (phase == "Waiting" && is_kruises);
        // A container that can never start is waiting for ever, as Kruise counts.
        let entered = ["succeeded", "failed", "waiting"].map(count).into_iter().fold(0, i64::saturating_add);
        // One value out of range, such as a time on the last day of 9999, must not hide the outcome.
        let only_the_phase = |_| Status { phase: phase.to_owned(), ..Status::default() };
        Self {
            status: serde_json::from_value(written.to_json()).unwrap_or_else(only_the_phase),
            is_kruise_idle: is_resting && entered >= count("match"),
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EphemeralJobOutcome {
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
    pub phase: String,
    /// Kruise ends a job only if all its pods succeed or all fail, and this one has no pod left to do either.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub left_unfinished: bool,
    pub requested_by: Option<String>,
    pub succeeded: i32,
    pub failed: i32,
    pub running: i32,
    pub waiting: i32,
    pub folded: FoldedCounts,
    pub conditions: Vec<Condition>,
    pub runs: Vec<Run>,
    /// Pods that the job will enter, or would have had it not ended.
    pub queued: Vec<PodNotEntered>,
    pub left_out: Vec<PodNotEntered>,
    /// For a job that runs once a node, or reports to nodes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<NodeOutcome>,
    #[serde(skip)]
    pub is_over: bool,
    /// How many of the failed pods had their place taken by another pod on the same node.
    #[serde(skip)]
    pub replaced: i32,
    /// How many pods it has entered or will.
    #[serde(skip)]
    pub targets: i64,
}

#[derive(Serialize)]
pub struct NodeOutcome {
    pub node: String,
    pub result: Verdict,
    /// The pod that the result comes from.
    pub pod: Option<String>,
}

/// A selected pod that the job has not entered.
#[derive(Serialize)]
pub struct PodNotEntered {
    pub pod: String,
    pub node: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
}

impl PodNotEntered {
    fn new(pod: &Pod, reason: String) -> Self {
        let node = if pod.node.is_empty() { None } else { Some(pod.node.to_string()) };
        Self { pod: pod.name.to_string(), node, reason }
    }
}

/// `None` if the run has not started.
pub fn period(run: &Run) -> Option<Period> {
    let start = time_of(&run.started_at)?;
    let end = match time_of(&run.finished_at) {
        None if run.state.is_final() => Some(start),
        recorded => recorded,
    };
    Some(Period { start, end })
}

impl EphemeralJobOutcome {
    pub fn new(job: &EphemeralJob, stored: StoredStatus, inputs: &TargetInputs, window: &Window) -> Self {
        let StoredStatus { mut status, is_kruise_idle } = stored;
        ledger::unpack(&mut status);
        runs::update(&mut status, job, &inputs.pods, &[], inputs.now);
        runs::tally(&mut status);
        let selection = targets::select(job, inputs);
        let queue = plan::queue(&status, job, &selection);

        let mut queued = Vec::new();
        let mut left_out = Vec::new();
        // These pods have no times, so no bounded window holds them.
        if window.is_unbounded() {
            let mut listed: HashSet<&str> = status.runs.iter().map(|run| run.uid.as_str()).collect();
            for pod in &queue {
                listed.insert(&pod.uid);
                queued.push(PodNotEntered::new(pod, String::new()));
            }
            let visited: HashSet<&str> = status.runs.iter().map(|run| run.node.as_str()).collect();
            for pod in &selection.chosen {
                if !targets::holds(job, pod) && !listed.contains(&*pod.uid) {
                    let has_had_its_turn = job.is_per_node && visited.contains(&*pod.node);
                    let reason = if has_had_its_turn { Reason::SameNode } else { Reason::OverReplicas };
                    left_out.push(PodNotEntered::new(pod, reason.to_string()));
                }
            }
            for (pod, reason) in &selection.left_out {
                if !listed.contains(&*pod.uid) {
                    left_out.push(PodNotEntered::new(pod, reason.to_string()));
                }
            }
        }

        let mut nodes = Vec::new();
        if job.is_about_nodes() {
            // A job that has ended tries no other pod, so a node that it visited keeps the result that it has.
            let mut results = by_node::results(job, &status.runs, &queue);
            if job.is_over {
                results.extend(by_node::results(job, &status.runs, &[]));
            }
            for (node, result) in results {
                if window.keeps(result.run.and_then(period)) {
                    let pod = result.run.map(|run| run.pod.clone());
                    nodes.push(NodeOutcome { node: node.to_owned(), result: result.verdict, pod });
                }
            }
        }

        let replaced = by_node::replaced(job, &status.runs);
        let Status { phase, succeeded, failed, running, waiting, folded, conditions, mut runs, .. } = status;
        runs.retain(|run| window.keeps(period(run)));
        let has_work_left = running > 0 || waiting > 0 || !queue.is_empty();
        let entered: i64 = [succeeded, failed, running, waiting].into_iter().map(i64::from).sum();
        Self {
            kind: KIND,
            namespace: job.namespace.clone(),
            name: job.name.clone(),
            phase: if phase.is_empty() { "Pending".to_owned() } else { phase },
            left_unfinished: is_kruise_idle && !job.is_over && !has_work_left && failed > 0,
            requested_by: job.requested_by.clone(),
            succeeded,
            failed,
            running,
            waiting,
            folded,
            conditions,
            runs,
            queued,
            left_out,
            nodes,
            is_over: job.is_over,
            replaced,
            targets: entered + queue.len() as i64,
        }
    }

    pub fn is_final(&self) -> bool {
        self.is_over || self.left_unfinished
    }

    /// Whether a pod failed, and no other pod on its node took its place.
    pub fn has_a_failed_pod(&self) -> bool {
        self.failed > self.replaced
    }

    /// That includes a job that cannot run, and one that was deleted before it ended.
    pub fn has_failed(&self) -> bool {
        self.phase == "Error" || (self.is_final() && self.phase != "Succeeded")
    }
}

#[cfg(test)]
mod tests;
