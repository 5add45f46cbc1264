//! What to do about a finding.

use std::fmt;

use json_patch::jsonptr::PointerBuf;
use serde::Serialize;
use serde_json::Value;

use crate::document::Field;

#[derive(Clone, Debug, Default)]
pub struct Fix {
    pub advice: String,
    /// The same advice as changes to the user's object. Empty where a person has to decide.
    pub edits: Vec<Edit>,
    /// The edits can mean only one thing, and change neither what the job is nor where it may run.
    pub is_safe: bool,
}

/// One operation of a JSON Patch.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Edit {
    Replace { path: PointerBuf, value: Value },
}

impl Fix {
    pub fn advice(advice: impl fmt::Display) -> Self {
        Self { advice: advice.to_string(), ..Self::default() }
    }

    /// For a value that is plainly a slip for another.
    pub fn correction(advice: impl fmt::Display, field: Field<'_>, meant: &str) -> Self {
        let edit = Edit::Replace { path: field.pointer(), value: meant.into() };
        Self { advice: advice.to_string(), edits: vec![edit], is_safe: true }
    }
}
