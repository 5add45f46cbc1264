//! What every long-running command needs: threads, signals, sockets, and the admin server.

pub mod admin;
pub mod http;
pub mod process;

/// The labels of one metric series.
pub type Labels<const N: usize> = [(&'static str, &'static str); N];
