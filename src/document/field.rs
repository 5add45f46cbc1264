//! A cursor on one field of a document, present or not.

use json_patch::jsonptr::PointerBuf;
use serde::{Serialize, Serializer};

use super::json_table::{Document, Value};
use super::{Path, SmallMap, Step};
use crate::text::words::clipped;

/// A label's key: a domain, a slash and a name. A longer key is cut, or every finding below it would copy it.
const LONGEST_VALID_KEY: usize = 253 + 1 + 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonType {
    Absent,
    Bool,
    Int,
    Float,
    Text,
    List,
    Object,
}

/// Reads the way Kubernetes decodes: null is absent, and an absent list, map or string is empty. A value of
/// the wrong type reads as absent too; the schema rule reports it, once.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    document: &'a Document<'a>,
    /// This value's entry or, if it is missing, that of its nearest ancestor.
    index: u32,
    /// Where paths start, so that they name the user's object and not the review around it.
    origin: u32,
    /// The first field on the way here that does not exist.
    missing: Option<&'a str>,
}

impl Document<'_> {
    pub fn root(&self) -> Field<'_> {
        Field { document: self, index: 0, origin: 0, missing: None }
    }
}

impl<'a> Field<'a> {
    /// The same value, with paths counted from here.
    pub fn as_origin(self) -> Self {
        Self { origin: self.index, ..self }
    }

    #[inline]
    pub fn get(self, key: &'a str) -> Self {
        let found = match self.value() {
            Value::Object { len, names } if names.may_have(key) => self.document.field(self.index, len, key),
            _ => None,
        };
        found.map_or_else(|| self.absent(key), |index| Self { index, ..self })
    }

    /// The field at a path of keys below this one.
    pub fn follow(self, path: &'a Path) -> Self {
        path.0.iter().fold(self, |field, step| match step {
            Step::Key(key) => field.get(key),
            Step::Index(index) => field.items().nth(*index).unwrap_or(field),
        })
    }

    /// The text of a field, by a name that need not live as long as the document.
    pub fn text_at(self, key: &str) -> Option<&'a str> {
        let Value::Object { len, .. } = self.value() else { return None };
        Self { index: self.document.field(self.index, len, key)?, ..self }.str()
    }

    /// The place of a field that is known not to be there.
    pub fn absent(self, key: &'a str) -> Self {
        Self { missing: self.missing.or(Some(key)), ..self }
    }

    pub fn json_type(self) -> JsonType {
        match self.value() {
            Value::Null => JsonType::Absent,
            Value::Bool(_) => JsonType::Bool,
            Value::Int(_) => JsonType::Int,
            Value::Float(_) => JsonType::Float,
            Value::Text(_) => JsonType::Text,
            Value::List { .. } => JsonType::List,
            Value::Object { .. } => JsonType::Object,
        }
    }

    pub fn exists(self) -> bool {
        self.json_type() != JsonType::Absent
    }

    pub fn present(self) -> Option<Self> {
        self.exists().then_some(self)
    }

    /// Absent, or a string, list or map with nothing in it.
    pub fn is_empty(self) -> bool {
        match self.value() {
            Value::Null => true,
            Value::Text(span) => span.len == 0,
            Value::List { len } | Value::Object { len, .. } => len == 0,
            Value::Bool(_) | Value::Int(_) | Value::Float(_) => false,
        }
    }

    pub fn filled(self) -> Option<Self> {
        (!self.is_empty()).then_some(self)
    }

    /// The number of items or fields.
    pub fn len(self) -> usize {
        match self.value() {
            Value::List { len } | Value::Object { len, .. } => len as usize,
            _ => 0,
        }
    }

    /// The number of values in it at any depth, itself included.
    pub fn value_count(self) -> usize {
        if self.missing.is_some() { 0 } else { (self.document.entry(self.index).end - self.index) as usize }
    }

    pub fn str(self) -> Option<&'a str> {
        match self.value() {
            Value::Text(span) => Some(self.document.text(span)),
            _ => None,
        }
    }

    pub fn text(self) -> &'a str {
        self.str().unwrap_or_default()
    }

    /// The text, or `default` where Kubernetes would fill it in.
    pub fn text_or(self, default: &'a str) -> &'a str {
        self.str().filter(|text| !text.is_empty()).unwrap_or(default)
    }

    pub fn int(self) -> Option<i64> {
        match self.value() {
            Value::Int(value) => Some(value),
            _ => None,
        }
    }

    pub fn float(self) -> Option<f64> {
        match self.value() {
            Value::Float(value) => Some(value),
            _ => None,
        }
    }

    pub fn bool(self) -> Option<bool> {
        match self.value() {
            Value::Bool(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_true(self) -> bool {
        self.bool() == Some(true)
    }

    pub fn items(self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        self.children(self.json_type() == JsonType::List)
    }

    /// The fields of an object or the entries of a map, without the null ones.
    pub fn fields(self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        self.children(self.json_type() == JsonType::Object).filter(|field| field.exists())
    }

    /// The field `key` of every item.
    pub fn each(self, key: &'a str) -> impl Iterator<Item = Self> + Clone + use<'a> {
        self.items().map(move |item| item.get(key))
    }

    /// The items by their `name`. The first of a name wins.
    pub fn by_name(self) -> SmallMap<&'a str, Self> {
        self.items().map(|item| (item.get("name").text(), item)).collect()
    }

    /// The name of this field; empty for a list item.
    pub fn key(self) -> &'a str {
        self.missing.unwrap_or_else(|| self.document.key(self.index))
    }

    pub fn parent(self) -> Self {
        let index = if self.missing.is_some() { self.index } else { self.document.entry(self.index).parent };
        Self { index, missing: None, ..self }
    }

    /// Where this is, for a message. The path of a missing field ends at the first step that does not exist.
    pub fn path(self) -> Path {
        self.path_with_keys_up_to(LONGEST_VALID_KEY)
    }

    /// Where this is, for a patch.
    pub fn pointer(self) -> PointerBuf {
        self.path_with_keys_up_to(usize::MAX).pointer()
    }

    fn path_with_keys_up_to(self, bytes: usize) -> Path {
        let key = |key: &str| Step::Key(clipped(key, bytes).to_owned());
        let mut steps: Vec<Step> = self.missing.map(key).into_iter().collect();
        let mut index = self.index;
        while index > self.origin {
            let entry = self.document.entry(index);
            steps.push(match self.document.entry(entry.parent).value {
                Value::List { .. } => Step::Index(entry.key.start as usize),
                _ => key(self.document.text(entry.key)),
            });
            index = entry.parent;
        }
        steps.reverse();
        Path(steps)
    }

    /// Identifies, within its document, this value or the nearest one above it.
    pub fn anchor(self) -> u32 {
        self.index
    }

    pub fn to_json(self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// Equal to the letter and in the same order: a quick test before comparing by meaning.
    pub fn is_identical_to(self, other: Field<'_>) -> bool {
        if !self.exists() || !other.exists() {
            return self.exists() == other.exists();
        }
        let (mine, theirs) = (self.document, other.document);
        let size = mine.entry(self.index).end - self.index;
        size == theirs.entry(other.index).end - other.index
            && (self.entries_written_alike(other, size)..size).all(|offset| {
                let (a, b) = (mine.entry(self.index + offset), theirs.entry(other.index + offset));
                let same_value = match (a.value, b.value) {
                    (Value::Text(a), Value::Text(b)) => mine.text(a) == theirs.text(b),
                    (Value::Object { len: a, .. }, Value::Object { len: b, .. }) => a == b,
                    (Value::List { len: a }, Value::List { len: b }) => a == b,
                    (Value::Int(a), Value::Int(b)) => a == b,
                    (Value::Bool(a), Value::Bool(b)) => a == b,
                    (Value::Float(a), Value::Float(b)) => a == b,
                    (Value::Null, Value::Null) => true,
                    _ => false,
                };
                let has_same_parent = a.parent.wrapping_sub(self.index) == b.parent.wrapping_sub(other.index);
                same_value && (offset == 0 || (has_same_parent && mine.text(a.key) == theirs.text(b.key)))
            })
    }

    /// How many of the first entries of two objects of `size` entries are the same bytes, which one comparison can show.
    fn entries_written_alike(self, other: Field<'_>, size: u32) -> u32 {
        let last_text =
            (1..size).rev().find(|offset| matches!(self.document.entry(self.index + offset).value, Value::Text(_)));
        let Some(last) = last_text else { return 0 };
        let written = self.document.written(self.index, last);
        if written.is_some() && written == other.document.written(other.index, last) { last + 1 } else { 0 }
    }

    fn value(self) -> Value {
        if self.missing.is_some() { Value::Null } else { self.document.entry(self.index).value }
    }

    fn children(self, wanted: bool) -> impl Iterator<Item = Self> + Clone + use<'a> {
        let end = if wanted { self.document.entry(self.index).end } else { 0 };
        let mut next = self.index + 1;
        std::iter::from_fn(move || {
            let index = next;
            (index < end).then(|| {
                next = self.document.entry(index).end;
                Self { index, ..self }
            })
        })
    }
}

/// Writes the value out with no copy of it in between.
impl Serialize for Field<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value() {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(value) => serializer.serialize_bool(value),
            Value::Int(value) => serializer.serialize_i64(value),
            Value::Float(value) => serializer.serialize_f64(value),
            Value::Text(_) => serializer.serialize_str(self.text()),
            Value::List { .. } => serializer.collect_seq(self.items()),
            Value::Object { .. } => serializer.collect_map(self.children(true).map(|field| (field.key(), field))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_first_bytes_do_not_make_objects_identical() {
        let are_identical = |pair: &str| {
            let document = Document::parse(pair.as_bytes()).unwrap();
            document.root().get("a").is_identical_to(document.root().get("b"))
        };
        assert!(are_identical(r#"{"a": {"x": {"y": "z"}, "n": 1}, "b": {"x": {"y": "z"}, "n": 1}}"#));
        assert!(are_identical(r#"{"a": {"x": "\u007a"}, "b": { "x":"z" }}"#));
        assert!(!are_identical(r#"{"a": {"x": {"y": "z"}, "n": 1}, "b": {"x": {"y": "z"}, "n": 2}}"#));
        assert!(!are_identical(r#"{"a": {"x": {"y": "z"}, "n": 1}, "b": {"x": {"y": "z", "n": 1}}}"#));
        assert!(!are_identical(r#"{"a": {"x": "z"}, "b": {"x": "zz"}}"#));
    }

    #[test]
    fn knows_its_path_from_the_origin() {
        let document = Document::parse(br#"{"object":{"spec":{"list":[0,{"labels":{"a/b":"c"}}]}}}"#).unwrap();
        let item = document.root().get("object").as_origin().get("spec").get("list").items().nth(1).unwrap();
        let label = item.get("labels").get("a/b");
        assert_eq!(label.path().to_string(), "spec.list[1].labels[a/b]");
        assert_eq!(label.pointer().as_str(), "/spec/list/1/labels/a~1b");
        assert_eq!(item.get("no").get("deeper").path().to_string(), "spec.list[1].no");
    }
}
