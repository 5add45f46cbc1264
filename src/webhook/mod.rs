//! The routes that the API server calls, and what a review may cost.

mod blocking_pool;
mod body;
mod call;
mod cluster;
mod health;
mod limits;
mod memory_budget;
pub mod metrics;
mod recorder;
mod review;
pub mod routes;
pub mod server;
mod unjudged;
mod validation_slots;
mod warned_job;
