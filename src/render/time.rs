//! Durations and timeline bars.

use crate::api::window::Period;
use crate::api::{SignedDuration, Timestamp};

const BAR_CELLS: i64 = 20;

/// Two units at most, the second padded as in `2m05s`, which jiff's printer cannot do.
pub fn duration(period: Option<Period>, now: Timestamp) -> String {
    let Some(Period { start, end }) = period else { return "-".to_owned() };
    let took = end.unwrap_or(now).duration_since(start).max(SignedDuration::ZERO);
    match (took.as_hours(), took.as_mins() % 60, took.as_secs() % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m{seconds:02}s"),
        (hours, minutes, _) => format!("{hours}h{minutes:02}m"),
    }
}

/// One bar for each period, all on the scale from the first start to the last end.
pub fn timeline(periods: &[Option<Period>], now: Timestamp) -> Vec<String> {
    let start_of = |period: &Period| period.start.as_second();
    let end_of = |period: &Period| period.end.unwrap_or(now).as_second();
    let first = periods.iter().flatten().map(start_of).min().unwrap_or(0);
    let last = periods.iter().flatten().map(end_of).max().unwrap_or(0);
    let cell_at = |second: i64| (second - first) * BAR_CELLS / (last - first).max(1);

    let mut bars = Vec::new();
    for period in periods {
        bars.push(match period {
            Some(period) => bar(cell_at(start_of(period)), cell_at(end_of(period))),
            None => String::new(),
        });
    }
    bars
}

/// At least one cell is filled.
fn bar(from: i64, to: i64) -> String {
    let from = from.min(BAR_CELLS - 1);
    let filled = from..to.max(from + 1);
    (0..BAR_CELLS).map(|cell| if filled.contains(&cell) { '█' } else { '·' }).collect()
}
