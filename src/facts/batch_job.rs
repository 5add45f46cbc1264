//! Batch Jobs, as the link between a job and its pods.

use super::declaration::{Fact, Source};
use crate::api::condition::Condition;
use crate::api::{Labels, Owner, Timestamp, kinds, timestamp};
use crate::document::Field;

#[derive(PartialEq)]
pub struct BatchJob {
    pub name: String,
    pub uid: String,
    pub labels: Labels,
    pub owner: Option<Owner>,
    pub created: Option<Timestamp>,
    /// How many pods it wants just now.
    pub wanted_pods: i64,
    pub active_pods: i64,
    pub succeeded_pods: i64,
    pub failed_pods: i64,
    pub is_suspended: bool,
    pub is_deleted: bool,
    pub is_complete: bool,
    /// The last time that one of its conditions changed.
    pub changed: Option<Timestamp>,
    /// When its last suspension ended.
    pub resumed: Option<Timestamp>,
    pub failure: Option<Condition>,
}

impl Fact for BatchJob {
    const SOURCE: Source = Source::for_diagnosis(kinds::JOB, "To see which pods a job needs, and why it failed");

    fn read(job: Field<'_>) -> Self {
        let (metadata, status) = (job.get("metadata"), job.get("status"));
        let holding = |kinds: [&str; 2]| kinds.into_iter().find_map(|kind| Condition::holding(status, kind));
        let is_complete = holding(["Complete", "SuccessCriteriaMet"]).is_some();
        let failure = holding(["Failed", "FailureTarget"]);
        Self {
            name: metadata.get("name").text().to_owned(),
            uid: metadata.get("uid").text().to_owned(),
            labels: Labels::read(metadata.get("labels")),
            owner: Owner::read(metadata),
            created: timestamp(metadata.get("creationTimestamp")),
            wanted_pods: if is_complete || failure.is_some() { 0 } else { wanted_pods(job).max(0) },
            active_pods: count(status, "active"),
            succeeded_pods: count(status, "succeeded"),
            failed_pods: count(status, "failed"),
            is_suspended: job.get("spec").get("suspend").is_true(),
            is_deleted: metadata.get("deletionTimestamp").exists(),
            is_complete,
            changed: status.get("conditions").each("lastTransitionTime").filter_map(timestamp).max(),
            resumed: Condition::find(status, "Suspended").filter(|it| !it.is_true).and_then(|it| it.since),
            failure,
        }
    }

    fn parent_uid(&self) -> Option<&str> {
        Some(&self.owner.as_ref()?.uid)
    }
}

fn count(status: Field<'_>, key: &'static str) -> i64 {
    status.get(key).int().unwrap_or(0)
}

fn wanted_pods(job: Field<'_>) -> i64 {
    let (spec, status) = (job.get("spec"), job.get("status"));
    let (parallelism, succeeded) = (spec.get("parallelism").int().unwrap_or(1), count(status, "succeeded"));
    match spec.get("completions").int() {
        Some(completions) => {
            let given_up = count_indexes(status.get("failedIndexes").text());
            parallelism.min(completions.saturating_sub(succeeded).saturating_sub(given_up))
        }
        // A work queue starts no more pods once one has succeeded.
        None if succeeded > 0 => count(status, "active"),
        None => parallelism,
    }
}

/// How many numbers there are in a list such as `1,3-5`.
fn count_indexes(list: &str) -> i64 {
    let size = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(i64::from(last.parse::<u32>().ok()?) - i64::from(first.parse::<u32>().ok()?) + 1)
    };
    list.split(',').filter_map(size).sum()
}
