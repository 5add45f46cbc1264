//! A JSON text parsed once into one flat table that borrows its strings.
//!
//! Typed structs would stop at the first wrong type, drop unknown fields and allocate for every string. A
//! table keeps whatever was sent, costs one allocation, and lets any value find its own path afterwards,
//! so rules carry no path around. The parsing itself is serde_json's.

use std::collections::HashMap;
use std::fmt;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// Bounds the table at 32 MiB. The largest JobSet that etcd can store holds about a fifth of this.
const MAX_VALUES: usize = 1 << 20;
const MAX_DEPTH: usize = 100;
/// An object with more fields than this gets an index, so that no look-up costs as much as the object is wide.
const WIDE: u32 = 48;
/// That of `request.object.metadata.annotations`. A template's are deeper, even in an object with no review around it.
const OWN_ANNOTATIONS_DEPTH: usize = 4;

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("it is not UTF-8: {0}")]
    Encoding(#[from] std::str::Utf8Error),
    #[error("it is not JSON: {0}")]
    Syntax(serde_json::Error),
    #[error("it exceeds a limit: {0}")]
    Limit(serde_json::Error),
}

/// A string's place: in the source or, counting on from the source's end, in the unescaped text.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub start: u32,
    pub len: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Span),
    List { len: u32 },
    Object { len: u32, names: NameFilter },
}

/// One bit for each of an object's field names, by its length and first letter. Rules mostly ask for fields that are
/// not there, and this answers without a scan.
#[derive(Clone, Copy, Default)]
pub(super) struct NameFilter(u64);

impl NameFilter {
    #[inline]
    fn bit(name: &str) -> u64 {
        let first = name.as_bytes().first().copied().unwrap_or_default();
        1 << ((usize::from(first) + name.len() % 64 * 11) % 64)
    }

    #[inline]
    pub fn may_have(self, name: &str) -> bool {
        self.0 & Self::bit(name) != 0
    }

    fn add(&mut self, name: &str) {
        self.0 |= Self::bit(name);
    }
}

/// One value. Its descendants follow it in the table, up to `end`.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// The field's name. For a list item, `start` is its index.
    pub key: Span,
    pub value: Value,
    pub parent: u32,
    pub end: u32,
}

pub struct Document<'s> {
    source: &'s str,
    unescaped: String,
    entries: Vec<Entry>,
    /// The fields of each wide object, in the order of their names.
    indexes: HashMap<u32, Box<[u32]>>,
}

impl<'s> Document<'s> {
    pub fn parse(bytes: &'s [u8]) -> Result<Self, ParseError> {
        let source = std::str::from_utf8(bytes)?;
        if u32::try_from(source.len().saturating_mul(2)).is_err() {
            return Err(ParseError::Limit(de::Error::custom("larger than 2 GiB")));
        }
        // A value takes about 13 bytes, and half of a stored object is not read.
        let expected_values = (source.len() / 24).min(1 << 14);
        let entries = Vec::with_capacity(expected_values);
        let mut document = Self { source, unescaped: String::new(), entries, indexes: HashMap::new() };
        let mut json = serde_json::Deserializer::from_str(source);
        let root = Builder { document: &mut document, key: Span::default(), parent: 0, depth: 0 };
        match root.deserialize(&mut json).and_then(|()| json.end()) {
            Ok(()) => Ok(document),
            Err(error) if error.is_data() => Err(ParseError::Limit(error)),
            Err(error) => Err(ParseError::Syntax(error)),
        }
    }

    pub(super) fn entry(&self, index: u32) -> &Entry {
        const NOTHING: Entry = Entry { key: Span { start: 0, len: 0 }, value: Value::Null, parent: 0, end: u32::MAX };
        self.entries.get(index as usize).unwrap_or(&NOTHING)
    }

    pub(super) fn text(&self, span: Span) -> &str {
        let (text, start) = match (span.start as usize).checked_sub(self.source.len()) {
            Some(start) => (self.unescaped.as_str(), start),
            None => (self.source, span.start as usize),
        };
        text.get(start..start + span.len as usize).unwrap_or_default()
    }

    /// The source of an object, from its first key to the end of the text that is `offset` entries on. `None` if either
    /// has an escape, and so is not in the source.
    pub(super) fn written(&self, object: u32, offset: u32) -> Option<&[u8]> {
        let (Value::Object { .. }, Value::Text(last)) = (self.entry(object).value, self.entry(object + offset).value)
        else {
            return None;
        };
        let source = self.source.as_bytes();
        let is_borrowed = (last.start as usize) < source.len();
        source
            .get(self.entry(object + 1).key.start as usize..last.start as usize + last.len as usize)
            .filter(|_| is_borrowed)
    }

    /// The entry of the field `key` of the object at `object`, which has `len` fields.
    pub(super) fn field(&self, object: u32, len: u32, key: &str) -> Option<u32> {
        if len > WIDE {
            return self.field_by_index(object, key);
        }
        // No function is hotter, and a plain loop takes fewer steps than `children`.
        let mut child = object + 1;
        for _ in 0..len {
            let entry = self.entries.get(child as usize)?;
            if self.is(entry.key, key) {
                return Some(child);
            }
            child = entry.end;
        }
        None
    }

    #[cold]
    fn field_by_index(&self, object: u32, key: &str) -> Option<u32> {
        let index = self.indexes.get(&object)?;
        let position = index.partition_point(|field| self.key(*field) < key);
        index.get(position).copied().filter(|field| self.key(*field) == key)
    }

    #[cold]
    fn add_index(&mut self, object: u32) {
        let mut fields: Box<[u32]> = self.children(object).collect();
        fields.sort_by_key(|field| self.key(*field));
        self.indexes.insert(object, fields);
    }

    #[inline]
    pub(super) fn children(&self, parent: u32) -> impl Iterator<Item = u32> + Clone {
        let (mut next, end) = (parent + 1, self.entry(parent).end);
        std::iter::from_fn(move || {
            let child = next;
            (child < end).then(|| {
                next = self.entry(child).end;
                child
            })
        })
    }

    pub(super) fn key(&self, field: u32) -> &str {
        self.text(self.entry(field).key)
    }

    /// Most fields differ in their length, and the rest are compared as bytes, which spares a search for boundaries.
    #[inline]
    fn is(&self, span: Span, text: &str) -> bool {
        let start = span.start as usize;
        span.len as usize == text.len()
            && match self.source.as_bytes().get(start..start + text.len()) {
                Some(written) => written.first() == text.as_bytes().first() && written == text.as_bytes(),
                None => self.text(span) == text,
            }
    }

    fn span_of_borrowed(&self, text: &str) -> Span {
        Span { start: text.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr()) as u32, len: text.len() as u32 }
    }

    fn span_of_copy(&mut self, text: &str) -> Span {
        let start = self.source.len() + self.unescaped.len();
        self.unescaped.push_str(text);
        Span { start: start as u32, len: text.len() as u32 }
    }
}

/// Appends one value and its descendants to the table.
struct Builder<'d, 's> {
    document: &'d mut Document<'s>,
    key: Span,
    parent: u32,
    depth: usize,
}

impl<'s> Builder<'_, 's> {
    fn push<E: de::Error>(&mut self, value: Value) -> Result<u32, E> {
        let entries = &mut self.document.entries;
        if entries.len() >= MAX_VALUES {
            return Err(E::custom(format_args!("more than {MAX_VALUES} values")));
        }
        if self.depth > MAX_DEPTH {
            return Err(E::custom(format_args!("nested more than {MAX_DEPTH} levels deep")));
        }
        let index = entries.len() as u32;
        entries.push(Entry { key: self.key, value, parent: self.parent, end: index + 1 });
        Ok(index)
    }

    fn leaf<E: de::Error>(mut self, value: Value) -> Result<(), E> {
        self.push(value).map(drop)
    }

    fn child(&mut self, key: Span, parent: u32) -> Builder<'_, 's> {
        Builder { document: self.document, key, parent, depth: self.depth + 1 }
    }

    fn close(&mut self, index: u32, value: Value) {
        let end = self.document.entries.len() as u32;
        if let Some(entry) = self.document.entries.get_mut(index as usize) {
            entry.value = value;
            entry.end = end;
        }
    }
}

impl<'s> DeserializeSeed<'s> for Builder<'_, 's> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'s>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'s> Visitor<'s> for Builder<'_, 's> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.leaf(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.leaf(Value::Bool(value))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.leaf(Value::Int(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.leaf(i64::try_from(value).map_or(Value::Float(value as f64), Value::Int))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        // The API server stores 2.0 as 2.
        let is_whole = value.fract() == 0.0 && value.abs() < 2f64.powi(53);
        self.leaf(if is_whole { Value::Int(value as i64) } else { Value::Float(value) })
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'s str) -> Result<(), E> {
        let span = self.document.span_of_borrowed(text);
        self.leaf(Value::Text(span))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        let span = self.document.span_of_copy(text);
        self.leaf(Value::Text(span))
    }

    fn visit_seq<A: SeqAccess<'s>>(mut self, mut items: A) -> Result<(), A::Error> {
        let index = self.push(Value::Null)?;
        let mut len = 0;
        while items.next_element_seed(self.child(Span { start: len, len: 0 }, index))?.is_some() {
            len += 1;
        }
        self.close(index, Value::List { len });
        Ok(())
    }

    fn visit_map<A: MapAccess<'s>>(mut self, mut fields: A) -> Result<(), A::Error> {
        let index = self.push(Value::Null)?;
        // Together these are often two thirds of an object, and no rule reads them.
        let unread = match self.document.text(self.key) {
            "metadata" => Some("managedFields"),
            "annotations" if self.depth <= OWN_ANNOTATIONS_DEPTH => {
                Some("kubectl.kubernetes.io/last-applied-configuration")
            }
            _ => None,
        };
        let (mut len, mut names) = (0, NameFilter::default());
        while let Some(key) = fields.next_key_seed(Key { document: self.document, names: &mut names })? {
            if unread.is_some_and(|unread| self.document.is(key, unread)) {
                fields.next_value::<IgnoredAny>()?;
            } else {
                fields.next_value_seed(self.child(key, index))?;
                len += 1;
            }
        }
        self.close(index, Value::Object { len, names });
        if len > WIDE {
            self.document.add_index(index);
        }
        Ok(())
    }
}

struct Key<'d, 's> {
    document: &'d mut Document<'s>,
    names: &'d mut NameFilter,
}

impl<'s> DeserializeSeed<'s> for Key<'_, 's> {
    type Value = Span;

    fn deserialize<D: de::Deserializer<'s>>(self, deserializer: D) -> Result<Span, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'s> Visitor<'s> for Key<'_, 's> {
    type Value = Span;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field name")
    }

    fn visit_borrowed_str<E>(self, text: &'s str) -> Result<Span, E> {
        self.names.add(text);
        Ok(self.document.span_of_borrowed(text))
    }

    fn visit_str<E>(self, text: &str) -> Result<Span, E> {
        self.names.add(text);
        Ok(self.document.span_of_copy(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_every_value_except_managed_fields() {
        let text = r#"{"a\n":["",-1,1.5,null,{"é":"\u003c"}],"metadata":{"managedFields":[{}],"name":"n"}}"#;
        let document = Document::parse(text.as_bytes()).unwrap();
        let expected = serde_json::json!({"a\n": ["", -1, 1.5, null, {"é": "<"}], "metadata": {"name": "n"}});
        assert_eq!(document.root().to_json(), expected);
    }

    #[test]
    fn finds_a_field_however_its_name_is_written() {
        let document = Document::parse(br#"{"":0,"name":1,"\u0069mage":2,"\u00e9":3}"#).unwrap();
        let found = ["", "name", "image", "é", "node"].map(|key| document.root().get(key).int());
        assert_eq!(found, [Some(0), Some(1), Some(2), Some(3), None]);
    }

    #[test]
    fn finds_every_field_of_a_wide_object() {
        let fields: Vec<String> = (0..500).rev().map(|number| format!("\"k{number}\":{number}")).collect();
        let text = format!("{{{}}}", fields.join(","));
        let document = Document::parse(text.as_bytes()).unwrap();
        assert!((0..500).all(|number| document.root().get(&format!("k{number}")).int() == Some(number)));
        assert!(!document.root().get("k500").exists());
    }

    #[test]
    fn tells_limits_from_bad_syntax() {
        let error = |text: &[u8]| Document::parse(text).err().unwrap().to_string();
        assert!(error("[".repeat(200).as_bytes()).contains("nested more than 100 levels"));
        assert!(error(format!("[{}0]", "0,".repeat(MAX_VALUES)).as_bytes()).contains("more than 1048576 values"));
        assert!(error(b"{\"a\":").starts_with("it is not JSON"));
        assert!(error(b"\"\xff\"").starts_with("it is not UTF-8"));
    }
}
