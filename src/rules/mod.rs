//! The rules. Each is a pure function of an object, the settings and plain facts about the cluster.

pub mod catalogue;
mod check;
mod container;
pub mod debug;
pub mod ephemeral_job;
pub mod examples;
mod job;
pub mod jobset;
mod kueue;
mod metadata;
mod pod;
mod report;
pub mod schema;

pub use catalogue::{Mode, Needs, Rule};
use check::{Check, NOT_NEGATIVE, POSITIVE};
pub use report::{Findings, Report, Violation};
