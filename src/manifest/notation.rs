//! Writing a value as YAML that kubectl reads back as the same value.

use serde_json::Value;

use super::scalar;
use crate::document::{Change, Edit, Path, Step};
use crate::text::words::clipped;

const MAX_SHOWN: usize = 200;

pub fn text(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./=".contains(&byte))
        && text.trim_start_matches('-').starts_with(|first: char| first.is_ascii_alphanumeric() || first == '/')
        && scalar::literal(text).is_none()
 // Other readers take 2024-01-01 for a date.
 && !(text.starts_with(|first: char| first.is_ascii_digit()) && text.contains('-'));
    if is_plain { text.to_owned() } else { Value::from(text).to_string() }
}

/// On one line.
pub fn flow(value: &Value) -> String {
    match value {
        Value::String(string) => text(string),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let fields: Vec<String> =
                fields.iter().map(|(key, value)| format!("{}: {}", text(key), flow(value))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        other => other.to_string(),
    }
}

/// The lines of one field of a map.
pub(super) fn field_lines(key: &str, value: &Value) -> Vec<String> {
    let below: Vec<String> = match value {
        Value::Object(fields) => fields.iter().flat_map(|(key, value)| field_lines(key, value)).collect(),
        Value::Array(items) if items.iter().any(Value::is_object) => items.iter().flat_map(item_lines).collect(),
        _ => Vec::new(),
    };
    if below.is_empty() {
        return vec![format!("{}: {}", text(key), flow(value))];
    }
    [format!("{}:", text(key))].into_iter().chain(below.iter().map(|line| format!("  {line}"))).collect()
}

/// The lines of one item of a list.
pub(super) fn item_lines(item: &Value) -> Vec<String> {
    let Some(fields) = item.as_object().filter(|fields| !fields.is_empty()) else {
        return vec![format!("- {}", flow(item))];
    };
    let lines = fields.iter().flat_map(|(key, value)| field_lines(key, value));
    lines.enumerate().map(|(number, line)| format!("{} {line}", if number == 0 { '-' } else { ' ' })).collect()
}

/// Edits as a few lines for a person to read.
pub fn preview(edits: &[Edit]) -> Vec<String> {
    let (mut lines, mut last_parent) = (Vec::new(), None);
    for edit in edits {
        let Some((last, parent)) = edit.path.0.split_last() else { continue };
        if last_parent.replace(parent) != Some(parent) && !parent.is_empty() {
            lines.push(format!("# in {}", Path(parent.to_vec())));
        }
        let name = Path(vec![last.clone()]);
        lines.extend(match (&edit.change, last) {
            (Change::Set(value), Step::Key(key)) => field_lines(key, value),
            (Change::Append(item), Step::Key(key)) => field_lines(key, &Value::Array(vec![item.clone()])),
            (Change::Set(value) | Change::Append(value), Step::Index(_)) => {
                vec![format!("- {}  # in place of {name}", flow(value))]
            }
            (Change::Remove, _) => vec![format!("# remove {name}")],
            (Change::Rename(key), _) => vec![format!("# rename {name} to {}", text(key))],
        });
    }
    lines
        .into_iter()
        .map(|line| if line.len() > MAX_SHOWN { format!("{}...", clipped(&line, MAX_SHOWN)) } else { line })
        .collect()
}
