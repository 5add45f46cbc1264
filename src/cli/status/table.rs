//! Aligned columns, durations and timeline bars.

use anstyle::Style;

use crate::api::Timestamp;
use crate::render::{BOLD, DIM, GREEN, RED, YELLOW};
use crate::text::words::harmless;

const BAR: i64 = 20;

/// A start, and an end unless it is still running.
pub type Span = Option<(Timestamp, Option<Timestamp>)>;

pub fn colour_of(state: &str) -> Style {
    match state {
        "Succeeded" | "Completed" => GREEN,
        "Failed" | "Error" => RED,
        "Running" => YELLOW,
        "LeftOut" | "Queued" | "NotEntered" => DIM,
        _ => Style::new(),
    }
}

pub fn table<const N: usize>(headings: [&str; N], rows: Vec<(Style, [String; N])>) -> String {
    let rows: Vec<(Style, [String; N])> = [(BOLD, headings.map(str::to_owned))]
        .into_iter()
        .chain(rows)
        .map(|(style, cells)| (style, cells.map(|cell| harmless(&cell))))
        .collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|(_, cells)| cells[column].chars().count()).max().unwrap_or(0));
    let line = |(style, cells): &(Style, [String; N])| {
        let padded: String =
            cells.iter().zip(widths).map(|(cell, width)| format!("{cell:<0$}  ", width.min(300))).collect();
        format!("{style}{}{style:#}\n", padded.trim_end())
    };
    rows.iter().map(line).collect()
}

pub fn duration(span: Span, now: Timestamp) -> String {
    match span.map(|(start, end)| end.unwrap_or(now).duration_since(start).as_secs().max(0)) {
        None => "-".to_owned(),
        Some(seconds @ ..60) => format!("{seconds}s"),
        Some(seconds @ ..3600) => format!("{}m{:02}s", seconds / 60, seconds % 60),
        Some(seconds) => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// One bar for each span, all on the scale from the first start to the last end.
pub fn timeline(spans: &[Span], now: Timestamp) -> Vec<String> {
    let seconds = |span: &Span| span.map(|(start, end)| (start.as_second(), end.unwrap_or(now).as_second()));
    let first = spans.iter().filter_map(seconds).map(|(start, _)| start).min().unwrap_or(0);
    let length = (spans.iter().filter_map(seconds).map(|(_, end)| end).max().unwrap_or(0) - first).max(1);
    let bar = |(start, end): (i64, i64)| {
        let from = ((start - first) * BAR / length).min(BAR - 1);
        let filled = from..((end - first) * BAR / length).max(from + 1);
        (0..BAR).map(|cell| if filled.contains(&cell) { '█' } else { '·' }).collect()
    };
    spans.iter().map(|span| seconds(span).map(bar).unwrap_or_default()).collect()
}
