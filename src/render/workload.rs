//! What became of a job, as text.

use anstyle::Style;

use super::style::BOLD;
use super::table::{Table, colour_of};
use super::time::{duration, timeline};
use crate::api::Timestamp;
use crate::status::workload::{PodRun, PodSetTally, WorkloadOutcome};
use crate::text::sanitize::sanitize_for_terminal;
use crate::text::words::counted;
use crate::why::State;

pub fn text(job: &WorkloadOutcome, diagnosed: Option<State>, now: Timestamp) -> String {
    // A Job counts a pod as active from the moment that it is created.
    let state = match (job.state(), diagnosed) {
        ("Running", Some(State::Stuck)) => "Stuck",
        ("Running", Some(State::Waiting)) => "Waiting",
        ("Running", Some(State::Starting)) => "Starting",
        (state, _) => state,
    };
    let colour = colour_of(state);
    let mut text = format!("{BOLD}{} {}/{}{BOLD:#}: {colour}{state}{colour:#}", job.kind, job.namespace, job.name);
    if job.pods_ready && job.finished.is_none() {
        text += ", all pods ready";
    }
    if let Ok(restarts @ 1..) = usize::try_from(job.restarts) {
        text += &format!(", after {}", counted(restarts, "restart"));
    }
    if let Some(queue) = &job.queue {
        text += &format!(", in the queue {}", sanitize_for_terminal(queue));
    }
    text += &format!("\n\n{}", pod_sets(&job.pod_sets));
    if !job.runs.is_empty() {
        text += &format!("\n{}", pods(&job.runs, now));
    }
    text
}

fn pod_sets(sets: &[PodSetTally]) -> String {
    let mut table = Table::new(["POD SET", "PODS", "READY", "RECLAIMABLE", "EACH REQUESTS"]);
    for set in sets {
        let requests: Vec<String> = set.requests.iter().map(|(name, amount)| format!("{name}={amount}")).collect();
        table.add(
            Style::new(),
            [
                &set.name,
                &set.count.to_string(),
                &set.ready.to_string(),
                &set.reclaimable.to_string(),
                &requests.join(" "),
            ],
        );
    }
    table.text()
}

fn pods(runs: &[PodRun], now: Timestamp) -> String {
    let mut table = Table::new(["POD", "NODE", "STATE", "DURATION", "RESTARTS", "EXIT", "TIMELINE"]);
    let periods: Vec<_> = runs.iter().map(PodRun::period).collect();
    for (run, bar) in runs.iter().zip(timeline(&periods, now)) {
        let node = run.node.as_deref().unwrap_or_default();
        let took = duration(run.period(), now);
        let exit = run.exit_code.map_or("-".to_owned(), |code| code.to_string());
        table.add(colour_of(&run.state), [&run.pod, node, &run.state, &took, &run.restarts.to_string(), &exit, &bar]);
    }
    table.text()
}
