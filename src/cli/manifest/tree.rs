//! A document whose values know where in the file they were written.

use std::rc::Rc;

use serde::{Serialize, Serializer};

use crate::field::{Path, Step};

/// A stretch of a file. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub line: usize,
    pub column: usize,
    pub start: usize,
    pub end: usize,
}

/// An alias shares its anchor's tree.
pub struct Tree {
    pub(super) content: Content,
    pub place: Place,
    /// Roughly its bytes as JSON, with every alias expanded.
    pub(super) weight: usize,
    pub(super) height: usize,
}

pub(super) enum Content {
    Scalar(serde_json::Value),
    List(Vec<Rc<Tree>>),
    Map(Vec<Field>),
}

#[derive(Clone)]
pub(super) struct Field {
    pub key: String,
    pub key_place: Place,
    pub value: Rc<Tree>,
}

impl Tree {
    fn field(&self, key: &str) -> Option<&Field> {
        if let Content::Map(fields) = &self.content { fields.iter().find(|field| field.key == key) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Rc<Tree>> {
        self.field(key).map(|field| &field.value)
    }

    pub fn text(&self, key: &str) -> &str {
        match self.get(key).map(|value| &value.content) {
            Some(Content::Scalar(value)) => value.as_str().unwrap_or_default(),
            _ => "",
        }
    }

    pub fn items(&self) -> Option<&[Rc<Tree>]> {
        if let Content::List(items) = &self.content { Some(items) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Scalar(serde_json::Value::Null))
    }

    /// Where to point for a field: at a scalar's value unless `at_key`, and at the key of anything else. A field
    /// that is missing is pointed at through its nearest parent.
    pub fn locate(&self, path: &Path, at_key: bool) -> Place {
        let (mut tree, mut place) = (self, self.heading());
        for step in &path.0 {
            let next = match step {
                Step::Key(key) => tree.field(key).map(|field| (&*field.value, field.key_place)),
                Step::Index(index) => {
                    tree.items().and_then(|items| items.get(*index)).map(|item| (&**item, item.heading()))
                }
            };
            let Some(next) = next else { return place };
            (tree, place) = next;
        }
        if matches!(tree.content, Content::Scalar(_)) && !tree.is_null() && !at_key { tree.place } else { place }
    }

    fn heading(&self) -> Place {
        if let Content::Map(fields) = &self.content {
            fields.first().map_or(self.place, |field| field.key_place)
        } else {
            self.place
        }
    }
}

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.content {
            Content::Scalar(value) => value.serialize(serializer),
            Content::List(items) => serializer.collect_seq(items),
            Content::Map(fields) => serializer.collect_map(fields.iter().map(|field| (&field.key, &field.value))),
        }
    }
}
