//! Writing to standard output: colour only on a terminal, and a quiet end when the reader has gone.

use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};

use crate::field::words::is_unsafe_to_print;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const BLUE: Style = AnsiColor::Blue.on_default().bold();

/// Returns whether anybody is still reading.
pub fn print(text: &str) -> anyhow::Result<bool> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        written => Ok(written.map(|()| true)?),
    }
}

/// Text from a manifest or a cluster, with the same number of characters and no power over a terminal or a CI log.
pub fn harmless(text: &str) -> String {
    let replace = |character| match character {
        '\t' => ' ',
        _ if is_unsafe_to_print(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    // Runners look for `##[command]` anywhere in a line.
    text.chars().map(replace).collect::<String>().replace("##[", "##(")
}

/// Harmless text that a POSIX shell takes as one word.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    if is_plain { text.to_owned() } else { format!("'{}'", harmless(text).replace('\'', r"'\''")) }
}

/// JSON for tools. serde_json leaves some terminal controls unescaped.
pub fn json(value: &impl serde::Serialize) -> anyhow::Result<String> {
    let mut text = String::new();
    for character in serde_json::to_string_pretty(value)?.replace("##[", "##\\u005b").chars().chain(['\n']) {
        match character {
            '\u{7f}'.. if is_unsafe_to_print(character) => text.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => text.push(character),
        }
    }
    Ok(text)
}
