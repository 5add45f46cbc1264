//! Why a job is not running.
//!
//! It walks from the job down to its pods, and asks at each stage what the cluster says and what the rules foresee.
//! What is seen decides that there is a fault, and the rules give it a field and a fix.

mod answer;
mod context;
mod diagnose;
mod diagnoser;
mod diagnosis;
mod dump;
mod ephemeral;
mod holders;
mod predictions;
pub mod reads;
mod stages;
#[cfg(test)]
mod tests;

pub use answer::Answer;
pub use context::Context;
pub use diagnosis::{Cause, Diagnosis, DoomedClaim, LogSource, State};
pub use dump::answer_from_dumps;
