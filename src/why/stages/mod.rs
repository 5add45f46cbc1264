//! One file for each thing that can hold a job up, in the order in which a pod meets them.

pub mod queue;

pub mod creation;

mod refusals;

pub mod quota;

pub mod gates;

pub mod volumes;

pub mod device_claims;

pub mod scheduling;

pub mod autoscaler;

pub mod startup;

pub mod node_failure;

pub mod crash;

mod pod_failures;

mod disruptions;

pub mod lingering;

pub mod dependency;
