//! A JSON Patch against the object as it was sent, so that fields nobody here knows survive.

use json_patch::{AddOperation, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::Value;

use super::{Kind, Node};

#[derive(Default)]
pub struct Patch(Vec<PatchOperation>);

impl Patch {
    /// Sets a field, present or not, whose parent is an object.
    pub fn set(&mut self, field: Node<'_>, value: Value) {
        if field.parent().kind() == Kind::Object {
            self.0.push(PatchOperation::Add(AddOperation { path: field.path().pointer(), value }));
        }
    }

    /// Adds the parts of `defaults` that `field` lacks. An absent field's parent must exist.
    pub fn fill(&mut self, field: Node<'_>, defaults: Value) {
        match (field.kind(), defaults) {
            (Kind::Absent, defaults) => self.set(field, defaults),
            (Kind::Object, Value::Object(defaults)) => {
                for (key, default) in defaults {
                    self.fill(field.get(&key), default);
                }
            }
            _ => {}
        }
    }

    pub fn replace(&mut self, existing: Node<'_>, value: Value) {
        self.0.push(PatchOperation::Replace(ReplaceOperation { path: existing.path().pointer(), value }));
    }

    pub fn remove(&mut self, existing: Node<'_>) {
        self.0.push(PatchOperation::Remove(RemoveOperation { path: existing.path().pointer() }));
    }

    /// Puts `values` at the front of a list. This moves its items, so it comes after any change to them.
    pub fn prepend(&mut self, list: Node<'_>, values: Vec<Value>) {
        match list.kind() {
            _ if values.is_empty() => {}
            Kind::Absent => self.set(list, values.into()),
            Kind::List => {
                let front = list.path().pointer().with_trailing_token(0);
                let additions = values.into_iter().rev().map(|value| AddOperation { path: front.clone(), value });
                self.0.extend(additions.map(PatchOperation::Add));
            }
            _ => {}
        }
    }

    /// Puts back each field of `old` that `new` lacks or leaves empty and `wanted` picks, at any depth. List items are
    /// paired by position, unless their names differ.
    pub fn restore(&mut self, new: Node<'_>, old: Node<'_>, wanted: &impl Fn(Node<'_>) -> bool) {
        if new.is_identical_to(old) {
            return;
        }
        if new.kind() == Kind::Object {
            let kept = new.by_key();
            for stored in old.fields() {
                match kept.get(stored.key()).filter(|field| field.str() != Some("") || stored.is_empty()) {
                    Some(field) => self.restore(field, stored, wanted),
                    None if wanted(stored) => self.set(new.absent(stored.key()), stored.to_json()),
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

    pub fn operations(&self) -> &[PatchOperation] {
        &self.0
    }
}
