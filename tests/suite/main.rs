//! Every integration test, in one binary because linking is slow. Those under `cluster` start a real API server.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod cluster;
mod commands;
mod offline;
mod released;
mod rig;
