//! The reviews that are measured.

use serde_json::{Value, json};

use super::rig::server::recorded_review;

/// Names a claim that the benchmark's cluster lacks.
pub const WITH_A_WARNING: &str = "jobset-warned-create-validate";
const QUEUED: &str = "jobset-queued-create-validate";

pub const ALL: [&str; 9] = [
    "jobset-create-validate",
    "jobset-update-validate",
    "jobset-large-create-validate",
    "jobset-create-mutate",
    "pod-create-mutate",
    QUEUED,
    WITH_A_WARNING,
    "trainjob-create-validate",
    "ephemeraljob-create-validate",
];

/// A recorded review, or the first one with one change.
pub fn body(name: &str) -> Vec<u8> {
    match name {
        QUEUED => changed_jobset("/metadata/labels", json!({"team": "ranking", "kueue.x-k8s.io/queue-name": "team"})),
        WITH_A_WARNING => changed_jobset(
            "/spec/replicatedJobs/0/template/spec/template/spec/volumes/0/persistentVolumeClaim/claimName",
            json!("impressions"),
        ),
        _ => recorded_review(name),
    }
}

fn changed_jobset(pointer: &str, value: Value) -> Vec<u8> {
    let mut review: Value = serde_json::from_slice(&recorded_review("jobset-create-validate")).unwrap();
    *review["request"]["object"].pointer_mut(pointer).unwrap() = value;
    review.to_string().into()
}
