//! Reading the files that people have, the way kubectl would, and remembering where each value was.
//!
//! Nothing here touches a file. A manifest is its text and a small table that points into it. An object's JSON and a
//! field's line are worked out when somebody asks, so memory stays a small multiple of the text.

mod encoding;
mod lines;
mod objects;
mod scalar;
mod table;
mod tree;
mod yaml;

pub use encoding::decode;
pub use lines::Place;
pub use objects::Object;
pub use table::Span;

use self::lines::Lines;
use self::table::Table;
use self::tree::Tree;

/// Why the rest of a file, or one object in it, could not be read.
pub struct Unreadable {
    pub span: Option<Span>,
    pub problem: String,
}

impl Unreadable {
    fn at(span: Span, problem: impl Into<String>) -> Self {
        Self { span: Some(span), problem: problem.into() }
    }
}

/// The documents of one YAML or JSON text.
#[derive(Default)]
pub struct Manifest {
    text: String,
    table: Table,
    lines: Lines,
}

impl Manifest {
    /// The documents up to the first fault, and that fault.
    pub fn read(text: String) -> (Self, Option<Unreadable>) {
        let (table, fault) = yaml::read(&text);
        (Self { lines: Lines::of(&text), text, table }, fault)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn place(&self, span: Span) -> Place {
        self.lines.place(&self.text, span)
    }

    /// Visits each object in order, with lists opened up and empty documents left out.
    pub fn for_each_object<'a>(&'a self, mut visit: impl FnMut(Result<Object<'a>, Unreadable>)) {
        for document in Tree::documents(&self.text, &self.table).filter(|document| !document.is_null()) {
            objects::flatten(self, document, "", "", &mut visit);
        }
    }
}
