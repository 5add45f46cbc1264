//! Parsed JSON: cursors on its fields, their paths, and patches to it.

mod edit;
mod field;
mod json_table;
mod patch;
mod path;
mod small_map;
#[cfg(test)]
pub mod tests;

pub use edit::{Change, Edit};
pub use field::{Field, JsonType};
pub use json_table::{Document, ParseError};
pub use patch::{MAX_PATCH, Patch};
pub use path::{Path, Step};
pub use small_map::{SmallMap, SmallSet};
