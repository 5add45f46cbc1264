//! The server's verdicts on manifests, each placed in its file.

mod contested;
pub mod diagnostic;
pub mod exclude;
pub mod input;
pub mod judge;
mod patched;
pub mod rehearsal;
mod unrendered;
