//! A JSON Patch against the object as it was sent, so that fields nobody here knows survive.

use serde::Serialize;
use serde_json::Value;

use super::{Field, JsonType};

/// Operations past this size are left out. etcd could not store the result of many more.
pub const MAX_PATCH: usize = 1 << 20;
/// The markers of a pod with two containers.
const USUAL_PATCH: usize = 4 << 10;

/// Held as the JSON that is sent, which is a tenth of the size of the same operations as values.
#[derive(Default)]
pub struct Patch {
    /// The operations, with commas between them.
    json: Vec<u8>,
    is_cut_short: bool,
}

#[derive(Serialize)]
struct Operation<'a, T> {
    op: &'static str,
    path: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<T>,
}

impl Patch {
    /// Sets a field, present or not, whose parent is an object.
    pub fn set(&mut self, field: Field<'_>, value: impl Serialize) {
        if field.parent().json_type() == JsonType::Object {
            self.push_at("add", field, Some(value));
        }
    }

    /// Adds the parts of `defaults` that `field` lacks. An absent field's parent must exist.
    pub fn fill(&mut self, field: Field<'_>, defaults: Value) {
        match (field.json_type(), defaults) {
            (JsonType::Absent, defaults) => self.set(field, defaults),
            (JsonType::Object, Value::Object(defaults)) => {
                for (key, default) in defaults {
                    self.fill(field.get(&key), default);
                }
            }
            _ => {}
        }
    }

    pub fn replace(&mut self, existing: Field<'_>, value: impl Serialize) {
        self.push_at("replace", existing, Some(value));
    }

    pub fn remove(&mut self, existing: Field<'_>) {
        self.push_at("remove", existing, None::<()>);
    }

    /// Puts `values` at the front of a list. This moves its items, so it comes after any change to them.
    pub fn prepend(&mut self, list: Field<'_>, values: &[impl Serialize]) {
        match list.json_type() {
            _ if values.is_empty() => {}
            JsonType::Absent => self.set(list, values),
            JsonType::List => {
                let front = list.pointer().with_trailing_token(0);
                for value in values.iter().rev() {
                    self.push(Operation { op: "add", path: front.as_str(), value: Some(value) });
                }
            }
            _ => {}
        }
    }

    /// Puts back each field of `old` that `new` lacks or leaves empty and `wanted` picks, at any depth. List items are
    /// paired by position, unless their names differ.
    pub fn restore(&mut self, new: Field<'_>, old: Field<'_>, wanted: &impl Fn(Field<'_>) -> bool) {
        if new.is_identical_to(old) {
            return;
        }
        if new.json_type() == JsonType::Object {
            for stored in old.fields() {
                match new.get(stored.key()).present().filter(|field| field.str() != Some("") || stored.is_empty()) {
                    Some(field) => self.restore(field, stored, wanted),
                    None if wanted(stored) => self.set(new.absent(stored.key()), stored),
                    None => {}
                }
            }
        }
        for (item, stored) in new.items().zip(old.items()) {
            if item.get("name").is_empty() || item.get("name").text() == stored.get("name").text() {
                self.restore(item, stored, wanted);
            }
        }
    }

    /// Whether operations were left out to stay within [`MAX_PATCH`].
    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// The JSON Patch document, unless there is nothing to change.
    pub fn to_json(&self) -> Option<Vec<u8>> {
        (!self.json.is_empty()).then(|| [b"[", self.json.as_slice(), b"]"].concat())
    }

    fn push_at(&mut self, op: &'static str, field: Field<'_>, value: Option<impl Serialize>) {
        if !self.is_cut_short {
            self.push(Operation { op, path: field.pointer().as_str(), value });
        }
    }

    fn push(&mut self, operation: Operation<'_, impl Serialize>) {
        if self.is_cut_short {
            return;
        }
        let before = self.json.len();
        if before > 0 {
            self.json.push(b',');
        } else {
            self.json.reserve(USUAL_PATCH);
        }
        if serde_json::to_writer(&mut self.json, &operation).is_err() || self.json.len() > MAX_PATCH {
            self.json.truncate(before);
            self.is_cut_short = true;
        }
    }
}
