//! The command line itself.

mod explain;
mod plugin;
mod usage;
