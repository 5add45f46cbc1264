//! Reading the files that people have.

mod encoding;

pub use encoding::decode;
