//! `jobgate run`, with `jobgate logs`.

mod cluster;
