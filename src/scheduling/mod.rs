//! Whether the scheduler could place a job's pods, if the job had every node to itself.
//!
//! `filters/` says how many of one pod a node takes, and `gangs/` whether all the pods fit at once. Every bound errs
//! towards silence: an obstacle is real, and its absence is no promise.

mod assignment;
mod autoscaling;
mod candidate_nodes;
mod cluster;
mod constraints;
mod demand;
mod devices;
mod filter;
mod filter_chain;
mod filters;
mod first_fit;
mod gangs;
mod headroom;
mod node_class;
mod obstacle;
mod placement;
mod pod_terms;
mod sets;
mod ties;
mod work_limits;

pub use assignment::{Assignment, FlavorChoice, FlavorChoices, Provisioning};
pub use cluster::{Cluster, may_add_nodes};
pub use constraints::NodeConstraints;
#[cfg(fuzzing)]
pub use devices::{Evaluator, Selector};
pub use gangs::{Gang, resource_bound};
pub use headroom::with_reason;
pub use obstacle::Obstacle;
pub use placement::{NO_NODE_FITS, place};
pub use pod_terms::affinities;
