//! `jobgate watch`, and the evidence of a crash.

mod cluster;
