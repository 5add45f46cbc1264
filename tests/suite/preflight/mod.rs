//! Rules that compare a job with its cluster.

mod clouds;
pub mod cluster;
mod devices;
mod faults;
mod joining_nodes;
mod nodes;
mod notes;
mod promised;
mod quotas;
mod references;
mod stuck;
