//! The formats of names, and the wording of messages.

pub mod format;
pub mod image;
pub mod sanitize;
pub mod spelling;
pub mod words;
