//! Ephemeral containers, added by hand or by a job.

use serde_json::json;

use crate::rig::answer::Offline;
use crate::rig::objects::{ephemeral_job, pod};
use crate::rig::{stuck, with};

#[test]
fn the_debug_policy_binds_a_container_that_is_added_by_hand() {
    let (gate, stored) = (Offline::with_config("debugPolicy: {allowedImages: [busybox]}"), pod("shop-0"));
    let debug = |image: &str| {
        let added = json!({"spec": {"ephemeralContainers": [{"name": "shell", "image": image}]}});
        gate.admit(&with(&stored, added), Some(&stored))
    };
    debug("alpine:3").denied("debug/image", "spec.ephemeralContainers[0].image");
    debug("busybox:1").silent();
}

#[test]
fn a_jobs_counts_have_their_least_values() {
    for (key, least) in [("ttlSecondsAfterFinished", 0), ("activeDeadlineSeconds", 1), ("parallelism", 1)] {
        let job = |count: i32| with(&ephemeral_job("trace", json!({})), json!({"spec": {key: count}}));
        Offline::default().create(&job(least - 1)).denied("ephemeraljob/counts", &format!("spec.{key}"));
        Offline::default().create(&job(least)).silent();
    }
}

#[test]
fn a_manifest_owns_only_the_containers_of_the_stored_job_with_its_name() {
    let container = json!({"name": "trace", "image": "busybox:1", "env": [{"name": "KRUISE_EJOB_ID", "value": "u-1"}]});
    let entered = with(&pod("shop-0"), json!({"spec": {"ephemeralContainers": [container]}}));
    let findings = |owner: &str| {
        let stored = with(&ephemeral_job(owner, json!({})), json!({"metadata": {"uid": "u-1"}}));
        stuck::findings_in(&stuck::check(&ephemeral_job("trace", json!({})), &[stored, entered.clone()], &[]))
    };
    let clash = ("ephemeraljob/name-clash".to_owned(), "spec.template.ephemeralContainers[0].name".to_owned());
    assert_eq!(findings("other"), [clash]);
    assert_eq!(findings("trace"), []);
}
