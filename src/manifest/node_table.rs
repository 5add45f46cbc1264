//! Every key and value of a text, in the order written, at nine bytes each.

use std::collections::HashSet;

/// A stretch of a text, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

/// What an entry is, and so what its `extent` means.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A string that is written as it is, up to the byte `extent`.
    Bare,
    /// The same, with a quote at each end.
    Quoted,
    /// A number, a boolean or null that is written up to the byte `extent`.
    Literal,
    /// A string that differs from its source, as one with an escape does. `extent` is its index in `copies`.
    CopiedText,
    /// The same for a literal, such as `!!int "1"`.
    CopiedLiteral,
    /// Its items follow it, up to the entry `extent`.
    List,
    /// Its keys and values follow it in turn, up to the entry `extent`.
    Map,
    /// Stands for the entry `extent`.
    Alias,
}

/// Packed, because a value can take as little as two bytes of text.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Entry {
    pub kind: Kind,
    pub start: u32,
    pub extent: u32,
}

#[derive(Clone, Copy, Default)]
struct Copied {
    source_end: u32,
    start: u32,
    end: u32,
}

#[derive(Default)]
pub struct Table {
    entries: Vec<Entry>,
    copies: Vec<Copied>,
    copied_text: String,
    /// The entries that an alias stands for.
    pub aliased: HashSet<u32>,
}

/// Keeps every offset within 32 bits, those of unescaped copies included.
pub const MAX_TEXT: usize = 1 << 30;
pub const MAX_DEPTH: usize = 64;
/// A system may refuse to set aside gigabytes, even if they are never used.
const MAX_RESERVED_ENTRIES: usize = 1 << 25;

impl Table {
    /// Room that is never written to costs nothing, and growing would hold two tables at once.
    pub fn for_text(text: &str) -> Self {
        Self { entries: Vec::with_capacity((text.len() / 2).min(MAX_RESERVED_ENTRIES) + 16), ..Self::default() }
    }

    pub fn len(&self) -> u32 {
        self.entries.len() as u32
    }

    pub fn entry(&self, index: u32) -> Entry {
        self.entries.get(index as usize).copied().unwrap_or(Entry { kind: Kind::Literal, start: 0, extent: 0 })
    }

    /// The entry after this one and its descendants.
    pub fn after(&self, index: u32) -> u32 {
        let entry = self.entry(index);
        if matches!(entry.kind, Kind::List | Kind::Map) { entry.extent } else { index + 1 }
    }

    pub fn span(&self, entry: Entry) -> Span {
        let end = match entry.kind {
            Kind::Bare | Kind::Quoted | Kind::Literal => entry.extent,
            Kind::CopiedText | Kind::CopiedLiteral => self.copied(entry).source_end,
            Kind::List | Kind::Map | Kind::Alias => entry.start,
        };
        Span { start: entry.start as usize, end: end as usize }
    }

    /// A scalar's text, without its quotes and escapes.
    pub fn content<'a>(&'a self, entry: Entry, source: &'a str) -> &'a str {
        let Span { start, end } = self.span(entry);
        let content = match entry.kind {
            Kind::Quoted => source.get(start + 1..end - 1),
            Kind::CopiedText | Kind::CopiedLiteral => {
                let copied = self.copied(entry);
                self.copied_text.get(copied.start as usize..copied.end as usize)
            }
            _ => source.get(start..end),
        };
        content.unwrap_or_default()
    }

    fn copied(&self, entry: Entry) -> Copied {
        self.copies.get(entry.extent as usize).copied().unwrap_or_default()
    }

    pub fn push(&mut self, kind: Kind, start: usize, extent: u32) {
        self.entries.push(Entry { kind, start: start as u32, extent });
    }

    pub fn push_scalar(&mut self, content: &str, is_literal: bool, span: Span, source: &str) {
        let written = source.get(span.start..span.end).unwrap_or_default();
        let unquoted = written.get(1..written.len().saturating_sub(1));
        if written == content {
            self.push(if is_literal { Kind::Literal } else { Kind::Bare }, span.start, span.end as u32);
        } else if unquoted == Some(content) && !is_literal {
            self.push(Kind::Quoted, span.start, span.end as u32);
        } else {
            let kind = if is_literal { Kind::CopiedLiteral } else { Kind::CopiedText };
            self.push(kind, span.start, self.copies.len() as u32);
            let start = self.copied_text.len() as u32;
            self.copied_text.push_str(content);
            self.copies.push(Copied { source_end: span.end as u32, start, end: self.copied_text.len() as u32 });
        }
    }

    /// Ends the list or map at `index`.
    pub fn close(&mut self, index: u32) {
        let end = self.len();
        if let Some(entry) = self.entries.get_mut(index as usize) {
            entry.extent = end;
        }
    }

    /// Keeps the first `len` entries, and gives back the room for more.
    pub fn finish(&mut self, len: u32) {
        self.entries.truncate(len as usize);
        self.entries.shrink_to_fit();
    }
}
