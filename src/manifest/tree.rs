//! A cursor over the table. It follows aliases and merge keys, and of two equal keys it takes the last, as kubectl does.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::node_table::{Entry, Kind, Span, Table};
use super::scalar;
use crate::document::{Path, Step};

#[derive(Clone, Copy)]
pub struct Tree<'a> {
    source: &'a str,
    table: &'a Table,
    /// Where it is written, which may be as an alias.
    index: u32,
}

impl<'a> Tree<'a> {
    pub fn new(source: &'a str, table: &'a Table, index: u32) -> Self {
        Self { source, table, index }
    }

    pub fn documents(source: &'a str, table: &'a Table) -> impl Iterator<Item = Self> {
        Self::new(source, table, 0).siblings_until(table.len())
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    fn target(self) -> u32 {
        let written = self.table.entry(self.index);
        if written.kind == Kind::Alias { written.extent } else { self.index }
    }

    fn entry(self) -> Entry {
        self.table.entry(self.target())
    }

    pub fn span(self) -> Span {
        self.table.span(self.entry())
    }

    pub fn source(self) -> &'a str {
        self.source
    }

    /// Of an alias, where the alias itself is.
    pub fn written_start(self) -> usize {
        self.table.entry(self.index).start as usize
    }

    pub fn is_alias(self) -> bool {
        self.target() != self.index
    }

    /// Whether a change here would also be one in another place.
    pub fn is_shared(self) -> bool {
        self.table.aliased.contains(&self.target())
    }

    /// A null that is not written as a word.
    pub fn is_left_empty(self) -> bool {
        let Span { start, end } = self.span();
        self.is_null()
            && !self.is_alias()
            && self.source.get(start..end).is_none_or(|written| !written.contains(['~', 'n', 'N']))
    }

    pub fn is_map(self) -> bool {
        self.entry().kind == Kind::Map
    }

    pub fn is_list(self) -> bool {
        self.entry().kind == Kind::List
    }

    pub fn is_scalar(self) -> bool {
        !self.is_map() && !self.is_list()
    }

    pub fn is_null(self) -> bool {
        self.literal().is_some_and(|value| value.is_null())
    }

    /// In quotes, and so in JSON, `<<` is a key like any other.
    pub fn is_merge_key(self) -> bool {
        self.entry().kind == Kind::Bare && self.content() == "<<"
    }

    fn content(self) -> &'a str {
        self.table.content(self.entry(), self.source)
    }

    fn literal(self) -> Option<Value> {
        let is_literal = matches!(self.entry().kind, Kind::Literal | Kind::CopiedLiteral);
        is_literal.then(|| scalar::resolve(self.content()))
    }

    /// Empty for anything but a string.
    pub fn text(self) -> &'a str {
        if matches!(self.entry().kind, Kind::Bare | Kind::Quoted | Kind::CopiedText) { self.content() } else { "" }
    }

    /// What a key is called in JSON.
    pub fn name(self) -> Cow<'a, str> {
        self.literal().map_or(self.text().into(), |value| value.to_string().into())
    }

    /// The value of a key.
    pub fn value(self) -> Self {
        self.at(self.index + 1)
    }

    fn siblings_until(self, end: u32) -> impl Iterator<Item = Self> {
        let next = move |tree: &Self| Some(tree.at(tree.table.after(tree.index)));
        std::iter::successors(Some(self), next).take_while(move |tree| tree.index < end)
    }

    fn children_if(self, kind: Kind) -> impl Iterator<Item = Self> {
        let end = if self.entry().kind == kind { self.entry().extent } else { 0 };
        self.at(self.target() + 1).siblings_until(end)
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children_if(Kind::List)
    }

    /// A map's keys as they are written, with repeats and merge keys.
    pub fn written_keys(self) -> impl Iterator<Item = Self> {
        self.children_if(Kind::Map).step_by(2)
    }

    /// What the value of a merge key names: itself, or its items.
    pub fn merged(self) -> impl Iterator<Item = Self> {
        self.items().chain((!self.is_list()).then_some(self))
    }

    /// Visits this map and those merged into it.
    fn for_each_source(self, visit: &mut impl FnMut(Self)) {
        visit(self);
        for key in self.written_keys().filter(|key| key.is_merge_key()) {
            key.value().merged().for_each(|map| map.for_each_source(visit));
        }
    }

    /// Visits the keys so that each overrides those before it. In a list of merged maps, the first wins.
    fn for_each_key(self, visit: &mut impl FnMut(Self)) {
        for key in self.written_keys() {
            if key.is_merge_key() {
                let maps: Vec<u32> = key.value().merged().map(|map| map.index).collect();
                maps.into_iter().rev().for_each(|map| self.at(map).for_each_key(visit));
            } else {
                visit(key);
            }
        }
    }

    /// The keys that count, in the order of their names.
    fn keys(self) -> impl Iterator<Item = Self> {
        let mut keys = Vec::new();
        self.for_each_key(&mut |key| keys.push(key.index));
        keys.reverse();
        keys.sort_by_key(|key| self.at(*key).name());
        keys.dedup_by_key(|key| self.at(*key).name());
        keys.into_iter().map(move |key| self.at(key))
    }

    /// This walks the whole map, so it is for a few names and not for each of them.
    fn key(self, name: &str) -> Option<Self> {
        let mut found = None;
        self.for_each_key(&mut |key| {
            if key.name() == name {
                found = Some(key);
            }
        });
        found
    }

    pub fn get(self, name: &str) -> Option<Self> {
        self.key(name).map(Self::value)
    }

    pub fn text_of(self, name: &str) -> &'a str {
        self.get(name).map_or("", Self::text)
    }

    /// Where to point for a field: at a scalar's value unless `at_key`, and at the key of anything else. A field
    /// that is missing is pointed at through its nearest parent.
    pub fn locate(self, path: &Path, at_key: bool) -> Self {
        let (mut tree, mut heading) = (self, self.heading());
        for step in &path.0 {
            let next = match step {
                Step::Key(name) => tree.key(name).map(|key| (key.value(), key)),
                Step::Index(index) => tree.items().nth(*index).map(|item| (item, item.heading())),
            };
            let Some(next) = next else { return heading };
            (tree, heading) = next;
        }
        if tree.is_scalar() && !tree.is_null() && !at_key { tree } else { heading }
    }

    fn heading(self) -> Self {
        self.written_keys().next().unwrap_or(self)
    }

    /// Visits each key, at any depth, that repeats one of its own map: its path, the earlier key and itself.
    pub fn for_each_repeat(self, path: &mut Path, visit: &mut impl FnMut(&Path, Span, Span)) {
        for (index, item) in self.items().enumerate().filter(|(_, item)| !item.is_scalar()) {
            path.0.push(Step::Index(index));
            item.for_each_repeat(path, visit);
            path.0.pop();
        }
        self.for_each_source(&mut |map| {
            for (earlier, key) in map.repeats() {
                path.0.push(Step::Key(key.name().into_owned()));
                visit(path, earlier.span(), key.span());
                path.0.pop();
            }
        });
        for key in self.keys().filter(|key| !key.value().is_scalar()) {
            path.0.push(Step::Key(key.name().into_owned()));
            key.value().for_each_repeat(path, visit);
            path.0.pop();
        }
    }

    fn repeats(self) -> impl Iterator<Item = (Self, Self)> {
        let mut keys: Vec<u32> = self.written_keys().filter(|key| !key.is_merge_key()).map(|key| key.index).collect();
        keys.sort_by_key(|key| self.at(*key).name());
        let neighbours = (1..keys.len()).map(move |second| (self.at(keys[second - 1]), self.at(keys[second])));
        neighbours.filter(|(earlier, key)| earlier.name() == key.name())
    }
}

impl Serialize for Tree<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_list() {
            serializer.collect_seq(self.items())
        } else if self.is_map() {
            serializer.collect_map(self.keys().map(|key| (key.name(), key.value())))
        } else if let Some(literal) = self.literal() {
            literal.serialize(serializer)
        } else {
            serializer.serialize_str(self.text())
        }
    }
}
