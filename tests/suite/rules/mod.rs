//! Rules that read only the object.

mod cluster;
mod fixes;
mod pod_fields;
mod pod_security;
mod pod_security_fixtures;
mod refusals;
mod slips;
mod sub_paths;
mod training;
mod unknown_fields;
mod versions;
