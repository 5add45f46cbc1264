//! How jobgate learns about the cluster.

mod cluster;
