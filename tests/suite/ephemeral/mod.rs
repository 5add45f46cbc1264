//! Ephemeral containers, EphemeralJobs included.

mod cluster;
mod debugging;
