//! Why a job is not running.
//!
//! It walks from the job down to its pods, and asks at each stage what the cluster reports. That decides the state. The
//! rules add the field and the fix, and count as proof only where nothing that was seen speaks against them.

mod answer;
pub mod attempt;
mod context;
mod diagnose;
mod diagnoser;
mod diagnosis;
mod dump;
mod dump_search;
mod elastic;
mod ephemeral;
pub mod error_line;
mod holders;
mod known_errors;
mod observation;
mod occupancy;
mod patience;
mod predictions;
mod queue_order;
pub mod reads;
mod stages;
#[cfg(test)]
pub(crate) mod tests;

pub use answer::{Answer, diagnose_stored};
pub use context::Context;
pub use diagnosis::{Cause, Diagnosis, DoomedClaim, LogSource, State, quotable};
pub use dump::answer_from_dumps;
