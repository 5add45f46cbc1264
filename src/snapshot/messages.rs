//! The allow-list of messages, as `messages.yaml` has it.

use std::sync::LazyLock;

use serde::Deserialize;

use super::pattern;

/// Stands in for text that is left out.
pub const MASK: &str = "redacted";

/// If the file could not be read, which a test rules out, nothing would be kept.
static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| parse().unwrap_or_default());

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    #[serde(rename = "for")]
    reasons: String,
    #[serde(default)]
    through: Vec<String>,
    #[serde(default)]
    with: Vec<String>,
    #[serde(default)]
    after_a_quote: Option<String>,
}

pub fn parse() -> Result<Vec<Entry>, serde_saphyr::Error> {
    serde_saphyr::from_str(include_str!("messages.yaml"))
}

impl Entry {
    fn is_for(&self, reason: &str) -> bool {
        self.reasons.split_whitespace().any(|pattern| pattern::matches(pattern, reason))
    }

    fn mask_for(&self, message: &str) -> String {
        let ending = self.after_a_quote.as_ref().filter(|ending| message.ends_with(&format!("\" {ending}")));
        ending.map_or(MASK.to_owned(), |ending| format!("\"{MASK}\" {ending}"))
    }

    fn kept_part<'a>(&self, message: &'a str) -> Option<&'a str> {
        if self.through.is_empty() {
            let is_known = self.with.is_empty() || self.with.iter().any(|phrase| message.contains(phrase));
            return is_known.then_some(message);
        }
        let ends = self.through.iter().filter_map(|phrase| Some(message.find(phrase)? + phrase.len()));
        message.get(..ends.min()?)
    }
}

/// What may be kept of a message, given the reason, type and state beside it.
pub fn redacted(message: &str, reasons: &[&str]) -> String {
    let mut entries = ENTRIES.iter().filter(|entry| reasons.iter().any(|reason| entry.is_for(reason)));
    match entries.find_map(|entry| Some((entry, entry.kept_part(message)?))) {
        _ if message.is_empty() => String::new(),
        Some((_, part)) if part.len() == message.len() => without_url_secrets(part),
        Some((entry, part)) => format!("{}: {}", without_url_secrets(part), entry.mask_for(message)),
        None => MASK.to_owned(),
    }
}

/// A registry's errors quote signed URLs.
fn without_url_secrets(message: &str) -> String {
    let ends_a_url = |character: char| character.is_whitespace() || character == '"';
    let mut kept = String::with_capacity(message.len());
    let mut rest = message;
    while let Some((before, after)) = rest.split_once("://") {
        let (url, after_url) = after.split_at(after.find(ends_a_url).unwrap_or(after.len()));
        let url = url.split(['?', '#']).next().unwrap_or_default();
        let (authority, path) = url.split_at(url.find('/').unwrap_or(url.len()));
        let host = authority.rsplit('@').next().unwrap_or_default();
        kept.extend([before, "://", host, path]);
        rest = after_url;
    }
    kept + rest
}
