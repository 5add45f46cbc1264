//! Log lines, on standard error.

use std::io::IsTerminal;

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub enum Format {
    Text,
    Json,
}

pub fn start(format: Format, level: tracing::Level) {
    // Libraries stay quiet: theirs can quote whole objects.
    let filter = Targets::new().with_target("jobgate", level);
    let lines =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    let is_coloured = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let logs = tracing_subscriber::registry().with(filter);
    match format {
        Format::Text => logs.with(lines.with_ansi(is_coloured)).init(),
        Format::Json => logs.with(lines.json().flatten_event(true)).init(),
    }
}
