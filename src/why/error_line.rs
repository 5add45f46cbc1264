//! The one line of a failed container's log that says what went wrong.
//!
//! It is seldom the last. A launcher ends with its own summary, and the other ranks then report that they lost a peer.

use std::collections::BTreeMap;

use super::known_errors::{self, KnownError};

/// How much of a log's end is searched.
pub const SEARCHED_LINES: usize = 2000;
/// An unknown exception this soon after a known error is taken to follow from it.
const AFTERMATH_LINES: usize = 60;
/// What a launcher raises because a rank has failed.
const LAUNCHER_EXCEPTIONS: [&str; 5] =
    ["ChildFailedError", "SignalException", "ProcessRaisedException", "ProcessExitedException", "CalledProcessError"];

#[derive(Clone, Copy)]
pub struct ErrorLine<'a> {
    pub text: &'a str,
    pub known: Option<&'static KnownError>,
    number: usize,
}

impl ErrorLine<'_> {
    pub fn may_come_from_a_peer(&self) -> bool {
        self.known.is_some_and(|known| known.may_come_from_a_peer)
    }
}

/// What one process has printed so far.
#[derive(Default)]
struct Rank<'a> {
    is_in_a_traceback: bool,
    /// The last, since it went on after any earlier one.
    own_error: Option<ErrorLine<'a>>,
}

/// A progress bar redraws its line, and only its last state is of use.
pub fn lines(log: &str) -> impl DoubleEndedIterator<Item = &str> {
    log.lines().map(|line| line.trim_end().rsplit('\r').next().unwrap_or(line))
}

pub fn find(log: &str) -> Option<ErrorLine<'_>> {
    let mut ranks: BTreeMap<Option<u32>, Rank<'_>> = BTreeMap::new();
    let mut first_from_a_peer = None;
    for (number, text) in lines(log).enumerate() {
        let (rank, said) = split_rank(text);
        let rank = ranks.entry(rank).or_default();
        let exception = exception_name(said).filter(|name| rank.is_in_a_traceback || name.ends_with("Error"));
        rank.is_in_a_traceback = said.starts_with("Traceback (") || (rank.is_in_a_traceback && exception.is_none());
        let is_source_code = rank.is_in_a_traceback && said.starts_with(' ');
        let is_the_launchers = exception.is_some_and(|name| LAUNCHER_EXCEPTIONS.iter().any(|it| name.ends_with(it)));
        if is_source_code || is_the_launchers || said.to_lowercase().contains("retrying") {
            continue;
        }

        let line = ErrorLine { text, known: known_errors::find(said), number };
        let is_aftermath = rank.own_error.is_some_and(|it| it.known.is_some() && number - it.number <= AFTERMATH_LINES);
        if line.may_come_from_a_peer() {
            first_from_a_peer.get_or_insert(line);
        } else if !is_aftermath && (line.known.is_some() || exception.is_some()) {
            rank.own_error = Some(line);
        }
    }
    let of_the_blamed_rank = blamed_rank(log).and_then(|rank| ranks.get(&Some(rank))?.own_error);
    let earliest = || ranks.values().filter_map(|rank| rank.own_error).min_by_key(|line| line.number);
    of_the_blamed_rank.or_else(earliest).or(first_from_a_peer)
}

/// Splits off a prefix such as `[rank3]: ` or `[default3]:`.
fn split_rank(line: &str) -> (Option<u32>, &str) {
    let split = || {
        let (label, rest) = line.strip_prefix('[')?.split_once("]:")?;
        let rank = label.trim_start_matches(|c: char| c.is_ascii_alphabetic()).parse().ok()?;
        Some((Some(rank), rest.strip_prefix(' ').unwrap_or(rest)))
    };
    split().unwrap_or((None, line))
}

/// The start of a line such as `torch.OutOfMemoryError: ...`.
fn exception_name(line: &str) -> Option<&str> {
    let name = line.split(':').next()?;
    let is_an_identifier = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '.');
    let class = name.rsplit('.').next()?;
    (is_an_identifier && class.starts_with(|c: char| c.is_ascii_uppercase())).then_some(name)
}

/// The rank that torchrun's summary says failed first.
fn blamed_rank(log: &str) -> Option<u32> {
    let (_, summary) = log.rsplit_once("Root Cause (first observed failure)")?;
    let row = summary.lines().find_map(|line| line.trim_start().strip_prefix("rank "))?;
    row.trim_start_matches([' ', ':']).split(' ').next()?.parse().ok()
}

#[cfg(test)]
mod tests;
