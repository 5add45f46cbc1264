//! The command line itself.

mod explain;
mod image;
mod plugin;
mod usage;
