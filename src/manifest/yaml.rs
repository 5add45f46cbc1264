//! Fills the table from a YAML parser's events.

use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarStyle};

use super::node_table::{Kind, MAX_DEPTH, Span, Table};
use super::tree::Tree;
use super::{Unreadable, placeholder, scalar};
use crate::text::words::Plain;

/// What aliases may add to one file, in bytes of JSON.
const MAX_EXPANSION: usize = 16 << 20;

/// The documents up to the first fault, and that fault.
pub fn read(text: &str) -> (Table, Option<Unreadable>) {
    let mut builder = Builder { text, table: Table::for_text(text), ..Builder::default() };
    let outcome = builder.read();
    builder.table.finish(builder.complete);
    (builder.table, outcome.err())
}

/// A value, measured with every alias in it expanded.
#[derive(Clone, Copy)]
struct Measured {
    index: u32,
    /// Roughly its bytes as JSON.
    weight: usize,
    height: usize,
}

/// A list or map that has not ended yet.
struct Open {
    so_far: Measured,
    anchor: usize,
    is_map: bool,
    /// In a map, the key whose value comes next.
    key: Option<u32>,
}

#[derive(Default)]
struct Builder<'a> {
    text: &'a str,
    table: Table,
    /// How many entries belong to documents that have ended.
    complete: u32,
    open: Vec<Open>,
    anchors: HashMap<usize, Measured>,
    expansion: usize,
}

impl Builder<'_> {
    fn read(&mut self) -> Result<(), Unreadable> {
        let in_text = |span: granit_parser::Span| {
            let bytes = span.byte_range().unwrap_or_default();
            Span { start: bytes.start, end: bytes.end }
        };
        // The parser would have to buffer comments to report them, and refuses a long run of them.
        let mut options = granit_parser::Options::default();
        options.set_emit_comments(false);
        for event in Parser::new_from_str_with_options(self.text, options) {
            let (event, span) = event.map_err(|error| {
                let span = in_text(granit_parser::Span::empty(*error.marker()));
                let hint = placeholder::around(self.text, span.start).map(|found| {
                    format!("; render {} if it is an unrendered placeholder, and otherwise quote it", Plain(found))
                });
                Unreadable::at(span, format!("this is not valid YAML: {}{}", error.info(), hint.unwrap_or_default()))
            })?;
            self.take(event, in_text(span))?;
        }
        Ok(())
    }

    fn take(&mut self, event: Event<'_>, span: Span) -> Result<(), Unreadable> {
        let index = self.table.len();
        match event {
            Event::Scalar(content, style, anchor, tag) => {
                let is_resolved = tag.map_or(style == ScalarStyle::Plain, |tag| {
                    ["int", "float", "bool", "null"].contains(&tag.suffix())
                });
                let is_literal = is_resolved && scalar::literal(&content).is_some();
                self.table.push_scalar(&content, is_literal, span, self.text);
                self.add(Measured { index, weight: content.len() + 8, height: 0 }, anchor, span)
            }
            Event::Alias(anchor) => {
                let Some(&target) = self.anchors.get(&anchor) else {
                    return Err(Unreadable::at(span, "this alias refers to something that contains it"));
                };
                self.expansion += target.weight;
                if self.expansion > MAX_EXPANSION {
                    return Err(Unreadable::at(
                        span,
                        format!("aliases expand to more than {} MiB", MAX_EXPANSION >> 20),
                    ));
                }
                self.table.aliased.insert(target.index);
                self.table.push(Kind::Alias, span.start, target.index);
                self.add(Measured { index, ..target }, 0, span)
            }
            Event::SequenceStart(_, anchor, _) | Event::MappingStart(_, anchor, _) => {
                let is_map = matches!(event, Event::MappingStart(..));
                self.table.push(if is_map { Kind::Map } else { Kind::List }, span.start, index + 1);
                self.open.push(Open { so_far: Measured { index, weight: 8, height: 1 }, anchor, is_map, key: None });
                self.within_depth(0, span)
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(Open { so_far, anchor, .. }) = self.open.pop() else { return Ok(()) };
                self.table.close(so_far.index);
                self.add(so_far, anchor, self.table.span(self.table.entry(so_far.index)))
            }
            _ => Ok(()),
        }
    }

    fn within_depth(&self, height: usize, span: Span) -> Result<(), Unreadable> {
        if self.open.len() + height > MAX_DEPTH {
            return Err(Unreadable::too_deep(span));
        }
        Ok(())
    }

    /// Counts a value that has ended into its parent.
    fn add(&mut self, value: Measured, anchor: usize, span: Span) -> Result<(), Unreadable> {
        self.within_depth(value.height, span)?;
        if anchor != 0 {
            self.anchors.insert(anchor, value);
        }
        let Some(parent) = self.open.last_mut() else {
            self.complete = self.table.len();
            // An anchor ends with its document.
            self.anchors = HashMap::new();
            return Ok(());
        };
        parent.so_far.weight += value.weight;
        parent.so_far.height = parent.so_far.height.max(value.height + 1);
        if let Some(key) = parent.key.take() {
            return check_field(Tree::new(self.text, &self.table, key));
        }
        parent.key = parent.is_map.then_some(value.index);
        Ok(())
    }
}

fn check_field(key: Tree<'_>) -> Result<(), Unreadable> {
    if !key.is_scalar() {
        // This is how YAML reads `{{ .Values.name }}`.
        return Err(Unreadable::at(key.span(), "a key cannot be a list or a map; is this an unrendered template?"));
    }
    if key.is_merge_key() && !key.value().merged().all(Tree::is_map) {
        return Err(Unreadable::at(key.span(), "only a map, or a list of maps, can be merged"));
    }
    Ok(())
}
