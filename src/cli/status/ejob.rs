//! The report on an EphemeralJob. It reads the pods too, so it works on a job that Kruise runs.

use std::collections::HashSet;

use serde::Serialize;

use super::table::{Span, colour_of, duration, table, timeline};
use super::window::Window;
use crate::api::Timestamp;
use crate::api::ephemeral_job::Job;
use crate::api::job_status::{Condition, Folded, Run, RunState, Status, condition};
use crate::api::pod::Pod;
use crate::cli::output::{BOLD, harmless};
use crate::ephemeral::runs::{self, time_of};
use crate::ephemeral::targets::{self, Scene};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report<'a> {
    kind: &'static str,
    namespace: &'a str,
    name: &'a str,
    phase: String,
    requested_by: Option<&'a str>,
    succeeded: i32,
    failed: i32,
    running: i32,
    waiting: i32,
    folded: Folded,
    conditions: Vec<Condition>,
    runs: Vec<Run>,
    /// Pods that the job will enter, or would have had it not ended.
    queued: Vec<Bystander<'a>>,
    left_out: Vec<Bystander<'a>>,
    #[serde(skip)]
    job: &'a Job,
    /// How many pods it has entered or will.
    #[serde(skip)]
    targets: i64,
}

#[derive(Serialize)]
struct Bystander<'a> {
    pod: &'a str,
    node: Option<&'a str>,
    #[serde(skip_serializing_if = "String::is_empty")]
    reason: String,
}

fn span(run: &Run) -> Span {
    let end = time_of(&run.finished_at);
    time_of(&run.started_at).map(|start| (start, end.or(run.state.is_final().then_some(start))))
}

impl<'a> Report<'a> {
    pub fn new(job: &'a Job, mut status: Status, scene: &'a Scene, window: &Window) -> Self {
        runs::update(&mut status, job, &scene.pods, &[], scene.now);
        runs::tally(&mut status);
        let selection = targets::select(job, scene);
        let queue = crate::ephemeral::plan::queue(&status, job, &selection);
        let accounted: HashSet<&str> =
            status.runs.iter().map(|run| run.uid.as_str()).chain(queue.iter().map(|pod| &*pod.uid)).collect();
        let bystander = |pod: &'a Pod, reason: String| Bystander {
            pod: &pod.name,
            node: Some(&*pod.node).filter(|node| !node.is_empty()),
            reason,
        };
        let over_replicas = selection
            .chosen
            .iter()
            .filter(|pod| !targets::holds(job, pod))
            .map(|pod| (*pod, targets::Reason::OverReplicas));
        let others = over_replicas
            .chain(selection.left_out.iter().cloned())
            .filter(|(pod, _)| !accounted.contains(&*pod.uid) && window.keeps(None, None));
        let left_out = others.map(|(pod, reason)| bystander(pod, reason.to_string())).collect();

        let Status { phase, succeeded, failed, running, waiting, folded, conditions, mut runs, .. } = status;
        runs.retain(|run| window.keeps(span(run).map(|(start, _)| start), span(run).and_then(|(_, end)| end)));
        Self {
            kind: crate::api::ephemeral_job::KIND,
            namespace: &job.namespace,
            name: &job.name,
            phase: if phase.is_empty() { "Pending".to_owned() } else { phase },
            requested_by: job.requested_by.as_deref(),
            targets: [succeeded, failed, running, waiting].map(i64::from).iter().sum::<i64>() + queue.len() as i64,
            queued: queue
                .into_iter()
                .filter(|_| window.keeps(None, None))
                .map(|pod| bystander(pod, String::new()))
                .collect(),
            succeeded,
            failed,
            running,
            waiting,
            folded,
            conditions,
            runs,
            left_out,
            job,
        }
    }

    pub fn text(&self, now: Timestamp) -> String {
        let Self { namespace, name, succeeded, failed, running, waiting, targets, .. } = self;
        let (phase, colour) = (harmless(&self.phase), colour_of(&self.phase));
        let by = self.requested_by.map(|user| format!(", requested by {}", harmless(user))).unwrap_or_default();
        let mut text = format!("{BOLD}EphemeralJob {namespace}/{name}{BOLD:#}: {colour}{phase}{colour:#}{by}\n");
        let done = i64::from(*succeeded) + i64::from(*failed);
        text += &format!(
            "{done} of {targets} pods done: {succeeded} succeeded, {failed} failed, {running} running, {waiting} waiting\n"
        );
        for holding in
            self.conditions.iter().filter(|found| found.status == "True" && found.kind != condition::INITIALIZED)
        {
            text += &(harmless(&format!("{} ({}): {}", holding.kind, holding.reason, holding.message)) + "\n");
        }
        if !self.folded.is_none() {
            text += &format!("No longer listed: {} succeeded, {} failed\n", self.folded.succeeded, self.folded.failed);
        }
        if self.runs.len() + self.queued.len() + self.left_out.len() > 0 {
            text += &format!("\n{}", self.pods(now));
        }
        text + &self.log_commands()
    }

    fn pods(&self, now: Timestamp) -> String {
        let bars = timeline(&self.runs.iter().map(span).collect::<Vec<_>>(), now);
        let runs = self.runs.iter().zip(bars).map(|(run, bar)| {
            let exit = run.exit_code.map(|code| format!("exit {code}"));
            let reason = run.reason.as_ref().filter(|reason| !["Completed", "Error"].contains(&reason.as_str()));
            let detail: Vec<&str> =
                [exit.as_ref(), reason, run.message.as_ref()].into_iter().flatten().map(String::as_str).collect();
            let took = if run.estimated { "~" } else { "" }.to_owned() + &duration(span(run), now);
            [run.pod.clone(), run.node.clone(), format!("{:?}", run.state), took, bar, detail.join(", ")]
        });
        let queued = if self.job.is_over { "NotEntered" } else { "Queued" };
        let others =
            self.queued.iter().map(|pod| (pod, queued)).chain(self.left_out.iter().map(|pod| (pod, "LeftOut")));
        let others = others.map(|(other, state)| {
            [other.pod, other.node.unwrap_or_default(), state, "-", "", &other.reason].map(str::to_owned)
        });
        table(
            ["POD", "NODE", "STATE", "DURATION", "TIMELINE", "DETAIL"],
            runs.chain(others).map(|row| (colour_of(&row[2]), row)).collect(),
        )
    }

    fn log_commands(&self) -> String {
        let failures = self.runs.iter().filter(|run| run.state == RunState::Failed);
        let command = |run: &Run| {
            Some(
                harmless(&format!("  kubectl logs -n {} {} -c {}", self.namespace, run.pod, run.container.as_ref()?))
                    + "\n",
            )
        };
        let commands: String = failures.filter_map(command).collect();
        if commands.is_empty() { commands } else { format!("\nLogs of the failures:\n{commands}") }
    }
}
