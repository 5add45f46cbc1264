//! What keeps pods from running, as data.

use crate::document::Field;
use crate::finding::{Blocker, Certainty, Fix, ObjectName};

pub struct Obstacle<'a> {
    /// The field to change, in the user's own manifest.
    pub at: Field<'a>,
    /// A whole sentence, with a lower-case start and no full stop.
    pub problem: String,
    pub fix: Box<Fix>,
    pub certainty: Certainty,
    /// What would lift it, such as "unless an autoscaler adds nodes". Empty if nothing would.
    pub caveat: &'static str,
    /// No node that an autoscaler adds would help, as with a misspelt label.
    pub outlasts_new_nodes: bool,
    /// An object that does not exist, and may be about to.
    pub missing: Option<Box<ObjectName>>,
    /// Where it stops the pods, if that is not where the other obstacles of its model do.
    pub blocks: Option<Blocker>,
}

impl<'a> Obstacle<'a> {
    pub fn new(at: Field<'a>, problem: impl Into<String>, fix: impl Into<Fix>) -> Self {
        let (problem, fix) = (problem.into(), Box::new(fix.into()));
        Self {
            at,
            problem,
            fix,
            certainty: Certainty::Certain,
            caveat: "",
            outlasts_new_nodes: false,
            missing: None,
            blocks: None,
        }
    }

    /// For one that rests on something that jobgate cannot see.
    pub fn doubting(self, caveat: &'static str) -> Self {
        Self { certainty: Certainty::Doubtful, caveat, ..self }
    }
}
