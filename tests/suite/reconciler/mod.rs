//! `jobgate reconcile`.

mod cluster;
