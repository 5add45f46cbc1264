use super::Condition;
use crate::api::jobset::label;
use crate::api::{Timestamp, timestamp};
use crate::document::Field;

/// A job that may be asked about, whole, so that the rules can judge it.
pub struct StoredJob {
    pub kind: String,
    pub name: String,
    pub is_of_a_jobset: bool,
    /// It is a JobSet whose status counts Jobs that are at work.
    pub has_active_jobs: bool,
    pub json: String,
}

impl StoredJob {
    pub fn read(kind: &str, object: Field<'_>, is_of_a_jobset: bool) -> Self {
        let mut whole = object.to_json();
        // The items of a list of a built-in kind do not say what they are.
        if let Some(fields) = whole.as_object_mut() {
            fields.insert("kind".to_owned(), kind.into());
        }
        let name = object.get("metadata").get("name").text().to_owned();
        let mut counts = object.get("status").get("replicatedJobsStatus").each("active");
        let has_active_jobs = counts.any(|active| active.int().is_some_and(|active| active > 0));
        Self { kind: kind.to_owned(), name, is_of_a_jobset, has_active_jobs, json: whole.to_string() }
    }
}

pub struct BatchJob {
    pub name: String,
    pub uid: String,
    /// The replicatedJob that it comes from, if it is a JobSet's.
    pub set: Option<String>,
    pub created: Option<Timestamp>,
    /// How many pods it wants just now.
    pub wanted: i64,
    pub failed_pods: i64,
    pub active_pods: i64,
    pub is_deleted: bool,
    pub is_complete: bool,
    pub failure: Option<Condition>,
}

impl BatchJob {
    pub fn read(object: Field<'_>) -> Self {
        let (metadata, spec, status) = (object.get("metadata"), object.get("spec"), object.get("status"));
        let holding = |kinds: [&str; 2]| {
            kinds.into_iter().find_map(|kind| Condition::find(status, kind).filter(|found| found.is_true))
        };
        let (is_complete, failure) =
            (holding(["Complete", "SuccessCriteriaMet"]).is_some(), holding(["Failed", "FailureTarget"]));
        let count = |field: Field<'_>| field.int().unwrap_or(0);
        let (parallelism, succeeded) = (spec.get("parallelism").int().unwrap_or(1), count(status.get("succeeded")));
        let wanted = match spec.get("completions").int() {
            _ if is_complete || failure.is_some() => 0,
            Some(completions) => parallelism.min(
                completions.saturating_sub(succeeded).saturating_sub(count_indexes(status.get("failedIndexes").text())),
            ),
            // A work queue starts no more pods once one has succeeded.
            None if succeeded > 0 => count(status.get("active")),
            None => parallelism,
        };
        Self {
            name: metadata.get("name").text().to_owned(),
            uid: metadata.get("uid").text().to_owned(),
            set: metadata.get("labels").get(label::REPLICATED_JOB).str().map(str::to_owned),
            created: timestamp(metadata.get("creationTimestamp")),
            wanted: wanted.max(0),
            failed_pods: count(status.get("failed")),
            active_pods: count(status.get("active")),
            is_deleted: metadata.get("deletionTimestamp").exists(),
            is_complete,
            failure,
        }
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
