//! `--since` and `--until`.

use anyhow::ensure;

use crate::api::Timestamp;
use crate::cli::options::duration;

#[derive(clap::Args, Default)]
pub struct Window {
    /// Keep the runs that had not ended by this time: RFC 3339, or an age such as 10m
    #[arg(long, env = "JOBGATE_SINCE", value_name = "TIME", value_parser = moment)]
    since: Option<Timestamp>,
    /// Keep the runs that had started by this time
    #[arg(long, env = "JOBGATE_UNTIL", value_name = "TIME", value_parser = moment)]
    until: Option<Timestamp>,
}

fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let ago = || Timestamp::now().checked_sub(duration(text).ok()?).ok();
    text.parse()
        .ok()
        .or_else(ago)
        .ok_or("write a time such as 2026-01-31T12:00:00Z, or an age in s, m or h, such as 10m or 48h")
}

impl Window {
    pub fn check(&self) -> anyhow::Result<()> {
        ensure!(
            self.since.zip(self.until).is_none_or(|(since, until)| since <= until),
            "--since is later than --until"
        );
        Ok(())
    }

    /// Whether a run overlaps the window. One with no end is still going, and one with no start is in no window.
    pub fn keeps(&self, start: Option<Timestamp>, end: Option<Timestamp>) -> bool {
        let overlaps = |start| {
            self.until.is_none_or(|until| start <= until) && self.since.zip(end).is_none_or(|(since, end)| since <= end)
        };
        start.map_or(self.since.is_none() && self.until.is_none(), overlaps)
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
            assert_eq!(window.keeps(Some(at(start)), end.map(at)), is_kept, "{start} to {end:?}");
        }
        assert!(!window.keeps(None, None) && Window::default().keeps(None, None));
    }
}
