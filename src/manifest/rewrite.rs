//! The least changes to a text with which one of its objects becomes another. Every other byte stays.

use serde_json::{Map, Value, json};

use super::layout::Layout;
use super::tree::Tree;
use super::{Span, notation, placeholder, scalar};

/// Text to put in place of a stretch, which may be empty.
#[derive(Clone, Debug)]
pub struct Splice {
    pub span: Span,
    pub text: String,
}

/// Why a change cannot be made exactly.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the value is shared through a YAML anchor and alias")]
    Alias,
    #[error("the value comes from a YAML merge key")]
    MergeKey,
    #[error("Helm rendered this file, so change its template or its values")]
    Helm,
    #[error("the value is a placeholder")]
    Placeholder,
    #[error("it would overwrite another field")]
    Overwrites,
    #[error("the change would not keep the file's layout or its comments")]
    Layout,
}

type Outcome = Result<(), Refusal>;

/// `old` is what the tree holds. The splices are in order, and do not overlap.
pub(super) fn splices(tree: Tree<'_>, old: &Value, new: &Value) -> Result<Vec<Splice>, Refusal> {
    let layout = Layout { text: tree.source() };
    let is_json =
        layout.is_flow(tree) && tree.written_keys().all(|key| layout.from(key.written_start()).starts_with('"'));
    let mut rewriter = Rewriter { layout, is_json, splices: Vec::new() };
    rewriter.value(tree, old, new)?;
    let mut splices = rewriter.splices;
    splices.sort_by_key(|splice| (splice.span.start, splice.span.end));
    let are_apart = splices.iter().zip(splices.iter().skip(1)).all(|(one, next)| one.span.end <= next.span.start);
    if are_apart { Ok(splices) } else { Err(Refusal::Layout) }
}

pub fn spliced(text: &str, splices: &[Splice]) -> Option<String> {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for splice in splices {
        result.extend([text.get(copied..splice.span.start)?, &splice.text]);
        copied = splice.span.end;
    }
    Some(result + text.get(copied..)?)
}

struct Rewriter<'a> {
    layout: Layout<'a>,
    is_json: bool,
    splices: Vec<Splice>,
}

impl Rewriter<'_> {
    fn replace(&mut self, start: usize, end: usize, text: String) {
        self.splices.push(Splice { span: Span { start, end }, text });
    }

    fn flow(&self, value: &Value) -> String {
        if self.is_json { value.to_string() } else { notation::flow(value) }
    }

    fn value(&mut self, tree: Tree<'_>, old: &Value, new: &Value) -> Outcome {
        match (old, new) {
            _ if old == new => Ok(()),
            _ if tree.is_shared() => Err(Refusal::Alias),
            (Value::Object(old), Value::Object(new)) => self.map(tree, old, new),
            (Value::Array(old), Value::Array(new)) => self.list(tree, old, new),
            _ if tree.is_scalar() => self.scalar(tree, new),
            _ => Err(Refusal::Layout),
        }
    }

    fn scalar(&mut self, tree: Tree<'_>, new: &Value) -> Outcome {
        let Span { start, end } = tree.span();
        let (written, old) = (self.layout.text.get(start..end).unwrap_or_default(), tree.text());
        let text = match new.as_str() {
            Some(new)
                if old.contains(char::is_whitespace)
                    && old.split_whitespace().count() == new.split_whitespace().count() =>
            {
                return self.words(start, written, old, new);
            }
            _ if placeholder::first_in(old) == Some(old) && !new.as_str().is_some_and(|new| new.starts_with("$(")) => {
                return Err(Refusal::Placeholder);
            }
            _ if written.contains(['\n', '\r']) => return Err(Refusal::Layout),
            Some(new) if written.starts_with('\'') => format!("'{}'", new.replace('\'', "''")),
            Some(_) if written.starts_with('"') => new.to_string(),
            // These characters are as safe in the new text as they were in the old.
            Some(new)
                if old.contains([':', '$'])
                    && scalar::literal(new).is_none()
                    && new.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./=:$()".contains(&byte)) =>
            {
                new.to_owned()
            }
            _ => self.flow(new),
        };
        self.replace(start, end, text);
        Ok(())
    }

    /// In a script, only the words that differ.
    fn words(&mut self, start: usize, written: &str, old: &str, new: &str) -> Outcome {
        let mut searched = 0;
        for (old, new) in old.split_whitespace().zip(new.split_whitespace()) {
            match written.get(searched..).and_then(|rest| rest.find(old)) {
                Some(distance) => searched += distance + old.len(),
                // It is written with an escape.
                None if old == new => continue,
                None => return Err(Refusal::Layout),
            }
            if old != new {
                self.replace(start + searched - old.len(), start + searched, new.to_owned());
            }
        }
        Ok(())
    }

    fn map(&mut self, tree: Tree<'_>, old: &Map<String, Value>, new: &Map<String, Value>) -> Outcome {
        let keys: Vec<Tree<'_>> = tree.written_keys().collect();
        let entries: Vec<Span> =
            keys.iter().map(|key| Span { start: key.written_start(), end: self.layout.end_of_field(*key) }).collect();
        let mut added: Vec<(&String, &Value)> = new.iter().filter(|(name, _)| !old.contains_key(*name)).collect();
        for (name, before) in old.iter().filter(|(name, before)| new.get(*name) != Some(before)) {
            let (position, key) =
                keys.iter().copied().enumerate().rfind(|(_, key)| key.name() == *name).ok_or(Refusal::MergeKey)?;
            match new.get(name) {
                Some(after) if key.value().is_left_empty() => {
                    let colon = self.layout.after_the_colon(key);
                    self.replace(colon, colon, format!(" {}", self.flow(after)));
                }
                // Without brackets, a map or a list with nothing in it would be null.
                Some(after) if [json!({}), json!([])].contains(after) && !self.layout.is_flow(key.value()) => {
                    let (colon, end) = (self.layout.after_the_colon(key), self.layout.end_of_field(key));
                    if key.value().is_shared()
                        || self.layout.text.get(colon..end).is_none_or(|removed| removed.contains('#'))
                    {
                        return Err(Refusal::Layout);
                    }
                    self.replace(colon, end, format!(" {after}"));
                }
                Some(after) => self.value(key.value(), before, after)?,
                None if let Some(renamed) = added.iter().position(|(_, value)| *value == before) => {
                    self.scalar(key, &added.remove(renamed).0.as_str().into())?;
                }
                None => self.remove(tree, key.value(), &entries, position)?,
            }
        }
        for (name, value) in added {
            let flow = format!("{}: {}", self.flow(&name.as_str().into()), self.flow(value));
            self.append(tree, &entries, &flow, &notation::field_lines(name, value))?;
        }
        Ok(())
    }

    fn list(&mut self, tree: Tree<'_>, old: &[Value], new: &[Value]) -> Outcome {
        let (layout, items): (Layout<'_>, Vec<Tree<'_>>) = (self.layout, tree.items().collect());
        let entry = |item: &Tree<'_>| {
            let start = layout.start_of(*item);
            let dash = layout.before(start).rfind('-').filter(|_| !layout.is_flow(tree));
            Span { start: dash.unwrap_or(start), end: layout.end_of(*item) }
        };
        let entries: Vec<Span> = items.iter().map(entry).collect();
        let mut wanted = new.iter().peekable();
        let mut surplus = old.len().saturating_sub(new.len());
        for (position, (item, before)) in items.iter().zip(old).enumerate() {
            if surplus > 0 && wanted.peek() != Some(&before) {
                surplus -= 1;
                self.remove(tree, *item, &entries, position)?;
            } else {
                self.value(*item, before, wanted.next().ok_or(Refusal::Layout)?)?;
            }
        }
        wanted.try_for_each(|item| self.append(tree, &entries, &self.flow(item), &notation::item_lines(item)))
    }

    /// `entries` are the fields or the items of `parent`.
    fn append(&mut self, parent: Tree<'_>, entries: &[Span], flow: &str, lines: &[String]) -> Outcome {
        let layout = self.layout;
        let Some(last) = entries.last() else {
            let inside = parent.written_start() + 1;
            let is_first = self.splices.last().is_none_or(|splice| splice.span.start != inside);
            self.replace(inside, inside, if is_first { flow.to_owned() } else { format!(", {flow}") });
            return Ok(());
        };
        // Decided without a search for the ends of the line, which may be the whole file.
        if layout.is_flow(parent) && layout.end_of_line_above(last.start).is_none() {
            self.replace(last.end, last.end, format!(", {flow}"));
            return Ok(());
        }
        let (line_break, before) = (layout.line_break(last.start), layout.line_before(last.start));
        if layout.is_flow(parent) {
            self.replace(last.end, last.end, format!(",{line_break}{before}{flow}"));
        } else {
            let (indent, end) = (" ".repeat(before.chars().count()), layout.line_end(last.end));
            self.replace(end, end, lines.iter().map(|line| format!("{line_break}{indent}{line}")).collect());
        }
        Ok(())
    }

    /// A comment on the entry's last line goes with it. Any other is kept, or the entry is.
    fn remove(&mut self, parent: Tree<'_>, value: Tree<'_>, entries: &[Span], position: usize) -> Outcome {
        let (layout, own) = (self.layout, *entries.get(position).ok_or(Refusal::Layout)?);
        if placeholder::first_in(value.text()).is_some() {
            return Err(Refusal::Placeholder);
        }
        let above = layout.end_of_line_above(own.start).filter(|_| !layout.is_flow(parent));
        let previous = position.checked_sub(1).and_then(|previous| entries.get(previous));
        let is_after_a_kept_entry = |previous: &&Span| {
            self.splices.iter().all(|splice| splice.span.end != own.start) && previous.end <= own.start
        };
        let (start, end) = match (above, previous.filter(is_after_a_kept_entry), entries.get(position + 1)) {
            (Some(above), ..) => (above, own.end),
            (None, Some(previous), _) => (previous.end, own.end),
            (None, None, Some(next)) => (own.start, next.start),
            (None, None, None) => (own.start, own.end),
        };
        if layout.text.get(start..end).is_none_or(|removed| removed.contains('#')) {
            return Err(Refusal::Layout);
        }
        self.replace(start, if above.is_some() { layout.line_end(end) } else { end }, String::new());
        Ok(())
    }
}
