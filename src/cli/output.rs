//! Writing to standard output: colour only on a terminal, and a quiet end when the reader has gone.

use std::io::{ErrorKind, Write};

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
    _ = writeln!(std::io::stderr(), "note: {}", crate::text::words::harmless(text));
}
