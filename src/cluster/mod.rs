//! Talking to the API server: the watches, lists and look-ups that become facts.

pub mod aim;
mod ask;
pub mod audit;
mod cache;
pub mod connect;
pub mod event;
pub mod inquiry;
pub mod launch;
pub mod lease;
mod list;
pub mod live;
pub mod logs;
pub mod lookup;
pub mod outcome;
mod raw;
mod rehearse;
mod requests;
pub mod snapshot;
mod split;
mod survey;
mod watch;
mod watched;

pub use ask::{Asker, MAX_ROUNDS};
pub use cache::{Cache, Freshness};
pub use raw::Raw;
pub use survey::survey;
pub use watched::Cluster;
