//! The report on an EphemeralJob. It reads the pods too, so it works on a job that Kruise runs.

use std::collections::HashSet;

use serde::Serialize;

use super::table::{Span, colour_of, duration, table, timeline};
use super::window::Window;
use crate::api::Timestamp;
use crate::api::ephemeral_job::EphemeralJob;
use crate::api::job_status::{Condition, Folded, Run, RunState, Status, condition};
use crate::api::pod::Pod;
use crate::document::Field;
use crate::ephemeral::runs::{self, time_of};
use crate::ephemeral::targets::{self, Scene};
use crate::render::BOLD;
use crate::text::words::{harmless, shell_word};

const KRUISE_FINALIZER: &str = "apps.kruise.io/ephemeralcontainers-cleanup";

/// What the job's controller has written.
#[derive(Default)]
pub struct Stored {
    status: Status,
    /// Kruise runs the job, and has no target left to enter or to wait for.
    is_kruise_idle: bool,
}

impl Stored {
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

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report<'a> {
    kind: &'static str,
    namespace: &'a str,
    name: &'a str,
    phase: String,
    /// Kruise ends a job only if all its pods succeed or all fail, and this one has no pod left to do either.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    left_unfinished: bool,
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
    job: &'a EphemeralJob,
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
    pub fn new(job: &'a EphemeralJob, stored: Stored, scene: &'a Scene, window: &Window) -> Self {
        let Stored { mut status, is_kruise_idle } = stored;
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

        let has_work_left = status.running > 0 || status.waiting > 0 || !queue.is_empty();
        let left_unfinished = is_kruise_idle && !job.is_over && !has_work_left && status.failed > 0;

        let Status { phase, succeeded, failed, running, waiting, folded, conditions, mut runs, .. } = status;
        runs.retain(|run| window.keeps(span(run).map(|(start, _)| start), span(run).and_then(|(_, end)| end)));
        Self {
            kind: crate::api::ephemeral_job::KIND,
            namespace: &job.namespace,
            name: &job.name,
            phase: if phase.is_empty() { "Pending".to_owned() } else { phase },
            left_unfinished,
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

    pub fn is_final(&self) -> bool {
        self.job.is_over || self.left_unfinished
    }

    /// That includes a job that cannot run, and one that was deleted before it ended.
    pub fn has_failed(&self) -> bool {
        self.phase == "Error" || (self.is_final() && self.phase != "Succeeded")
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
        if self.left_unfinished {
            text += "Every pod is done. Kruise leaves this job unfinished until its deadline, if it has one.\n";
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
            // Quotes would not keep kubectl from taking it for a flag.
            let pod = if run.pod.starts_with('-') { format!("pod/{}", run.pod) } else { run.pod.clone() };
            let [namespace, pod, container] = [self.namespace, &pod, run.container.as_ref()?].map(shell_word);
            Some(format!("  kubectl logs -n {namespace} {pod} -c {container}\n"))
        };
        let commands: String = failures.filter_map(command).collect();
        if commands.is_empty() { commands } else { format!("\nLogs of the failures:\n{commands}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_steer_the_shell_that_its_log_command_is_pasted_into() {
        let (mut job, scene) = (EphemeralJob::default(), Scene::default());
        job.namespace = "ns".to_owned();
        for (pod, container, expected) in [
            ("shop-0.a", "probe", "shop-0.a -c probe"),
            ("a; id", "$(id)'", r"'a; id' -c '$(id)'\'''"),
            ("--server=x", "", "'pod/--server=x' -c ''"),
        ] {
            let container = Some(container.to_owned());
            let run = Run { pod: pod.to_owned(), container, state: RunState::Failed, ..Run::default() };
            let stored = Stored { status: Status { runs: vec![run], ..Status::default() }, ..Stored::default() };
            let report = Report::new(&job, stored, &scene, &Window::default());
            assert_eq!(report.log_commands(), format!("\nLogs of the failures:\n  kubectl logs -n ns {expected}\n"));
        }
    }
}
