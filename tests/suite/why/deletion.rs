//! `why` says what deleting a job would take with it.

use serde_json::json;

use super::dumps::{changed, dump, why};
use crate::rig::answer::assert_says;

fn advice(retention: serde_json::Value) -> String {
    let policy = json!({"retentionPolicy": retention, "templates": [{"metadata": {"name": "checkpoints"}}]});
    let objects =
        changed(&dump("later-command-not-found"), "JobSet", json!({"spec": {"volumeClaimPolicies": [policy]}}));
    why("jobset/train", &objects).stdout
}

#[test]
fn names_a_claim_that_goes_with_the_job() {
    for retention in [json!({"whenDeleted": "Delete"}), json!(null)] {
        assert_says(
            &advice(retention),
            &[
                "also deletes the claim checkpoints-train",
                r#"checkpoints-train --type merge -p '{"metadata":{"ownerReferences":null}}'"#,
                "set spec.volumeClaimPolicies[0].retentionPolicy.whenDeleted to Retain",
            ],
        );
    }
}

#[test]
fn says_nothing_of_a_retained_claim() {
    assert!(!advice(json!({"whenDeleted": "Retain"})).contains("checkpoints"));
}

#[test]
fn prints_no_command_that_deletes() {
    let text = advice(json!(null));
    assert!(!text.contains("--force") && !text.contains("kubectl delete"), "{text}");
}
