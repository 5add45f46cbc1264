//! Cutting an object down to what is known not to be confidential, so that it can be written to a file.
//!
//! `fields.yaml` and `messages.yaml` list what stays. A field that Kubernetes gains later is left out until it is listed.

mod family;
mod fields;
mod messages;
mod pattern;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value};

pub use self::family::family;
use self::fields::{ALLOW_LIST, Rule};
use crate::api::marker;
use crate::api::pod_spec::ALWAYS_FAILS;

type Object = Map<String, Value>;

/// The variables that say who owns a container.
const MARKERS: [&str; 3] = [marker::JOB_ID, marker::OWNER_NAME, marker::REQUESTED_BY];

pub fn redacted(object: &Object) -> Object {
    let of_its_kind = match ALLOW_LIST.kinds.rule_for(text_of(object, "kind")) {
        Some(Rule::Fields(fields)) => Some(fields),
        _ => None,
    };
    kept_fields(object, |name| of_its_kind.and_then(|own| own.rule_for(name)).or(ALLOW_LIST.every_kind.rule_for(name)))
}

fn kept_fields<'r>(object: &Object, rule_for: impl Fn(&str) -> Option<&'r Rule>) -> Object {
    let mut kept = Object::new();
    for (name, value) in object {
        let value = match rule_for(name) {
            Some(rule) => kept_value(value, rule, object),
            None => (value.is_number() || value.is_boolean()).then(|| value.clone()),
        };
        kept.extend(value.map(|value| (name.clone(), value)));
    }
    kept
}

/// A value of a shape that its rule does not expect is left out, so nothing is kept that the list does not describe.
fn kept_value(value: &Value, rule: &Rule, parent: &Object) -> Option<Value> {
    let is_scalar = |value: &Value| !value.is_array() && !value.is_object();
    match (rule, value) {
        (_, Value::Null) => None,
        (_, Value::Array(items)) => {
            let items = items.iter().filter(|item| !item.is_array());
            Some(items.filter_map(|item| kept_value(item, rule, parent)).collect())
        }
        (Rule::Fields(fields), Value::Object(object)) => Some(kept_fields(object, |name| fields.rule_for(name)).into()),
        (Rule::Keep, Value::Object(map)) => map.values().all(is_scalar).then(|| value.clone()),
        (Rule::Fields(_), _) | (_, Value::Object(_)) => None,
        (Rule::Keep, _) => Some(value.clone()),
        (Rule::Variable, _) if MARKERS.contains(&text_of(parent, "name")) => Some(value.clone()),
        (Rule::Probe, Value::String(word)) if ALWAYS_FAILS.contains(&word.as_str()) => Some(value.clone()),
        (Rule::Mask | Rule::Variable | Rule::Probe, _) if value != "" => Some(messages::MASK.into()),
        (Rule::Mask | Rule::Variable | Rule::Probe | Rule::Empty, _) => Some("".into()),
        (Rule::Message, _) => {
            let reasons = ["reason", "type", "state"].map(|name| text_of(parent, name));
            Some(messages::redacted(value.as_str()?, &reasons).into())
        }
    }
}

fn text_of<'a>(object: &'a Object, name: &str) -> &'a str {
    object.get(name).and_then(Value::as_str).unwrap_or_default()
}
