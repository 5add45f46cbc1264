//! Builds documents from a YAML parser's events. JSON goes the same way, to get its positions.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, Span};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::tree::{Content, Field, Place, Tree};
use super::{Unreadable, scalar};
use crate::field::words::Quoted;

const MAX_DEPTH: usize = 64;
/// What aliases may add to one file, in bytes of JSON.
const MAX_EXPANSION: usize = 16 << 20;

/// The documents up to the first fault, and that fault. Empty documents are left out.
pub fn documents(text: &str) -> (Vec<Rc<Tree>>, Option<Unreadable>) {
    let mut builder = Builder::default();
    let fault = parts(text).into_iter().try_for_each(|part| builder.read(text, part)).err();
    (builder.documents, fault.map(|fault| with_likely_cause(fault, text)))
}

/// kubectl also takes JSON objects one after another, as jq prints them, which is not YAML.
fn parts(text: &str) -> Vec<Range<usize>> {
    let (mut objects, mut parts) = (serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>(), Vec::new());
    let mut start = 0;
    while text.trim_start().starts_with('{') && matches!(objects.next(), Some(Ok(_))) {
        parts.push(start..objects.byte_offset());
        start = objects.byte_offset();
    }
    let is_all_json = !parts.is_empty() && text.get(start..).is_some_and(|rest| rest.trim().is_empty());
    if is_all_json { parts } else { std::iter::once(0..text.len()).collect() }
}

/// A parser's complaint is often about the effect of a template or a tab, and on a later line.
fn with_likely_cause(fault: Unreadable, text: &str) -> Unreadable {
    let Some(place) = fault.place else { return fault };
    let mut start = 0;
    for (index, line) in text.split_inclusive('\n').enumerate().take(place.line + 1) {
        let (content, is_near) = (line.trim_start(), index + 2 >= place.line);
        let indent = line.strip_suffix(content).unwrap_or_default();
        let cause = match (line.find("{{"), indent.find('\t')) {
            _ if content.starts_with('#') || content.is_empty() || text.trim_start().starts_with("{\n") => None,
            (Some(at), _) if (index + 1 == place.line || at == indent.len()) && line.contains("}}") => Some((
                at,
                2,
                "this is an unrendered template; check the output of `helm template` or your renderer instead",
            )),
            _ if content.starts_with("{%") => {
                Some((indent.len(), 2, "this is an unrendered template; check your renderer's output instead"))
            }
            _ if is_near && line.contains('\u{a0}') => {
                line.find('\u{a0}').map(|at| (at, 2, "this is a no-break space; YAML needs plain spaces"))
            }
            (_, Some(at)) if is_near => Some((at, 1, "this line is indented with a tab; YAML needs spaces")),
            _ => None,
        };
        if let Some((at, width, problem)) = cause {
            let column = line.get(..at).map_or(0, |before| before.chars().count()) + 1;
            return Unreadable {
                place: Some(Place { line: index + 1, column, start: start + at, end: start + at + width }),
                problem: problem.to_owned(),
            };
        }
        start += line.len();
    }
    fault
}

/// A list or map that has not ended yet.
struct Open {
    is_map: bool,
    anchor: usize,
    place: Place,
    /// For a map, keys and values in turn.
    children: Vec<Rc<Tree>>,
}

#[derive(Default)]
struct Builder {
    documents: Vec<Rc<Tree>>,
    open: Vec<Open>,
    anchors: HashMap<usize, Rc<Tree>>,
    expansion: usize,
    /// The lines before the part being read, and the characters before it on its first line.
    lines_before: usize,
    columns_before: usize,
}

fn fault(place: Place, problem: impl Into<String>) -> Unreadable {
    Unreadable { place: Some(place), problem: problem.into() }
}

impl Builder {
    fn read(&mut self, text: &str, part: Range<usize>) -> Result<(), Unreadable> {
        let source = text.get(part.clone()).unwrap_or_default();
        let (lines_before, columns_before) = (self.lines_before, self.columns_before);
        let place_of = |span: Span| {
            let bytes = span.byte_range().unwrap_or_default();
            let column = span.start.col() + 1 + if span.start.line() == 1 { columns_before } else { 0 };
            Place {
                line: lines_before + span.start.line(),
                column,
                start: part.start + bytes.start,
                end: part.start + bytes.end,
            }
        };
        for event in Parser::new_from_str(source) {
            let (event, span) = event.map_err(|error| {
                fault(place_of(Span::empty(*error.marker())), format!("this is not valid YAML: {}", error.info()))
            })?;
            self.take(event, place_of(span))?;
        }
        self.lines_before += source.matches('\n').count();
        self.columns_before =
            source.rsplit_once('\n').map_or(columns_before + source.chars().count(), |(_, last)| last.chars().count());
        Ok(())
    }

    fn take(&mut self, event: Event<'_>, place: Place) -> Result<(), Unreadable> {
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                let is_resolved = tag.map_or(style == ScalarStyle::Plain, |tag| {
                    ["int", "float", "bool", "null"].contains(&tag.suffix())
                });
                let weight = text.len() + 8;
                let value = if is_resolved { scalar::resolve(&text) } else { Value::String(text.into_owned()) };
                self.add(Rc::new(Tree { content: Content::Scalar(value), place, weight, height: 0 }), anchor, place)
            }
            Event::Alias(anchor) => {
                let tree = self
                    .anchors
                    .get(&anchor)
                    .cloned()
                    .ok_or_else(|| fault(place, "this alias refers to something that contains it"))?;
                self.expansion += tree.weight;
                if self.expansion > MAX_EXPANSION {
                    return Err(fault(place, format!("aliases expand to more than {} MiB", MAX_EXPANSION >> 20)));
                }
                self.add(tree, 0, place)
            }
            Event::SequenceStart(_, anchor, _) | Event::MappingStart(_, anchor, _) => {
                self.open.push(Open {
                    is_map: matches!(event, Event::MappingStart(..)),
                    anchor,
                    place,
                    children: Vec::new(),
                });
                self.within_depth(0, place)
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(Open { is_map, anchor, place, children }) = self.open.pop() else { return Ok(()) };
                let weight = 8 + children.iter().map(|child| child.weight).sum::<usize>();
                let height = 1 + children.iter().map(|child| child.height).max().unwrap_or(0);
                let content = if is_map { Content::Map(fields(&children)?) } else { Content::List(children) };
                self.add(Rc::new(Tree { content, place, weight, height }), anchor, place)
            }
            _ => Ok(()),
        }
    }

    fn within_depth(&self, height: usize, place: Place) -> Result<(), Unreadable> {
        if self.open.len() + height > MAX_DEPTH {
            Err(fault(place, format!("this is nested more than {MAX_DEPTH} levels deep")))
        } else {
            Ok(())
        }
    }

    fn add(&mut self, tree: Rc<Tree>, anchor: usize, place: Place) -> Result<(), Unreadable> {
        self.within_depth(tree.height, place)?;
        if anchor != 0 {
            self.anchors.insert(anchor, Rc::clone(&tree));
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(tree),
            None if tree.is_null() => {}
            None => self.documents.push(tree),
        }
        Ok(())
    }
}

/// Pairs up keys and values. As in kubectl, a merge key overrides the keys before it and yields to those after.
fn fields(children: &[Rc<Tree>]) -> Result<Vec<Field>, Unreadable> {
    let (mut fields, mut positions, mut written) = (Vec::<Field>::new(), HashMap::new(), HashMap::new());
    let mut set = |field: Field| match positions.get(&field.key).and_then(|position: &usize| fields.get_mut(*position))
    {
        Some(earlier) => *earlier = field,
        None => {
            positions.insert(field.key.clone(), fields.len());
            fields.push(field);
        }
    };
    for [key, value] in children.as_chunks().0 {
        let name = match &key.content {
            Content::Scalar(Value::String(name)) => name.clone(),
            Content::Scalar(other) => other.to_string(),
            _ => return Err(fault(key.place, "a key cannot be a list or a map")),
        };
        if name == "<<" {
            for source in value.items().unwrap_or(std::slice::from_ref(value)).iter().rev() {
                let Content::Map(merged) = &source.content else {
                    return Err(fault(key.place, "only a map, or a list of maps, can be merged"));
                };
                merged.iter().cloned().for_each(&mut set);
            }
        } else if let Some(line) = written.insert(name.clone(), key.place.line) {
            let fix = if name == "apiVersion" { "put a line of --- between two objects" } else { "keep one" };
            return Err(fault(key.place, format!("duplicate key {}, also on line {line}; {fix}", Quoted(&name))));
        } else {
            set(Field { key: name, key_place: key.place, value: Rc::clone(value) });
        }
    }
    Ok(fields)
}
