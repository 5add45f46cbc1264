//! A label selector as `kubectl -l` takes it.

use serde_json::{Value, json};

use crate::text::format::{LABEL_VALUE, QUALIFIED_NAME};
use crate::text::words::Quoted;

/// The selector in the form that an object holds.
pub fn parse(text: &str) -> Result<Value, String> {
    let mut is_in_set = false;
    let terms = text.split(|character| {
        if matches!(character, '(' | ')') {
            is_in_set = character == '(';
        }
        character == ',' && !is_in_set
    });
    let mut selector = json!({});
    let mut expressions = Vec::new();
    for term in terms {
        let Some((key, operator, values)) = requirement(term.trim()).filter(|(key, _, values)| is_valid(key, values))
        else {
            return Err(format!(
                "{} is not a valid selector; write it like app=shop, app!=shop, app, !app or app in (a,b)",
                Quoted(term)
            ));
        };
        match (operator, values.as_slice()) {
            ("In", [value]) if selector["matchLabels"][key].is_null() => selector["matchLabels"][key] = json!(value),
            (_, []) => expressions.push(json!({"key": key, "operator": operator})),
            _ => expressions.push(json!({"key": key, "operator": operator, "values": values})),
        }
    }
    if !expressions.is_empty() {
        selector["matchExpressions"] = expressions.into();
    }
    Ok(selector)
}

fn is_valid(key: &str, values: &[&str]) -> bool {
    (QUALIFIED_NAME.accepts)(key) && values.iter().all(|value| (LABEL_VALUE.accepts)(value))
}

fn requirement(term: &str) -> Option<(&str, &'static str, Vec<&str>)> {
    if let Some((head, set)) = term.split_once('(') {
        let values = set.strip_suffix(')')?.split(',').map(str::trim).collect();
        return match head.trim_end().rsplit_once(' ')? {
            (key, "in") => Some((key.trim(), "In", values)),
            (key, "notin") => Some((key.trim(), "NotIn", values)),
            _ => None,
        };
    }
    for (sign, operator) in [("!=", "NotIn"), ("==", "In"), ("=", "In")] {
        if let Some((key, value)) = term.split_once(sign) {
            return Some((key.trim(), operator, vec![value.trim()]));
        }
    }
    match term.strip_prefix('!') {
        Some(key) => Some((key.trim(), "DoesNotExist", Vec::new())),
        None => Some((term, "Exists", Vec::new())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_every_form() {
        assert_eq!(
            parse("a=1, a==2,b notin (x, y),!c").unwrap(),
            json!({"matchLabels": {"a": "1"}, "matchExpressions": [
                {"key": "a", "operator": "In", "values": ["2"]},
                {"key": "b", "operator": "NotIn", "values": ["x", "y"]},
                {"key": "c", "operator": "DoesNotExist"},
            ]})
        );
    }

    #[test]
    fn rejects_a_malformed_selector() {
        for wrong in ["", "a=1,", "a in (x", "a of (x)", "a=b=c", "a b"] {
            assert!(parse(wrong).is_err(), "{wrong}");
        }
    }
}
