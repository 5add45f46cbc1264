//! The HTTPS server that the API server calls, and the plain one for probes and metrics.

pub mod admin;
mod body;
mod connection;
mod files;
mod limits;
pub mod listener;
pub mod metrics;
mod places;
pub mod routes;
mod turns;
mod unjudged;
