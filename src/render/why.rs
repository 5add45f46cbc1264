//! Why jobs are not running, as text.

use std::collections::BTreeMap;
use std::fmt::Write;

use anstyle::Style;

use super::style::{BOLD, DIM, GREEN, RED, YELLOW};
use super::table::Table;
use super::time::duration;
use super::unread;
use crate::api::Timestamp;
use crate::api::window::Period;
use crate::text::sanitize::{sanitize_for_terminal, shell_word};
use crate::text::words::{Quoted, clipped, counted};
use crate::why::attempt::Attempt;
use crate::why::{Answer, Cause, Diagnosis, DoomedClaim, State};

/// As many as fit on one screen.
const MAX_CAUSES: usize = 4;
const MAX_IN_A_ROW: usize = 160;

fn word(state: State) -> (&'static str, Style) {
    match state {
        State::Stuck => ("Stuck", RED),
        State::Failed => ("Failed", RED),
        State::Waiting => ("Waiting", YELLOW),
        State::Starting => ("Starting", Style::new()),
        State::Running => ("Running", Style::new()),
        State::Succeeded => ("Succeeded", GREEN),
    }
}

fn age(diagnosis: &Diagnosis, now: Timestamp) -> String {
    duration(diagnosis.created_at.map(|start| Period { start, end: None }), now)
}

fn amounts(held: &BTreeMap<String, String>) -> String {
    let parts: Vec<String> = held.iter().map(|(resource, amount)| format!("{amount} {resource}")).collect();
    sanitize_for_terminal(&parts.join(", "))
}

/// One job in full, or several as a table. `looked_at` counts the healthy ones too.
pub fn text(verdicts: &Answer, looked_at: usize) -> String {
    let mut text = match verdicts.reports.as_slice() {
        [] if verdicts.may_miss_jobs && looked_at == 0 => {
            "No job was found, but not all jobs could be listed.\n".to_owned()
        }
        [] if looked_at == 0 => match &verdicts.namespace {
            Some(namespace) => {
                format!("There are no jobs in the namespace {}; try -n NAME or -A.\n", Quoted(namespace))
            }
            None => "There are no jobs.\n".to_owned(),
        },
        [] => format!("Of {}, none is stuck, waiting or failing.\n", counted(looked_at, "job")),
        [only] => one(only, verdicts.now),
        several => list(several, verdicts.now) + "\nName a job to see its field, its fix and the evidence.\n",
    };
    text += &unread::text(&verdicts.unread);
    text
}

fn one(diagnosis: &Diagnosis, now: Timestamp) -> String {
    let Diagnosis { state, pods, holds, .. } = diagnosis;
    let title = sanitize_for_terminal(&diagnosis.object.replacen('/', &format!(" {}/", diagnosis.namespace), 1));
    let (word, colour) = word(*state);
    let is_over = matches!(state, State::Failed | State::Succeeded);
    let mut text = format!(
        "{BOLD}{title}{BOLD:#} {} {colour}{}{colour:#}",
        if is_over { "has" } else { "is" },
        word.to_lowercase()
    );
    if !is_over {
        let noun = if pods.wanted == 1 { "pod is" } else { "pods are" };
        _ = write!(text, ": {} of {} {noun} running", pods.running, pods.wanted);
        if diagnosis.created_at.is_some() {
            _ = write!(text, ", {} after it was created", age(diagnosis, now));
        }
    }
    if !holds.accelerators.is_empty() {
        _ = write!(text, ", and it holds {}", amounts(&holds.accelerators));
    } else if !holds.kueue_quota.is_empty() {
        _ = write!(text, ", and it holds Kueue's quota for {}", amounts(&holds.kueue_quota));
    }
    text.push('\n');
    diagnosis.causes.iter().take(MAX_CAUSES).for_each(|cause| text += &cause_text(cause));
    if let Some(more @ 1..) = diagnosis.causes.len().checked_sub(MAX_CAUSES) {
        _ = writeln!(text, "\n-o json has {}.", counted(more, "more cause"));
    }
    if !diagnosis.attempts.is_empty() {
        text += &attempts_text(&diagnosis.attempts, now);
    }
    let is_in_a_template = |cause: &Cause| cause.field.as_ref().is_some_and(|field| field.contains(".template."));
    if diagnosis.state <= State::Failed {
        if diagnosis.causes.iter().any(is_in_a_template) {
            text += "\nA template cannot be changed in place, so a fix there needs a new job. Deleting this job deletes its pods, \
                     their logs, and the files that are not on a claim of your own. Save what you need first.\n";
        }
        for claim in &diagnosis.claims_deleted_with_it {
            text += &how_to_keep(claim, &diagnosis.namespace);
        }
    }
    text
}

fn how_to_keep(claim: &DoomedClaim, namespace: &str) -> String {
    let (name, namespace) = (shell_word(&claim.name), shell_word(namespace));
    format!(
        "\nDeleting this job also deletes the claim {name}, with all its data. To keep it, do this before you delete the job:\n  \
         1. Run: kubectl patch pvc -n {namespace} {name} --type merge -p '{{\"metadata\":{{\"ownerReferences\":null}}}}'\n  \
         2. In your file, set {} to Retain. A new job of the same name then uses the claim.\n",
        claim.field
    )
}

fn cause_text(cause: &Cause) -> String {
    let mut text = format!("\n{BOLD}{}{BOLD:#}: {}\n", cause.kind.name(), sanitize_for_terminal(&cause.message));
    let mut row =
        |label: &str, content: &str| _ = writeln!(text, "  {DIM}{label:<5}{DIM:#}  {}", sanitize_for_terminal(content));
    cause.field.iter().for_each(|field| row("field", field));
    row("fix", &cause.fix);
    cause.edit.iter().enumerate().for_each(|(number, line)| row(if number == 0 { "edit" } else { "" }, line));
    cause.evidence.iter().for_each(|evidence| row("seen", &evidence.message));
    cause.log.iter().enumerate().for_each(|(number, line)| row(if number == 0 { "log" } else { "" }, line));
    if let Some(command) = cause.log_command.as_ref().filter(|command| !cause.fix.contains(*command)) {
        row("more", command);
    }
    text
}

fn attempts_text(attempts: &[Attempt], now: Timestamp) -> String {
    let mut text = format!("\n{BOLD}Failed attempts{BOLD:#}\n");
    for attempt in attempts {
        let age = duration(Some(Period { start: attempt.failed_at, end: None }), now);
        _ = writeln!(text, "  {DIM}{:<5}{DIM:#}  {age} ago, {}", attempt.number, attempt.describe());
        if let Some(line) = &attempt.log {
            _ = writeln!(text, "         log: {line}");
        }
    }
    text
}

/// The state and the first cause, if there is one.
pub fn line(diagnosis: &Diagnosis) -> Option<String> {
    let ((word, colour), cause) = (word(diagnosis.state), diagnosis.causes.first()?);
    Some(format!("{colour}{word}{colour:#}, {}: {}", cause.kind.name(), sanitize_for_terminal(&cause.message)))
}

pub fn list(diagnoses: &[Diagnosis], now: Timestamp) -> String {
    let mut table =
        Table::new(["NAMESPACE", "JOB", "STATE", "PODS", "RESTARTS", "AGE", "HOLDS", "KUEUE QUOTA", "CAUSE"]);
    let or_a_dash = |text: String| if text.is_empty() { "-".to_owned() } else { text };
    for diagnosis in diagnoses {
        let (word, colour) = word(diagnosis.state);
        let cause = diagnosis.causes.first().map(|cause| {
            let shown = clipped(&cause.message, MAX_IN_A_ROW);
            format!("{}: {shown}{}", cause.kind.name(), if shown.len() < cause.message.len() { "..." } else { "" })
        });
        let pods = format!("{}/{}", diagnosis.pods.running, diagnosis.pods.wanted);
        let [held, quota] =
            [&diagnosis.holds.accelerators, &diagnosis.holds.kueue_quota].map(|held| or_a_dash(amounts(held)));
        let (restarts, cause) = (diagnosis.restarts.to_string(), or_a_dash(cause.unwrap_or_default()));
        table.add(
            colour,
            [
                &diagnosis.namespace,
                &diagnosis.object,
                word,
                &pods,
                &restarts,
                &age(diagnosis, now),
                &held,
                &quota,
                &cause,
            ],
        );
    }
    table.text()
}
