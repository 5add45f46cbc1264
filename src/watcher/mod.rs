//! `jobgate watch`: follows every job, and says in Events and metrics which are stuck. It is its own process, so that
//! the webhook keeps no pod cache.

mod attempts;
mod metrics;
pub mod replica;
mod shared;
mod verdicts;
