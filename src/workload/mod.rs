//! Any job as sets of like pods. `kinds/` has one adapter for each kind of job, and nothing else tells kinds apart.
//!
//! Everything here is a view of the user's own manifest, so a finding can point at the field that it is about. What a
//! controller or the API server would add is assumed where it is absent.

pub mod added_variables;
mod children;
mod claimed_devices;
mod claimed_volumes;
mod defaulted;
mod descendants;
#[cfg(test)]
mod differential;
pub mod downsizing;
mod draft;
mod expansion;
mod job_name;
pub mod job_search;
mod job_template;
pub mod kinds;
mod launch;
mod live;
mod model;
mod networking;
mod origins;
pub mod progress;
mod properties;
mod start_order;
#[cfg(test)]
mod tests;

pub use children::first_pod;
pub use claimed_devices::{ClaimedDevices, claimed_devices, classes_providing};
pub use claimed_volumes::{Binding, ClaimedVolume, Sharing};
pub use defaulted::{DefaultedPod, Defaults};
pub use draft::ExpansionFailure;
pub use expansion::{Expansion, expand};
pub use job_name::{JobName, JobQuery, explainable_kinds};
pub use job_template::{COMPLETION_INDEX, JobTemplate};
pub use kinds::jobset::JobSet;
pub use launch::{Launch, Literal, Setting};
pub use live::{LiveJob, LiveSet, LiveWorkload};
pub use model::{PodSet, Workload, WorkloadKind};
pub use networking::{HostNames, SwitchedOff};
pub use origins::Origins;
pub use properties::{Exclusive, Label, Milestone, NameLimit, Outcome, OwnClaim, VariablePosition};
pub use start_order::phases;
