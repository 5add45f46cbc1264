//! Changes an object anywhere that a schema has a field.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::schemas::{Root, Schemas};
use super::values::{MAP_KEYS, NUMBERS, QUANTITIES, WORDS};
use crate::rig::{items, text};

/// What a CRD keeps of a template's metadata, less the namespace, which would move an object out of the test's.
const METADATA: [&str; 4] = ["labels", "annotations", "finalizers", "name"];

pub struct Mutant<'a> {
    pub base: &'a Value,
    pub object: Value,
    /// The changes, in words.
    pub changes: String,
}

struct Mutator<'a> {
    schemas: &'a Schemas,
    rng: Rng,
    /// The strings of the object, so that changes also make duplicates and valid references.
    own_words: Vec<String>,
}

/// One of the bases, with one to three changes under the roots. It draws again until `is_wanted`.
pub fn mutant<'a>(
    schemas: &Schemas,
    bases: &'a [Value],
    roots: &[Root],
    seed: u64,
    is_wanted: impl Fn(&Value) -> bool,
) -> Mutant<'a> {
    let mut mutator = Mutator { schemas, rng: Rng::with_seed(seed), own_words: Vec::new() };
    loop {
        let base = mutator.pick(bases);
        let mut object = base.clone();
        let changes: Vec<String> =
            (0..*mutator.pick(&[1, 1, 1, 2, 2, 3])).map(|_| mutator.change(&mut object, roots)).collect();
        if is_wanted(&object) {
            return Mutant { base, object, changes: changes.join(", ") };
        }
    }
}

impl Mutator<'_> {
    fn pick<'v, T>(&mut self, choices: &'v [T]) -> &'v T {
        &choices[self.rng.usize(..choices.len())]
    }

    fn change(&mut self, object: &mut Value, roots: &[Root]) -> String {
        let places = self.schemas.places(object, roots);
        self.own_words =
            places.iter().filter_map(|(pointer, _)| Some(object.pointer(pointer)?.as_str()?.to_owned())).collect();
        // An object counts once for every few fields that it could have, so that absent fields are reached too.
        let weight = |field: &Value| {
            1 + self.schemas.resolve(field).0["properties"].as_object().map_or(0, |fields| fields.len() / 3)
        };
        let weighted: Vec<_> = places.iter().flat_map(|place| std::iter::repeat_n(place, weight(place.1))).collect();
        let (pointer, field) = *self.pick(&weighted);
        let ((schema, name), value) = (self.schemas.resolve(field), object.pointer_mut(pointer).unwrap());
        let is_root = roots.iter().any(|(root, _)| root == pointer);

        let what = match (value, self.rng.u32(..40)) {
            (value, 0) if !is_root => {
                *value = self.pick(&[json!(true), json!(7), json!("text"), json!([1]), json!({"a": []})]).clone();
                format!("= {value}")
            }
            (Value::Object(fields), 1..=8) if !fields.is_empty() => {
                let key = fields.keys().nth(self.rng.usize(..fields.len())).unwrap().clone();
                fields.remove(&key);
                format!("- {key}")
            }
            (Value::Object(fields), _) if schema["type"] == "object" => {
                let (key, added) = self.field(schema, name, 0);
                let what = format!("+ {key}: {added}");
                fields.insert(key, added);
                what
            }
            (Value::Array(list), 1..=10) => format!("- {} items", list.drain(..).count()),
            (Value::Array(list), roll) if schema["type"] == "array" => {
                let item = if roll < 20 && !list.is_empty() {
                    self.pick(list).clone()
                } else {
                    self.generate(&schema["items"], 0)
                };
                list.push(item.clone());
                format!("+ {item}")
            }
            (value, _) => {
                *value = self.generate(field, 0);
                format!("= {value}")
            }
        };
        format!("{pointer} {what}")
    }

    /// Any one field of an object, or an entry of a map.
    fn field(&mut self, schema: &Value, name: &str, depth: u32) -> (String, Value) {
        let Some(fields) = schema["properties"].as_object() else {
            let key = if self.rng.u32(..5) == 0 { *self.pick(&WORDS) } else { *self.pick(&MAP_KEYS) };
            return (key.to_owned(), self.generate(&schema["additionalProperties"], depth));
        };
        let keys: Vec<&String> =
            fields.keys().filter(|key| name != "ObjectMeta" || METADATA.contains(&key.as_str())).collect();
        let key = *self.pick(&keys);
        (key.clone(), self.generate(&fields[key], depth))
    }

    /// Deeper values are more often plausible, or nothing with several fields would ever be valid.
    fn generate(&mut self, field: &Value, depth: u32) -> Value {
        let (schema, name) = self.schemas.resolve(field);
        let is_plausible = self.rng.u32(..10) < if depth == 0 { 4 } else { 8 };
        match (name, text(&schema["type"])) {
            ("Quantity", _) => json!(self.pick(&QUANTITIES)),
            ("IntOrString", _) if self.rng.bool() => json!(self.pick(&NUMBERS)),
            (_, "boolean") => json!(self.rng.bool()),
            (_, "integer") if is_plausible => json!(self.rng.u32(1..5)),
            (_, "integer") if self.rng.u32(..20) == 0 => json!(1u64 << 31),
            (_, "integer") => json!(self.pick(&NUMBERS)),
            (_, "array") => {
                (0..*self.pick(&[0, 1, 1, 1, 2])).map(|_| self.generate(&schema["items"], depth + 1)).collect()
            }
            (_, "object") => {
                let required = items(&schema["required"])
                    .iter()
                    .map(|key| (text(key).to_owned(), &schema["properties"][text(key)]));
                let mut fields: Map<String, Value> =
                    required.map(|(key, field)| (key, self.generate(field, depth + 1))).collect();
                for _ in 0..self.rng.u32(..if depth < 5 { 3 } else { 1 }) {
                    fields.extend([self.field(schema, name, depth + 1)]);
                }
                fields.into()
            }
            _ => self.word(items(&schema["enum"]), is_plausible),
        }
    }

    fn word(&mut self, known: &[Value], is_plausible: bool) -> Value {
        match self.rng.u32(..10) {
            _ if is_plausible && !known.is_empty() => self.pick(known).clone(),
            _ if is_plausible => json!(format!("name{}", self.rng.u32(..3))),
            0..=2 if !self.own_words.is_empty() => json!(self.own_words[self.rng.usize(..self.own_words.len())]),
            3 => json!("x".repeat(*self.pick(&[15, 16, 63, 64, 253, 254]))),
            4 if !known.is_empty() => json!(text(self.pick(known)).to_lowercase()),
            _ => json!(self.pick(&WORDS)),
        }
    }
}
