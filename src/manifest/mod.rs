//! Reading the files that people have, the way kubectl would, and remembering where each value was.
//!
//! Nothing here touches a file. A manifest is its text and a small table that points into it. An object's JSON and a
//! field's line are worked out when somebody asks, so memory stays a small multiple of the text.

mod encoding;
mod helm;
mod json;
mod layout;
mod lines;
mod node_table;
pub mod notation;
mod objects;
pub mod placeholder;
mod rewrite;
mod scalar;
mod tree;
mod unreadable;
mod yaml;

pub use encoding::{Encoding, decode};
pub use lines::Place;
pub use node_table::{MAX_TEXT, Span};
pub use objects::Object;
pub use rewrite::{Refusal, Splice, spliced};
pub use unreadable::Unreadable;

use std::sync::OnceLock;

use serde_json::Value;

use self::helm::Templates;
use self::lines::Lines;
use self::node_table::Table;
use self::tree::Tree;

/// The documents of one YAML or JSON text.
#[derive(Default)]
pub struct Manifest {
    text: String,
    table: Table,
    // Only a file with a finding needs these two.
    lines: OnceLock<Lines>,
    templates: OnceLock<Templates>,
}

impl Manifest {
    /// The documents up to the first fault, and that fault.
    pub fn read(text: String) -> (Self, Option<Unreadable>) {
        if text.len() > MAX_TEXT {
            return (Self::default(), Some(Unreadable { span: None, problem: "it is larger than 1 GiB".to_owned() }));
        }
        let (table, fault) = json::read(&text).unwrap_or_else(|| yaml::read(&text));
        (Self { text, table, ..Self::default() }, fault)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn place(&self, span: Span) -> Place {
        self.lines.get_or_init(|| Lines::index(&self.text)).place(&self.text, span)
    }

    /// The Helm template that the document at this place was rendered from.
    pub fn template(&self, span: Span) -> Option<&str> {
        self.templates.get_or_init(|| Templates::find_in(&self.text)).at(&self.text, span.start)
    }

    /// The changes to the text with which one of its objects, which is now `old`, becomes `new`.
    pub fn splices(&self, object: &Object<'_>, old: &Value, new: &Value) -> Result<Vec<Splice>, Refusal> {
        if self.template(object.span()).is_some() {
            return Err(Refusal::Helm);
        }
        rewrite::splices(object.tree, old, new)
    }

    /// Visits each object in order, with lists opened up and empty documents left out.
    pub fn for_each_object<'a>(&'a self, mut visit: impl FnMut(Result<Object<'a>, Unreadable>)) {
        for document in Tree::documents(&self.text, &self.table).filter(|document| !document.is_null()) {
            objects::flatten(&|span| self.place(span).line, document, "", "", &mut visit);
        }
    }
}
