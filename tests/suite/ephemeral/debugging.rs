//! Ephemeral containers, added by hand or by a job.

use serde_json::{Value, json};

use crate::rig::answer::Offline;
use crate::rig::objects::{ephemeral_job, pod};
use crate::rig::{stuck, text, with};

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

#[test]
fn a_job_adds_no_more_containers_than_a_pod_may_hold() {
    let containers = ["a", "b"].map(|name| json!({"name": name, "image": "busybox:1"}));
    let job =
        with(&ephemeral_job("trace", json!({})), json!({"spec": {"template": {"ephemeralContainers": containers}}}));
    let under = |most: u32| Offline::with_config(&format!("debugPolicy: {{maxPerPod: {most}}}")).create(&job);
    under(1).denied("debug/cap", "spec.template.ephemeralContainers");
    under(2).silent();
}

#[test]
fn a_container_that_cannot_start_is_denied_only_if_the_selected_pods_are_alike() {
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, "rules: {preflight/kubelet: enforce}").unwrap();
    let as_root = ephemeral_job("trace", json!({"securityContext": {"runAsUser": 0}}));
    let severities = |non_root: [bool; 2]| {
        let pods: Vec<Value> = std::iter::zip(["shop-0", "shop-1"], non_root)
            .map(|(name, non_root)| with(&pod(name), json!({"spec": {"securityContext": {"runAsNonRoot": non_root}}})))
            .collect();
        let found = stuck::check(&as_root, &pods, &["--config", config.path().to_str().unwrap()]);
        let expected = ["preflight/kubelet", "spec.template.ephemeralContainers[0].securityContext.runAsUser"];
        assert!(found.iter().all(|one| [text(&one["rule"]), text(&one["field"])] == expected), "{found:#?}");
        found.iter().map(|one| text(&one["severity"]).to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(severities([true, true]), ["error"]);
    assert_eq!(severities([true, false]), ["warning"]);
    assert_eq!(severities([false, false]), [""; 0]);
}
