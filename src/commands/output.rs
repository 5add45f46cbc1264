//! Writing to standard output: colour only on a terminal, and a quiet end when the reader has gone.

use std::io::{ErrorKind, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The exit code for bad usage, unreadable input, or a failure to start.
pub const TROUBLE: u8 = 2;

/// The values of `-o`.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Returns whether anybody is still reading.
pub fn print(text: &str) -> anyhow::Result<bool> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        written => Ok(written.map(|()| true)?),
    }
}

/// Says on standard error what a command could not do, where that is no failure.
pub fn note(text: &str) {
    _ = writeln!(std::io::stderr(), "note: {}", crate::text::sanitize::sanitize_for_terminal(text));
}

/// Shows on a terminal how many objects have been read, and clears itself when it is dropped.
pub fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} reading the cluster: {human_pos} objects");
    let spinner = ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    spinner.enable_steady_tick(Duration::from_millis(200));
    spinner.with_finish(ProgressFinish::AndClear)
}

/// Shows on a terminal how many pods are done, and clears itself when it is dropped.
pub fn bar(doing: &'static str, pods: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len} pods, {elapsed}");
    let bar = ProgressBar::new(pods as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.enable_steady_tick(Duration::from_millis(200));
    bar.with_message(doing).with_finish(ProgressFinish::AndClear)
}
