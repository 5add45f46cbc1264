//! `jobgate status`.

mod cluster;
