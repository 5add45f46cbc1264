//! Jobs that Kueue would not admit.

mod admission;
mod cluster;
mod topology;
