//! Reading a manifest field by field, and naming those fields in messages and patches.

mod document;
pub mod format;
pub mod meaning;
mod node;
mod patch;
mod path;
mod small_map;
pub mod words;

pub use document::{Document, ParseError};
pub use node::{Kind, Node};
pub use patch::{MAX_PATCH, Patch};
pub use path::{Path, Step};
pub use small_map::{SmallMap, SmallSet};
