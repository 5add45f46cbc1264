//! The Helm chart.

mod cluster;
