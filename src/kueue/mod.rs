//! What Kueue would do with a job: its queue, the quota that it needs, the flavors that it could get, and its topology.
//!
//! Every other job is taken to be gone, so an obstacle is one that waiting does not lift.

mod admission;
mod coverage;
mod flavor_order;
mod flavors;
mod limit_range;
mod needs;
mod obstacles;
mod queues;
mod quota;
mod reach;
mod topology_fit;
pub mod topology_request;

pub use admission::admit;
pub use obstacles::Reason;
pub use topology_fit::topology_bound;
