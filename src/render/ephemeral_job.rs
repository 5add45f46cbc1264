//! What became of an EphemeralJob, as text.

use super::style::BOLD;
use super::table::{Table, colour_of};
use super::time::{duration, timeline};
use crate::api::Timestamp;
use crate::api::ephemeral_job_status::{Run, RunState, condition};
use crate::ephemeral::by_node::Verdict;
use crate::ephemeral::outcome::{EphemeralJobOutcome, period};
use crate::text::sanitize::{sanitize_for_terminal, shell_word};
use crate::text::words::{counted, some_of};

pub fn text(job: &EphemeralJobOutcome, now: Timestamp) -> String {
    let EphemeralJobOutcome { namespace, name, succeeded, failed, running, waiting, targets, .. } = job;
    let colour = colour_of(&job.phase);
    let mut text = format!(
        "{BOLD}EphemeralJob {namespace}/{name}{BOLD:#}: {colour}{}{colour:#}",
        sanitize_for_terminal(&job.phase)
    );
    if let Some(user) = &job.requested_by {
        text += &format!(", requested by {}", sanitize_for_terminal(user));
    }
    let done = i64::from(*succeeded) + i64::from(*failed);
    let noun = if *targets == 1 { "pod" } else { "pods" };
    text += &format!(
        "\n{done} of {targets} {noun} done: {succeeded} succeeded, {failed} failed, {running} running, {waiting} waiting\n"
    );
    text += &nodes(job);
    for found in &job.conditions {
        if found.status == "True" && found.kind != condition::INITIALIZED {
            text += &sanitize_for_terminal(&format!("{} ({}): {}", found.kind, found.reason, found.message));
            text += "\n";
        }
    }
    if job.left_unfinished {
        text += "Every pod is done. Kruise leaves this job unfinished until its deadline, if it has one.\n";
    }
    if !job.folded.is_none() {
        text += &format!("No longer listed: {} succeeded, {} failed\n", job.folded.succeeded, job.folded.failed);
    }
    if job.runs.len() + job.queued.len() + job.left_out.len() > 0 {
        text += &format!("\n{}", pods(job, now));
    }
    text + &log_commands(job)
}

fn nodes(job: &EphemeralJobOutcome) -> String {
    if job.nodes.is_empty() {
        return String::new();
    }
    let with = |verdict: Verdict| job.nodes.iter().filter(move |node| node.result == verdict);
    let [succeeded, failed, not_run] =
        [Verdict::Succeeded, Verdict::Failed, Verdict::CouldNotRun].map(|verdict| with(verdict).count());
    let (done, all) = (succeeded + failed + not_run, counted(job.nodes.len(), "node"));
    let mut text = format!("{done} of {all} done: {succeeded} succeeded, {failed} failed, {not_run} could not run\n");
    for (verdict, words) in [(Verdict::Failed, "Failed"), (Verdict::CouldNotRun, "Could not run")] {
        if with(verdict).next().is_some() {
            text += &sanitize_for_terminal(&format!(
                "{words} on {}",
                some_of(with(verdict).map(|node| node.node.as_str()))
            ));
            text += "\n";
        }
    }
    text
}

fn pods(job: &EphemeralJobOutcome, now: Timestamp) -> String {
    let mut table = Table::new(["POD", "NODE", "STATE", "DURATION", "TIMELINE", "DETAIL"]);
    let periods: Vec<_> = job.runs.iter().map(period).collect();
    for (run, bar) in job.runs.iter().zip(timeline(&periods, now)) {
        let state = format!("{:?}", run.state);
        let about = if run.estimated { "~" } else { "" };
        let took = format!("{about}{}", duration(period(run), now));
        table.add(colour_of(&state), [&run.pod, &run.node, &state, &took, &bar, &detail(run)]);
    }
    let queued = if job.is_over { "NotEntered" } else { "Queued" };
    for (bystanders, state) in [(&job.queued, queued), (&job.left_out, "LeftOut")] {
        for bystander in bystanders {
            let node = bystander.node.as_deref().unwrap_or_default();
            table.add(colour_of(state), [&bystander.pod, node, state, "-", "", &bystander.reason]);
        }
    }
    table.text()
}

fn detail(run: &Run) -> String {
    let mut parts = Vec::new();
    parts.extend(run.exit_code.map(|code| format!("exit {code}")));
    // The exit code already says these two.
    parts.extend(run.reason.clone().filter(|reason| reason != "Completed" && reason != "Error"));
    parts.extend(run.message.clone());
    parts.join(", ")
}

fn log_commands(job: &EphemeralJobOutcome) -> String {
    let mut commands = String::new();
    for run in job.runs.iter().filter(|run| run.state == RunState::Failed && !run.failed_to_start()) {
        let Some(container) = &run.container else { continue };
        // Quotes would not keep kubectl from taking it for a flag.
        let pod = if run.pod.starts_with('-') { format!("pod/{}", run.pod) } else { run.pod.clone() };
        commands += &format!(
            "  kubectl logs -n {} {} -c {}\n",
            shell_word(&job.namespace),
            shell_word(&pod),
            shell_word(container)
        );
    }
    if commands.is_empty() { commands } else { format!("\nLogs of the failures:\n{commands}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_one_pod_in_the_singular() {
        for (targets, expected) in [(1, "0 of 1 pod done"), (2, "0 of 2 pods done")] {
            let job = EphemeralJobOutcome { targets, ..Default::default() };
            assert!(text(&job, Timestamp::UNIX_EPOCH).contains(expected));
        }
    }

    #[test]
    fn a_name_cannot_steer_the_shell_that_its_log_command_is_pasted_into() {
        for (pod, container, expected) in [
            ("shop-0.a", "probe", "shop-0.a -c probe"),
            ("a; id", "$(id)'", r"'a; id' -c '$(id)'\'''"),
            ("--server=x", "", "'pod/--server=x' -c ''"),
        ] {
            let container = Some(container.to_owned());
            let run = Run { pod: pod.to_owned(), container, state: RunState::Failed, ..Run::default() };
            let job = EphemeralJobOutcome { namespace: "ns".to_owned(), runs: vec![run], ..Default::default() };
            assert_eq!(log_commands(&job), format!("\nLogs of the failures:\n  kubectl logs -n ns {expected}\n"));
        }
    }
}
