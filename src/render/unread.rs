//! What could not be read, as text.

use super::style::DIM;
use crate::facts::Unread;
use crate::text::sanitize::sanitize_for_terminal;

/// A paragraph for the end of a report. The reasons are mostly alike, so it gives only the fullest.
pub fn text(unread: &Unread) -> String {
    let Some(reason) = unread.iter().map(|(_, reason)| reason).max_by_key(|reason| reason.len()) else {
        return String::new();
    };
    let kinds: Vec<&str> = unread.iter().map(|(plural, _)| plural).collect();
    let kinds = sanitize_for_terminal(&kinds.join(", "));
    format!(
        "\nThe answer may be incomplete, because these could not be read: {kinds}.\n  {DIM}Reason: {}{DIM:#}\n",
        sanitize_for_terminal(reason)
    )
}

/// One for each kind, for a tool that shows single lines.
pub fn sentences(unread: &Unread) -> impl Iterator<Item = String> {
    unread.iter().map(|(plural, reason)| {
        sanitize_for_terminal(&format!("Could not read {plural}, so the rules that need them did not run: {reason}"))
    })
}
