//! A node's result as a condition on that node: what to say, and whether it may replace what is there.
//!
//! A condition has no field for when its run began, so its message ends with that. The node alone then tells any
//! leader which of two results is the newer.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::NodeCondition;

use super::by_node::{self, Verdict};
use super::plan;
use super::runs::time_of;
use super::targets::{self, TargetInputs};
use crate::api::Timestamp;
use crate::api::ephemeral_job::EphemeralJob;
use crate::api::ephemeral_job_status::{Status, stored_time};

pub const PREFIX: &str = "jobgate.dev/";
/// Every watcher of nodes pays for each one.
pub const MAX_ON_A_NODE: usize = 16;

/// What a job has to say about one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub node: String,
    kind: String,
    status: &'static str,
    reason: &'static str,
    message: String,
    age: Age,
}

/// Orders runs. Times are whole seconds, so the job's creation settles a tie.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Age {
    run: Timestamp,
    job: Timestamp,
}

impl Age {
    fn ending(self) -> String {
        format!(" (run of {}, job of {})", self.run, self.job)
    }

    /// A condition that somebody else wrote is as old as its heartbeat.
    fn from_condition(condition: &NodeCondition) -> Option<Self> {
        let written = condition.message.as_deref().and_then(Self::ending_of);
        written.or(time_of(&condition.last_heartbeat_time).map(|run| Self { run, job: Timestamp::UNIX_EPOCH }))
    }

    fn ending_of(message: &str) -> Option<Self> {
        let (_, times) = message.strip_suffix(')')?.rsplit_once(" (run of ")?;
        let (run, job) = times.split_once(", job of ")?;
        Some(Self { run: run.parse().ok()?, job: job.parse().ok()? })
    }
}

/// One for each node on which the job has nothing more to do.
pub fn reports(job: &EphemeralJob, status: &Status, inputs: &TargetInputs) -> Vec<Report> {
    let Some(name) = &job.reported_condition else { return Vec::new() };
    let queue = if status.is_finished() { Vec::new() } else { plan::queue(status, job, &targets::select(job, inputs)) };
    let created = job.created.unwrap_or_default();
    let mut last_starts: HashMap<&str, Option<Timestamp>> = HashMap::new();
    for run in &status.runs {
        let last = last_starts.entry(&run.node).or_default();
        *last = time_of(&run.started_at).max(*last);
    }

    let mut reports = Vec::new();
    for (node, result) in by_node::results(job, &status.runs, &queue) {
        let Some(run) = result.run.filter(|_| !node.is_empty()) else { continue };
        let exit = || run.exit_code.map_or("failed".to_owned(), |code| format!("exit code {code}"));
        let (holds, reason, detail) = match result.verdict {
            Verdict::Succeeded => ("True", "Succeeded", exit()),
            Verdict::Failed => ("False", "Failed", exit()),
            Verdict::CouldNotRun => ("Unknown", "CouldNotRun", run.reason.clone().unwrap_or_default()),
            Verdict::Pending if status.is_finished() => ("Unknown", "NoResult", "the job ended first".to_owned()),
            Verdict::Pending => continue,
        };
        let age = Age { run: last_starts.get(node).copied().flatten().unwrap_or(created), job: created };
        let message =
            format!("EphemeralJob {}/{} in pod {}: {detail}{}", job.namespace, job.name, run.pod, age.ending());
        reports.push(Report {
            node: node.to_owned(),
            kind: format!("{PREFIX}{name}"),
            status: holds,
            reason,
            message,
            age,
        });
    }
    reports
}

#[derive(Debug, PartialEq)]
pub enum Decision {
    Write(NodeCondition),
    /// The node says this already, or has the result of a newer run.
    Leave,
    /// The node has as many of our conditions as it may, and this is not one of them.
    Full,
}

pub fn decide(report: &Report, on_node: &[NodeCondition], now: Timestamp) -> Decision {
    let old = on_node.iter().find(|condition| condition.type_ == report.kind);
    let mut heartbeat = stored_time(now);
    let mut unchanged_since = None;
    if let Some(old) = old {
        let has_same_status = old.status == report.status;
        let is_said = has_same_status && old.message.as_ref() == Some(&report.message);
        if is_said || Age::from_condition(old).is_some_and(|age| age > report.age) {
            return Decision::Leave;
        }
        // Even a second write within one second moves it.
        let next = time_of(&old.last_heartbeat_time).and_then(|last| Timestamp::from_second(last.as_second() + 1).ok());
        heartbeat.0 = heartbeat.0.max(next.unwrap_or_default());
        unchanged_since = old.last_transition_time.clone().filter(|_| has_same_status);
    } else if on_node.iter().filter(|condition| condition.type_.starts_with(PREFIX)).count() >= MAX_ON_A_NODE {
        return Decision::Full;
    }
    Decision::Write(NodeCondition {
        type_: report.kind.clone(),
        status: report.status.to_owned(),
        reason: Some(report.reason.to_owned()),
        message: Some(report.message.clone()),
        last_transition_time: Some(unchanged_since.unwrap_or(heartbeat.clone())),
        last_heartbeat_time: Some(heartbeat),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::ephemeral_job_status::{Run, RunState};
    use crate::ephemeral::runs::tests::{run, timed};
    use crate::ephemeral::targets::tests::{at, job, pod};

    /// Of a finished job whose one run began at that second.
    fn report(state: RunState, started: i64) -> Report {
        let annotations = json!({"jobgate.dev/report-node-condition": "gpu"});
        let job = job(json!({"metadata": {"creationTimestamp": at(0), "annotations": annotations}}));
        let run = Run { node: "a".to_owned(), state, started_at: Some(stored_time(at(started))), ..Run::default() };
        let status = Status { phase: "Failed".to_owned(), runs: vec![run], ..Status::default() };
        reports(&job, &status, &TargetInputs::default()).remove(0)
    }

    fn written(report: &Report, on_node: &[NodeCondition], now: i64) -> [NodeCondition; 1] {
        match decide(report, on_node, at(now)) {
            Decision::Write(condition) => [condition],
            other => panic!("{other:?}"),
        }
    }

    fn times([condition]: &[NodeCondition; 1]) -> [Timestamp; 2] {
        [&condition.last_heartbeat_time, &condition.last_transition_time].map(|time| time_of(time).unwrap())
    }

    #[test]
    fn only_the_heartbeat_moves_while_the_status_stays() {
        let first = written(&report(RunState::Succeeded, 1), &[], 10);
        assert_eq!(times(&first), [at(10), at(10)]);
        assert_eq!(times(&written(&report(RunState::Succeeded, 2), &first, 10)), [at(11), at(10)]);
        assert_eq!(times(&written(&report(RunState::Succeeded, 2), &first, 20)), [at(20), at(10)]);
        assert_eq!(times(&written(&report(RunState::Failed, 2), &first, 20)), [at(20), at(20)]);
    }

    #[test]
    fn neither_an_older_run_nor_the_same_one_is_written() {
        let newer = written(&report(RunState::Succeeded, 5), &[], 10);
        assert_eq!(decide(&report(RunState::Failed, 4), &newer, at(20)), Decision::Leave);
        assert_eq!(decide(&report(RunState::Succeeded, 5), &newer, at(20)), Decision::Leave);

        let by_hand = [NodeCondition { message: None, ..newer[0].clone() }];
        assert_eq!(decide(&report(RunState::Failed, 9), &by_hand, at(20)), Decision::Leave);
        assert_eq!(written(&report(RunState::Failed, 11), &by_hand, 20)[0].status, "False");
    }

    #[test]
    fn a_result_that_comes_after_the_deadline_replaces_unknown() {
        let unknown = written(&report(RunState::Running, 5), &[], 10);
        assert_eq!(unknown[0].status, "Unknown");
        assert_eq!(written(&report(RunState::Succeeded, 5), &unknown, 20)[0].status, "True");
    }

    fn many(prefix: &str) -> Vec<NodeCondition> {
        let named = |index| NodeCondition { type_: format!("{prefix}{index}"), ..NodeCondition::default() };
        (0..MAX_ON_A_NODE).map(named).collect()
    }

    #[test]
    fn the_cap_stops_a_new_condition() {
        let (report, ours) = (report(RunState::Succeeded, 1), many(PREFIX));
        assert_eq!(decide(&report, &ours, at(10)), Decision::Full);
        assert_eq!(written(&report, &ours[1..], 10)[0].status, "True");
    }

    #[test]
    fn the_cap_counts_only_our_conditions() {
        let report = report(RunState::Succeeded, 1);
        assert_eq!(written(&report, &many("example.com/"), 10)[0].status, "True");
    }

    #[test]
    fn the_cap_stops_no_condition_that_is_there() {
        let (report, mut ours) = (report(RunState::Succeeded, 1), many(PREFIX));
        ours[0].type_ = "jobgate.dev/gpu".to_owned();
        assert_eq!(written(&report, &ours, 10)[0].status, "True");
    }

    /// What a job created at second 0 says, with one pod still to enter on the node `node`.
    fn said(phase: &str, runs: Vec<Run>) -> Vec<String> {
        let annotations = json!({"jobgate.dev/report-node-condition": "gpu"});
        let job = job(json!({"metadata": {"creationTimestamp": at(0), "annotations": annotations}}));
        let status = Status { phase: phase.to_owned(), runs, ..Status::default() };
        let inputs = TargetInputs { pods: vec![pod("queued", json!({}))], ..TargetInputs::default() };
        let line = |it: &Report| format!("{} {}={} {}: {}", it.node, it.kind, it.status, it.reason, it.message);
        reports(&job, &status, &inputs).iter().map(line).collect()
    }

    #[test]
    fn a_report_says_how_the_run_ended() {
        for (state, reason, exit_code, verdict, detail) in [
            (RunState::Succeeded, "", Some(0), "True Succeeded", "exit code 0"),
            (RunState::Failed, "Error", Some(3), "False Failed", "exit code 3"),
            (RunState::Failed, "Error", None, "False Failed", "failed"),
            (RunState::Failed, "StartError", Some(128), "Unknown CouldNotRun", "StartError"),
            (RunState::Running, "", None, "Unknown NoResult", "the job ended first"),
        ] {
            assert_eq!(
                said("Failed", vec![Run { exit_code, ..run("a", "n1", state, reason) }]),
                [format!(
                    "n1 jobgate.dev/gpu={verdict}: EphemeralJob ns/job in pod a: {detail} (run of {0}, job of {0})",
                    at(0)
                )]
            );
        }
    }

    #[test]
    fn a_node_gets_no_report_while_the_job_has_more_to_do_there() {
        assert_eq!(said("Running", vec![run("a", "n1", RunState::Succeeded, "")]).len(), 1);
        assert_eq!(said("Running", vec![run("a", "n1", RunState::Running, "")]).len(), 0);
        assert_eq!(said("Running", vec![run("a", "node", RunState::Succeeded, "")]).len(), 0);
        assert_eq!(said("Failed", vec![run("a", "node", RunState::Succeeded, "")]).len(), 1);
        assert_eq!(said("Failed", vec![run("a", "", RunState::Succeeded, "")]).len(), 0);
    }

    #[test]
    fn a_report_is_as_new_as_the_last_start_on_its_node() {
        let runs = vec![
            timed(run("a", "n1", RunState::Succeeded, ""), 9, None),
            timed(run("b", "n1", RunState::Failed, ""), 4, None),
        ];
        assert!(said("Failed", runs)[0].ends_with(&format!("pod b: failed (run of {}, job of {})", at(9), at(0))));
    }

    #[test]
    fn a_status_that_was_changed_by_hand_is_put_right() {
        let report = report(RunState::Succeeded, 5);
        let [own] = written(&report, &[], 10);
        assert_eq!(written(&report, &[NodeCondition { status: "False".to_owned(), ..own }], 20)[0].status, "True");
    }
}
