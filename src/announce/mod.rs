//! What `jobgate watch` decides: which jobs to diagnose again, and which Events to write on them.
//!
//! The Events themselves are its only memory. Each has a fixed name and is read back from the store, so a restart or a
//! second replica cannot write one twice.

mod attempts;
mod event_write;
mod root_job;
mod stuck;
mod subscriptions;
#[cfg(test)]
mod tests;
mod tracker;

pub use attempts::PendingAttempts;
pub use event_write::EventWrite;
pub use subscriptions::subscriptions;
pub use tracker::{Tracker, UnhealthyJob, Verdict};
