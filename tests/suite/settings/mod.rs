//! What an admin or an author can set.

mod cluster;
mod config;
