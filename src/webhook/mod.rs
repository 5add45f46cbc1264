//! The routes that the API server calls, and what a review may cost.

mod apart;
mod body;
mod call;
mod health;
mod limits;
pub mod metrics;
mod recorder;
mod review;
pub mod routes;
pub mod server;
mod turns;
mod unjudged;
mod validation_slots;
mod warned;
