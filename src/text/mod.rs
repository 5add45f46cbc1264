//! The formats of names, and the wording of messages.

pub mod format;
pub mod image;
pub mod sanitize;
pub mod spelling;
#[cfg(test)]
mod tests;
pub mod words;
