//! `jobgate check`.

mod batch_jobs;
mod ci;
mod cluster;
mod fixes;
mod manifests;
mod overlays;
pub mod reports;
mod rewriting;
