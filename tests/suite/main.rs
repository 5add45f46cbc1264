//! Every integration test, in one binary because linking is slow. Each folder is a feature.
//! Tests in a module called `cluster` need a real API server.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod admission;
mod chart;
mod check;
mod cli;
mod differential;
mod docs;
mod ephemeral;
mod facts;
mod kinds;
mod kueue;
mod preflight;
mod reconciler;
mod released;
mod rig;
mod rules;
mod run;
mod server;
mod settings;
mod snapshot;
mod status;
mod structure;
mod tables;
mod watch;
mod why;
