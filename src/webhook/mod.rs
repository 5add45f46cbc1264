//! The routes that the API server calls, and what a review may cost.

mod body;
mod limits;
pub mod metrics;
pub mod routes;
mod turns;
mod unjudged;
