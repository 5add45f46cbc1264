//! Talking to the API server: the watches, lists and look-ups that become facts.

mod ask;
mod cache;
mod call;
pub mod connect;
pub mod event;
pub mod lease;
pub mod list;
mod list_facts;
mod list_splitter;
pub mod log;
pub mod lookup;
mod raw;
mod requests;
mod watch;
mod watched;

pub use ask::{Asker, MAX_ROUNDS};
pub use cache::{Cache, Freshness};
pub use list_facts::list_facts;
pub use raw::Raw;
pub use watched::WatchedStore;
