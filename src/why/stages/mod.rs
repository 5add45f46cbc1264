//! One file for each stage at which a job can be held up.

pub mod crash;
pub mod creation;
pub mod dependency;
pub mod queue;
pub mod scheduling;
pub mod startup;
