//! Reports as text for people, and as JSON or annotations for tools.

pub mod diagnostics;
mod ephemeral_job;
pub mod groups;
pub mod nodes;
pub mod rules;
mod sarif;
mod style;
mod table;
mod time;
pub mod unread;
pub mod why;
mod workload;

use crate::api::Timestamp;
use crate::status::Outcome;
use crate::text::sanitize::sanitize_json;
use crate::why::{Diagnosis, State};

/// What became of a job, for people. Runs that have not ended are measured up to `now`.
pub fn outcome(outcome: &Outcome, diagnosis: Option<&Diagnosis>, now: Timestamp) -> String {
    let text = match outcome {
        Outcome::Workload(job) => workload::text(job, diagnosis.map(|diagnosis| diagnosis.state), now),
        Outcome::EphemeralJob(job) => ephemeral_job::text(job, now),
    };
    // An EphemeralJob's table shows each failure already. The cause goes under the heading.
    let is_shown = |diagnosis: &&Diagnosis| {
        matches!(outcome, Outcome::Workload(_)) || matches!(diagnosis.state, State::Stuck | State::Waiting)
    };
    match diagnosis.filter(is_shown).and_then(why::line) {
        Some(cause) => text.replacen('\n', &format!("\n{cause}\n"), 1),
        None => text,
    }
}

/// JSON for tools.
pub fn json(value: &impl serde::Serialize) -> anyhow::Result<String> {
    Ok(sanitize_json(&serde_json::to_string_pretty(value)?) + "\n")
}

/// The same, for a place within a larger text. `new_line` ends in that place's indentation.
fn nested_json(value: &impl serde::Serialize, new_line: &str) -> anyhow::Result<String> {
    Ok(json(value)?.trim_end().replace('\n', new_line))
}

#[cfg(test)]
mod tests;
