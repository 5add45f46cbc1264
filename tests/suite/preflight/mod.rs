//! Rules that compare a job with its cluster.

pub mod cluster;
mod nodes;
mod quotas;
mod references;
mod stuck;
