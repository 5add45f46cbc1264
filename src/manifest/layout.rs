//! Where a value begins and ends in its text, and how the lines around it are laid out.

use super::tree::Tree;

const LINE_BREAKS: [char; 2] = ['\n', '\r'];

#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub text: &'a str,
}

impl<'a> Layout<'a> {
    pub fn from(self, offset: usize) -> &'a str {
        self.text.get(offset..).unwrap_or_default()
    }

    pub fn before(self, offset: usize) -> &'a str {
        self.text.get(..offset).unwrap_or_default()
    }

    /// Whether it is a list or a map in brackets.
    pub fn is_flow(self, tree: Tree<'_>) -> bool {
        // An unindented list starts where its first item does, and that item may be in brackets.
        let starts_with_an_item = tree.items().next().is_some_and(|item| item.written_start() == tree.written_start());
        !tree.is_scalar() && !starts_with_an_item && self.from(tree.written_start()).starts_with(['{', '['])
    }

    pub fn start_of(self, tree: Tree<'_>) -> usize {
        let first_key = tree.written_keys().next().filter(|_| !tree.is_alias() && !self.is_flow(tree));
        first_key.unwrap_or(tree).written_start()
    }

    pub fn end_of(self, tree: Tree<'_>) -> usize {
        let start = tree.written_start();
        if tree.is_alias() {
            return start
                + self.from(start).find([' ', '\t', '\n', '\r', ',', ']', '}']).unwrap_or(self.from(start).len());
        }
        if tree.is_scalar() {
            // A block of text ends with the blank lines after it.
            return self.before(tree.span().end).trim_end().len();
        }
        let last = tree
            .items()
            .last()
            .map(|item| self.end_of(item))
            .or_else(|| Some(self.end_of_field(tree.written_keys().last()?)));
        if self.is_flow(tree) { self.after_the_bracket(last.unwrap_or(start + 1)) } else { last.unwrap_or(start) }
    }

    /// A key with no value ends at its colon.
    pub fn end_of_field(self, key: Tree<'_>) -> usize {
        if key.value().is_left_empty() { self.after_the_colon(key) } else { self.end_of(key.value()) }
    }

    pub fn after_the_colon(self, key: Tree<'_>) -> usize {
        let end = self.end_of(key);
        end + self.from(end).find(':').map_or(0, |colon| colon + 1)
    }

    fn after_the_bracket(self, mut offset: usize) -> usize {
        loop {
            let rest = self.from(offset).trim_start_matches([' ', '\t', '\n', '\r', ',']);
            offset = self.text.len() - rest.len();
            if !rest.starts_with('#') {
                return offset + 1;
            }
            offset = self.line_end(offset);
        }
    }

    pub fn line_end(self, offset: usize) -> usize {
        self.from(offset).find(LINE_BREAKS).map_or(self.text.len(), |length| offset + length)
    }

    /// What stands before the offset on its line.
    pub fn line_before(self, offset: usize) -> &'a str {
        self.before(offset).rsplit(LINE_BREAKS).next().unwrap_or_default()
    }

    /// Where the line above ends, if only spaces come between.
    pub fn end_of_line_above(self, offset: usize) -> Option<usize> {
        let above = self.before(offset).trim_end_matches([' ', '\t']);
        ["\r\n", "\n", "\r"].into_iter().find_map(|line_break| above.strip_suffix(line_break)).map(str::len)
    }

    /// The line break in use around the offset.
    pub fn line_break(self, offset: usize) -> &'static str {
        let after = self.from(self.line_end(offset));
        let before = self.before(offset - self.line_before(offset).len());
        let is_in_use = |line_break: &&str| {
            if after.is_empty() { before.ends_with(line_break) } else { after.starts_with(line_break) }
        };
        ["\r\n", "\n", "\r"].into_iter().find(is_in_use).unwrap_or("\n")
    }
}
