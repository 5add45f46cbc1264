//! What envsubst, Helm, Jinja and their like, or the reader of a how-to, were meant to replace.

use crate::text::words::clipped;

const MAX_LENGTH: usize = 100;

/// What opens it, what may be inside, and what closes it.
type Form = (&'static str, fn(&str) -> bool, &'static str);

const FORMS: [Form; 14] = [
    ("${{", is_one_line, "}}"),
    ("${", is_one_line, "}"),
    ("$(", is_one_line, ")"),
    ("{{", is_one_line, "}}"),
    ("{%", is_one_line, "%}"),
    ("<%", is_one_line, "%>"),
    ("[[", is_name, "]]"),
    ("((", is_name, "))"),
    ("%(", is_name, ")s"),
    ("<", is_name, ">"),
    ("{", is_name, "}"),
    ("%", is_upper_case_name, "%"),
    ("@", is_upper_case_name, "@"),
    ("__", is_upper_case_name, "__"),
];

/// The first one that starts near enough to the front for a message to show it.
pub fn first_in(text: &str) -> Option<&str> {
    (0..MAX_LENGTH).find_map(|start| at_start_of(text.get(start..)?))
}

/// The one that this byte is part of.
pub fn around(text: &str, offset: usize) -> Option<&str> {
    let mut starts = offset.saturating_sub(MAX_LENGTH)..=offset;
    starts.find_map(|start| at_start_of(text.get(start..)?).filter(|found| start + found.len() > offset))
}

fn at_start_of(text: &str) -> Option<&str> {
    let text = clipped(text, MAX_LENGTH);
    let enclosed = FORMS.iter().find_map(|(open, fits, close)| {
        let (inside, _) = text.strip_prefix(open)?.split_once(close)?;
        text.get(..open.len() + inside.len() + close.len()).filter(|_| fits(inside))
    });
    enclosed.or_else(|| {
        let variable = text.strip_prefix('$')?.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
        text.get(..=variable.len()).filter(|_| is_name(variable))
    })
}

fn is_one_line(text: &str) -> bool {
    !text.is_empty() && !text.contains(['\n', '\r'])
}

fn is_name(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-. ".contains(c))
}

fn is_upper_case_name(text: &str) -> bool {
    is_name(text) && !text.contains(|c: char| c.is_ascii_lowercase() || c == ' ')
}
