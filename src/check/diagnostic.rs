//! What `check` has to say. `-o json` prints these types.

use json_patch::PatchOperation;
use serde::Serialize;

use super::file::File;
use crate::facts::Unread;
use crate::manifest::{Place, Span, Splice};
use crate::text::sanitize::sanitize_for_terminal;

/// How much of a long line is shown on each side of the marked text.
const CONTEXT: usize = 80;

/// Stands in for the rule of an unreadable input, in the formats that need one.
pub const UNREADABLE: &str = "unreadable";

#[derive(Default, Serialize)]
pub struct Summary {
    /// Jobs of any kind.
    pub checked: usize,
    /// Objects of other kinds.
    pub skipped: usize,
    /// Those among the skipped that served as facts.
    pub facts: usize,
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    /// Findings beyond the 50 of each severity that are listed for one object. The counts above include them.
    pub unlisted: usize,
    pub unreadable: usize,
    #[serde(skip)]
    pub with_batch_jobs: bool,
    /// What the rules needed of the cluster or the snapshot, and did not get.
    #[serde(skip)]
    pub unread: Unread,
}

/// What a whole run comes to.
pub enum CheckOutcome {
    Passed,
    Failed,
    /// Something could not be read, whatever was found in the rest.
    Incomplete,
}

impl Summary {
    pub fn add(&mut self, more: &Self) {
        self.checked += more.checked;
        self.skipped += more.skipped;
        self.facts += more.facts;
        self.errors += more.errors;
        self.warnings += more.warnings;
        self.notes += more.notes;
        self.unlisted += more.unlisted;
        self.unreadable += more.unreadable;
        self.unread.add_all(&more.unread);
    }

    pub fn grade(&self, is_strict: bool) -> CheckOutcome {
        if self.unreadable > 0 || (is_strict && !self.unread.is_empty()) {
            CheckOutcome::Incomplete
        } else if self.errors > 0 || (is_strict && self.warnings > 0) {
            CheckOutcome::Failed
        } else {
            CheckOutcome::Passed
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Error,
    Warning,
    /// A doubt, or a rule in audit mode.
    Note,
}

/// A finding or, with no rule, a file that could not be read.
#[derive(Default, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub rule: Option<&'static str>,
    pub file: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
    /// The Helm template that this part of the file was rendered from.
    pub template: Option<String>,
    /// Such as `JobSet/train`.
    pub object: Option<String>,
    pub field: Option<String>,
    pub message: String,
    pub fix: Option<String>,
    /// The fix as a JSON Patch on the object.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<PatchOperation>,
    /// Whether the edits can mean only one thing. `None` if there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safe: Option<bool>,
    /// The same edits as lines of YAML, and as changes to the file if they can be made exactly.
    #[serde(skip)]
    pub preview: Vec<String>,
    #[serde(skip)]
    pub replacements: Vec<Replacement>,
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
    /// Just after the marked text.
    #[serde(skip)]
    pub end: Option<Place>,
}

pub struct Replacement {
    pub start: Place,
    pub end: Place,
    pub text: String,
}

impl Replacement {
    pub fn in_file(file: &File, splice: Splice) -> Self {
        let end = file.manifest.place(Span { start: splice.span.end, ..splice.span });
        Self { start: file.manifest.place(splice.span), end, text: splice.text }
    }
}

/// One source line, in three parts.
pub struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
}

impl Diagnostic {
    pub fn at(file: &File, span: Option<Span>) -> Self {
        let place = span.map(|span| file.manifest.place(span));
        Self {
            file: file.name.clone(),
            line: place.map(|place| place.line),
            column: place.map(|place| place.column),
            template: span.and_then(|span| file.manifest.template(span)).map(str::to_owned),
            excerpt: place.and_then(|place| Excerpt::around(file.manifest.text(), place)),
            end: span.map(|span| file.manifest.place(Span { start: span.end.max(span.start), ..span })),
            ..Self::default()
        }
    }

    /// All but the rule and the position, for a tool that shows one line.
    pub fn sentence(&self) -> String {
        let field = self.field.as_ref().map(|field| format!("{field}: ")).unwrap_or_default();
        let fix = self.fix.as_ref().map(|fix| format!("; {fix}")).unwrap_or_default();
        let template = self.template.as_ref().map(|name| format!(" (rendered from {name})")).unwrap_or_default();
        format!("{field}{}{fix}{template}", self.message)
    }
}

impl Excerpt {
    fn around(text: &str, place: Place) -> Option<Self> {
        fn rest_of_line(characters: impl Iterator<Item = char>) -> Vec<char> {
            characters.take_while(|character| !matches!(character, '\n' | '\r')).take(CONTEXT).collect()
        }
        let before = rest_of_line(text.get(..place.start)?.chars().rev());
        let marked: String = rest_of_line(text.get(place.start..place.end)?.chars()).into_iter().collect();
        let after: String = rest_of_line(text.get(place.start + marked.len()..)?.chars()).into_iter().collect();
        // In one piece, so that nothing harmful can form where the parts meet.
        let line = sanitize_for_terminal(
            &before.iter().rev().copied().chain(marked.chars()).chain(after.chars()).collect::<String>(),
        );
        let mut line = line.chars();
        Some(Self {
            before: line.by_ref().take(before.len()).collect(),
            marked: line.by_ref().take(marked.chars().count()).collect(),
            after: line.collect(),
        })
    }
}
