//! From a job and its pods to what became of it. `status -o json` prints these types.

mod main_run;
pub mod nodes;
#[cfg(test)]
mod tests;
pub mod workload;

use serde::Serialize;

use self::workload::WorkloadOutcome;
use crate::ephemeral::outcome::EphemeralJobOutcome;
use crate::facts::Unread;
use crate::finding::CauseKind;
use crate::why;

/// What has become of a job so far.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Workload(WorkloadOutcome),
    EphemeralJob(EphemeralJobOutcome),
}

impl Outcome {
    /// Whether nothing more will happen.
    pub fn is_final(&self) -> bool {
        match self {
            Self::Workload(job) => job.finished.is_some(),
            Self::EphemeralJob(job) => job.is_final(),
        }
    }

    pub fn has_failed(&self) -> bool {
        match self {
            Self::Workload(job) => job.state() == "Failed",
            Self::EphemeralJob(job) => job.has_failed(),
        }
    }
}

/// An outcome, with the state that `why` gives the job and its first cause.
#[derive(Serialize)]
pub struct OutcomeWithCause<'a> {
    #[serde(flatten)]
    outcome: &'a Outcome,
    state: Option<why::State>,
    cause: Option<CauseKind>,
    #[serde(rename = "causeMessage")]
    message: Option<&'a str>,
    #[serde(skip_serializing_if = "Unread::is_empty")]
    unread: &'a Unread,
}

impl<'a> OutcomeWithCause<'a> {
    pub fn new(outcome: &'a Outcome, diagnosis: Option<&'a why::Diagnosis>, unread: &'a Unread) -> Self {
        let first = diagnosis.and_then(|diagnosis| diagnosis.causes.first());
        let (cause, message) = first.map(|cause| (cause.kind, cause.message.as_str())).unzip();
        Self { outcome, state: diagnosis.map(|diagnosis| diagnosis.state), cause, message, unread }
    }
}
