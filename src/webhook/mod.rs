//! The routes that the API server calls, and what a review may cost.

mod apart;
mod body;
mod health;
mod limits;
pub mod metrics;
mod recorder;
pub mod routes;
pub mod server;
mod turns;
mod unjudged;
mod warned;
