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
pub fn replaced(job: &EphemeralJob, runs: &[Run]) -> i32 {
    i32::try_from(runs.len() - standing(job, runs).len()).unwrap_or(i32::MAX)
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::ephemeral_job_status::RunState::{Failed, NotStarted, Running, Succeeded};
    use crate::ephemeral::runs::tests::run;
    use crate::ephemeral::targets::tests::pod;

    fn job(is_per_node: bool) -> EphemeralJob {
        let mut job = EphemeralJob::default();
        job.is_per_node = is_per_node;
        job
    }

    fn verdicts(is_per_node: bool, runs: &[Run], queue: &[&Pod]) -> Vec<String> {
        let found = results(&job(is_per_node), runs, queue).into_iter();
        found.map(|(node, it)| format!("{node} {:?} {}", it.verdict, it.run.map_or("-", |run| &run.pod))).collect()
    }

    #[test]
    fn a_node_has_failed_only_if_the_command_ran() {
        for (state, reason, verdict) in [
            (NotStarted, "", Verdict::Pending),
            (Running, "", Verdict::Pending),
            (Succeeded, "Completed", Verdict::Succeeded),
            (Failed, "Error", Verdict::Failed),
            (Failed, "StartError", Verdict::CouldNotRun),
            (Failed, "PodDeleted", Verdict::CouldNotRun),
        ] {
            assert_eq!(Verdict::from_run(&run("a", "n1", state, reason)), verdict, "{reason}");
        }
    }

    #[test]
    fn the_worst_run_stands_for_its_node() {
        let runs = [run("a", "n1", Succeeded, ""), run("b", "n1", Failed, "Error"), run("c", "n1", Succeeded, "")];
        assert_eq!(verdicts(false, &runs, &[]), ["n1 Failed b"]);
    }

    #[test]
    fn of_like_runs_the_newest_stands_for_its_node() {
        let runs = [run("a", "n1", Succeeded, ""), run("b", "n1", Succeeded, ""), run("c", "n2", Succeeded, "")];
        assert_eq!(verdicts(false, &runs, &[]), ["n1 Succeeded b", "n2 Succeeded c"]);
    }

    #[test]
    fn a_node_with_a_pod_in_the_queue_is_pending() {
        assert_eq!(verdicts(false, &[run("a", "node", Failed, "Error")], &[&pod("b", json!({}))]), ["node Pending -"]);
    }

    #[test]
    fn a_run_is_replaced_only_if_it_lost_its_pod_before_another_on_the_node() {
        for (is_per_node, reason, next_node, expected) in [
            (true, "PodDeleted", "n1", 1),
            (false, "PodDeleted", "n1", 0),
            (true, "Error", "n1", 0),
            (true, "PodDeleted", "n2", 0),
        ] {
            let runs =
                [run("a", "n1", Failed, reason), run("b", next_node, Succeeded, ""), run("c", "n3", Running, "")];
            assert_eq!(replaced(&job(is_per_node), &runs), expected, "{is_per_node} {reason} {next_node}");
        }
    }
}
