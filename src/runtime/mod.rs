//! What commands need of the machine: files, threads, signals, sockets, logging, and the admin server.

pub mod admin;
pub mod config;
pub mod election;
pub mod files;
pub mod http;
pub mod logging;
pub mod poll;
pub mod process;

/// The labels of one metric series.
pub type Labels<const N: usize> = [(&'static str, &'static str); N];
