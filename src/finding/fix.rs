//! What to do about a finding.

use std::fmt;

use crate::document::{Edit, Field};

#[derive(Clone, Debug, Default)]
pub struct Fix {
    pub advice: String,
    /// The same advice as changes to the user's object. Empty where a person has to decide.
    pub edits: Vec<Edit>,
    /// The edits can mean only one thing, and change neither what the job is nor where it may run.
    pub is_safe: bool,
}

impl Fix {
    pub fn advice(advice: impl fmt::Display) -> Self {
        Self { advice: advice.to_string(), ..Self::default() }
    }

    /// For a value that is plainly a slip for another.
    pub fn correction(advice: impl fmt::Display, field: Field<'_>, meant: &str) -> Self {
        Self::advice(advice).with_safe_edits([Edit::set(field, meant)])
    }

    /// For a name that is near another. It is safe if it can mean no other.
    pub fn with_near_miss(self, edits: impl IntoIterator<Item = Edit>, is_the_only_one: bool) -> Self {
        Self { is_safe: is_the_only_one, ..self.with_edits(edits) }
    }

    pub fn with_safe_edits(self, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self { edits: edits.into_iter().collect(), is_safe: true, ..self }
    }

    /// For edits that change what the job is or where it may run.
    pub fn with_edits(mut self, edits: impl IntoIterator<Item = Edit>) -> Self {
        self.edits.extend(edits);
        Self { is_safe: false, ..self }
    }

    /// The same edits, with words before and after the advice.
    pub fn between(self, before: &str, after: &str) -> Self {
        Self { advice: format!("{before}{}{after}", self.advice), ..self }
    }
}

impl From<String> for Fix {
    fn from(advice: String) -> Self {
        Self { advice, ..Self::default() }
    }
}

impl From<&str> for Fix {
    fn from(advice: &str) -> Self {
        Self::advice(advice)
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.advice)
    }
}
