//! A fault that stops the reading of a file or an object.

use super::node_table::{MAX_DEPTH, Span};

/// Why the rest of a file, or one object in it, could not be read.
#[derive(Clone)]
pub struct Unreadable {
    pub span: Option<Span>,
    pub problem: String,
}

impl Unreadable {
    pub(super) fn at(span: Span, problem: impl Into<String>) -> Self {
        Self { span: Some(span), problem: problem.into() }
    }

    pub(super) fn too_deep(span: Span) -> Self {
        Self::at(span, format!("this is nested more than {MAX_DEPTH} levels deep"))
    }
}
