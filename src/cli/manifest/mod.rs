//! Reading the files that people have, the way kubectl would, and remembering where each value was.

mod encoding;
mod files;
mod scalar;
mod tree;
mod yaml;

pub use encoding::decode;
pub use files::{expand, read};
pub use tree::{Place, Tree};
pub use yaml::documents;

/// Why a file, or the rest of one, could not be read.
pub struct Unreadable {
    pub place: Option<Place>,
    pub problem: String,
}
