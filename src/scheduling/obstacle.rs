//! What keeps pods from running, as data.

use crate::document::Field;

pub struct Obstacle<'a> {
    /// The field to change, in the user's own manifest.
    pub at: Field<'a>,
    /// A whole sentence, with a lower-case start and no full stop.
    pub problem: String,
    pub fix: String,
    /// What jobgate cannot see and would lift it, such as "unless an autoscaler adds nodes".
    pub doubt: Option<&'static str>,
}

impl<'a> Obstacle<'a> {
    pub fn new(at: Field<'a>, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { at, problem: problem.into(), fix: fix.into(), doubt: None }
    }
}
