//! The stretch of time that a report is about.

use super::metadata::Timestamp;

/// The time that a run took.
#[derive(Clone, Copy)]
pub struct Period {
    pub start: Timestamp,
    /// `None` while it is running.
    pub end: Option<Timestamp>,
}

#[derive(Default)]
pub struct Window {
    since: Option<Timestamp>,
    until: Option<Timestamp>,
}

impl Window {
    /// `None` if it would end before it starts.
    pub fn new(since: Option<Timestamp>, until: Option<Timestamp>) -> Option<Self> {
        match (since, until) {
            (Some(since), Some(until)) if since > until => None,
            _ => Some(Self { since, until }),
        }
    }

    pub fn is_unbounded(&self) -> bool {
        self.since.is_none() && self.until.is_none()
    }

    /// Whether a run overlaps the window. One that never started is only in an unbounded one.
    pub fn keeps(&self, run: Option<Period>) -> bool {
        let Some(Period { start, end }) = run else { return self.is_unbounded() };
        let started_after = self.until.is_some_and(|until| until < start);
        let ended_before = self.since.zip(end).is_some_and(|(since, end)| end < since);
        !started_after && !ended_before
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ephemeral::targets::tests::at;

    #[test]
    fn keeps_every_run_that_overlaps_one_that_spans_it_included() {
        let window = Window { since: Some(at(10)), until: Some(at(20)) };
        for (start, end, is_kept) in [
            (0, Some(9), false),
            (0, Some(10), true),
            (12, Some(13), true),
            (0, Some(30), true),
            (0, None, true),
            (21, None, false),
        ] {
            assert_eq!(
                window.keeps(Some(Period { start: at(start), end: end.map(at) })),
                is_kept,
                "{start} to {end:?}"
            );
        }
        assert!(!window.keeps(None) && Window::default().keeps(None));
    }
}
