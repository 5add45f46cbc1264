//! A job's runs, summed up for each node.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use crate::api::ephemeral_job::EphemeralJob;
use crate::api::ephemeral_job_status::{Run, RunState};
use crate::api::pod::Pod;

/// Where a node has several runs, the greatest stands for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Verdict {
    Succeeded,
    CouldNotRun,
    /// The command ran, and failed.
    Failed,
    Pending,
}

impl Verdict {
    fn from_run(run: &Run) -> Self {
        match run.state {
            RunState::NotStarted | RunState::Running => Self::Pending,
            RunState::Succeeded => Self::Succeeded,
            RunState::Failed if run.failed_to_start() || run.frees_its_node() => Self::CouldNotRun,
            RunState::Failed => Self::Failed,
        }
    }
}

pub struct NodeResult<'a> {
    pub verdict: Verdict,
    /// The run behind the verdict. `None` while the node waits for its turn.
    pub run: Option<&'a Run>,
}

/// By node name. `queue` has the pods that the job is still going to enter.
pub fn results<'a>(job: &EphemeralJob, runs: &'a [Run], queue: &[&'a Pod]) -> BTreeMap<&'a str, NodeResult<'a>> {
    let mut nodes: BTreeMap<&str, NodeResult<'_>> = BTreeMap::new();
    for run in standing(job, runs) {
        let verdict = Verdict::from_run(run);
        if nodes.get(run.node.as_str()).is_none_or(|known| known.verdict < verdict) {
            nodes.insert(&run.node, NodeResult { verdict, run: Some(run) });
        }
    }
    for pod in queue {
        nodes.insert(&pod.node, NodeResult { verdict: Verdict::Pending, run: None });
    }
    nodes
}

/// How many failed runs had their place taken by another pod on the same node.
pub fn replaced(job: &EphemeralJob, runs: &[Run]) -> usize {
    runs.len() - standing(job, runs).len()
}

/// The runs that count, newest first.
fn standing<'a>(job: &EphemeralJob, runs: &'a [Run]) -> Vec<&'a Run> {
    let mut later_nodes = HashSet::new();
    let mut standing = Vec::new();
    for run in runs.iter().rev() {
        let is_last_on_its_node = later_nodes.insert(&run.node);
        if is_last_on_its_node || !job.is_per_node || !run.frees_its_node() {
            standing.push(run);
        }
    }
    standing
}
