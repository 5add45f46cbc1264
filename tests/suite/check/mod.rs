//! `jobgate check`.

mod batch_jobs;
mod ci;
mod cluster;
mod manifests;
mod overlays;
pub mod reports;
