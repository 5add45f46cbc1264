//! From a job and its pods to what became of it. `status -o json` prints these types.

pub mod ephemeral_job;
mod job_name;
pub mod jobset;
mod window;

use serde::Serialize;

use self::ephemeral_job::EphemeralJobOutcome;
pub use self::job_name::JobName;
use self::jobset::JobSetOutcome;
pub use self::window::Window;
use crate::api::Timestamp;

/// What has become of a job so far.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Outcome {
    JobSet(JobSetOutcome),
    EphemeralJob(EphemeralJobOutcome),
}

impl Outcome {
    /// Whether nothing more will happen.
    pub fn is_final(&self) -> bool {
        match self {
            Self::JobSet(jobset) => jobset.finished.is_some(),
            Self::EphemeralJob(job) => job.is_final(),
        }
    }

    pub fn has_failed(&self) -> bool {
        match self {
            Self::JobSet(jobset) => jobset.state() == "Failed",
            Self::EphemeralJob(job) => job.has_failed(),
        }
    }
}

/// The time that a run took.
#[derive(Clone, Copy)]
pub struct Period {
    pub start: Timestamp,
    /// `None` while it is running.
    pub end: Option<Timestamp>,
}
