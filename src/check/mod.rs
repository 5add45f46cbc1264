//! The server's verdicts on manifests, each placed in its file.

mod apply_patch;
mod conflicting_facts;
pub mod diagnostic;
pub mod exclude;
pub mod file;
pub mod fixing;
pub mod input;
pub mod judge;
pub mod kustomize;
pub mod rehearsal;
pub mod trials;
mod unrendered;
