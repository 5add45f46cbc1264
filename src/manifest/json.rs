//! Fills the table from JSON.
//!
//! A YAML parser will not do. It refuses characters such as U+0080, and takes U+0085 for the end of a line. serde_json
//! checks the syntax but gives no positions, so a second pass finds where each value starts and ends.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{IgnoredAny, Visitor};

use super::Unreadable;
use super::node_table::{Kind, MAX_DEPTH, Span, Table};

/// The documents up to the first fault, and that fault. `None` if the text is not JSON.
pub fn read(text: &str) -> Option<(Table, Option<Unreadable>)> {
    if !is_json(text) {
        return None;
    }
    let mut table = Table::for_text(text);
    // The entries of the lists and maps that have not ended yet.
    let mut open: Vec<u32> = Vec::new();
    let mut start = 0;
    while let Some(rest @ [first, ..]) = text.as_bytes().get(start..) {
        let span = Span { start, end: start + token_length(rest) };
        let written = text.get(span.start..span.end)?;
        match first {
            b'{' | b'[' if open.len() == MAX_DEPTH => {
                table.finish(*open.first()?);
                return Some((table, Some(Unreadable::too_deep(span))));
            }
            b'{' | b'[' => {
                open.push(table.len());
                table.push(if *first == b'{' { Kind::Map } else { Kind::List }, start, table.len() + 1);
            }
            b'}' | b']' => table.close(open.pop()?),
            b'"' => table.push_scalar(&unquoted(written)?, false, span, text),
            _ if is_in_a_literal(first) => table.push_scalar(written, true, span, text),
            _ => {}
        }
        start = span.end;
    }
    table.finish(table.len());
    Some((table, None))
}

/// kubectl also takes objects one after another, as jq prints them.
fn is_json(text: &str) -> bool {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    text.trim_start().starts_with(['{', '[']) && values.all(|value| value.is_ok())
}

/// A literal is a number, `true`, `false` or `null`.
fn is_in_a_literal(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.')
}

/// Of the string, literal or single sign that valid JSON goes on with.
fn token_length(rest: &[u8]) -> usize {
    if !rest.starts_with(b"\"") {
        return rest.iter().take_while(|byte| is_in_a_literal(byte)).count().max(1);
    }
    let mut position = 1;
    while let Some(byte) = rest.get(position).filter(|byte| **byte != b'"') {
        position += if *byte == b'\\' { 2 } else { 1 };
    }
    position + 1
}

fn unquoted(string: &str) -> Option<Cow<'_, str>> {
    if string.contains('\\') {
        serde_json::Deserializer::from_str(string).deserialize_bytes(LossyText).ok().map(Cow::Owned)
    } else {
        string.get(1..string.len() - 1).map(Cow::Borrowed)
    }
}

/// Half of a surrogate pair is valid JSON and no valid text. Kubernetes replaces it, where a `String` would refuse it.
struct LossyText;

impl Visitor<'_> for LossyText {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::document::{Path, Step};
    use crate::manifest::Manifest;

    fn objects(text: &str) -> Vec<Value> {
        let (manifest, fault) = Manifest::read(text.to_owned());
        assert_eq!(fault.map(|fault| fault.problem), None);
        let mut found = Vec::new();
        manifest.for_each_object(|object| {
            found.push(serde_json::from_str(&object.ok().unwrap().to_json().unwrap()).unwrap());
        });
        found
    }

    #[test]
    fn reads_every_character_as_it_is_written() {
        let text: String = ('\0'..='\u{ffff}').chain(['\u{1f600}', char::MAX]).collect();
        let object = json!({"metadata": {}, "value": text, text.clone(): "a long key"});
        assert!(objects(&object.to_string()) == [object.clone()]);
        assert!(objects(&json!([object]).to_string()) == [object]);
    }

    #[test]
    fn reads_what_yaml_would_take_for_something_else() {
        for text in [
            r#"{"a": "\ud83d\ude00 \/ \\", "b": "\\\""}"#,
            "{\"a\": \"x \u{85} y\u{2028} z\"}",
            r#"{"<<": {"a": 1}, "b": {"<<": 2}}"#,
            "{\"a\"\n\t:\r\n[-1, 2.5E+3, true, null, {}, [], \"\", \"1\", \"no\"]}",
        ] {
            assert_eq!(objects(text), [serde_json::from_str::<Value>(text).unwrap()]);
        }
    }

    #[test]
    fn replaces_half_of_a_surrogate_pair() {
        let read = objects(r#"{"a": "x\ud83dy"}"#);
        assert_eq!(read[0]["a"].as_str().unwrap().replace('\u{fffd}', ""), "xy");
    }

    #[test]
    fn knows_where_a_value_is() {
        let text = r#"{"é": "\n", "a": [1, "two"]}"#;
        let mut found = None;
        Manifest::read(text.to_owned()).0.for_each_object(|object| {
            found = Some(object.ok().unwrap().locate(&Path(vec![Step::Key("a".into()), Step::Index(1)]), false));
        });
        assert_eq!(found.map(|span| &text[span.start..span.end]), Some("\"two\""));
    }

    #[test]
    fn refuses_deep_nesting() {
        let fault = |depth| Manifest::read("[".repeat(depth) + &"]".repeat(depth)).1.map(|fault| fault.problem);
        assert_eq!([fault(64), fault(65)], [None, Some("this is nested more than 64 levels deep".to_owned())]);
    }
}
