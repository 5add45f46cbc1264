//! Talking to the API server: the watches, lists and look-ups that become facts.

mod ask;
mod cache;
pub mod connect;
pub mod lease;
mod list;
pub mod live;
pub mod lookup;
mod raw;
mod requests;
mod split;
mod survey;
mod watch;
mod watched;

pub use ask::{Asker, MAX_ROUNDS};
pub use cache::{Cache, Freshness};
pub use raw::Raw;
pub use survey::survey;
pub use watched::Cluster;
