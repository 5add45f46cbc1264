//! From byte offsets to lines and columns, without counting from the top of the file each time.

use super::Span;

/// How many bytes lie between two known positions.
const STRIDE: usize = 512;

/// A stretch of a file. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub line: usize,
    pub column: usize,
    pub start: usize,
    pub end: usize,
}

type Position = (usize, usize);

/// The line and column at the start of each stride.
pub struct Lines(Vec<Position>);

impl Lines {
    pub fn index(text: &str) -> Self {
        let mut position = (1, 1);
        let mut known = vec![position];
        for end in (STRIDE..=text.len()).step_by(STRIDE) {
            position = advance(position, text, end - STRIDE, end);
            known.push(position);
        }
        Self(known)
    }

    pub fn place(&self, text: &str, Span { start, end }: Span) -> Place {
        let stride = start / STRIDE;
        let (line, column) = advance(self.0.get(stride).copied().unwrap_or((1, 1)), text, stride * STRIDE, start);
        Place { line, column, start, end }
    }
}

fn advance((mut line, mut column): Position, text: &str, from: usize, to: usize) -> Position {
    let bytes = text.as_bytes();
    for offset in from..to {
        match bytes.get(offset) {
            Some(b'\r') if bytes.get(offset + 1) == Some(&b'\n') => {}
            Some(b'\r' | b'\n') => (line, column) = (line + 1, 1),
            _ => column += usize::from(text.is_char_boundary(offset)),
        }
    }
    (line, column)
}
