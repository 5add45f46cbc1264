//! `jobgate snapshot`.

mod cluster;
mod reading;
