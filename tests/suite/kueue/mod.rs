//! Jobs that Kueue would not admit.

mod admission;
mod cluster;
mod defaults;
mod topology;
