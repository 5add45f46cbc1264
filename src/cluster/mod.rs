//! Talking to the API server: watches and look-ups that become plain facts.

mod cache;
pub mod connect;
mod gather;
pub mod kinds;
pub mod lease;
mod list;
pub mod lookup;
mod raw;
mod split;
mod watch;

pub use cache::{Cache, Freshness};
pub use gather::Cluster;
pub use raw::Raw;
