//! Parsed JSON: cursors on its fields, their paths, and patches to it.

mod field;
mod patch;
mod path;
mod small_map;
mod table;

pub use field::{Field, JsonType};
pub use patch::{MAX_PATCH, Patch};
pub use path::{Path, Step};
pub use small_map::{SmallMap, SmallSet};
pub use table::{Document, ParseError};
