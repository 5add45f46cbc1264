//! An update is judged on what it changes.

use serde_json::{Value, json};

use crate::rig::answer::{Offline, assert_says};
use crate::rig::objects::{JOB, KRUISE, POD, ephemeral_job, jobset_of};
use crate::rig::with;

fn stored(object: &Value) -> Value {
    Offline::with_config("rules: {'*': off}").create(object).allowed()
}

fn suspended(pod: Value) -> Value {
    stored(&with(&jobset_of(pod), json!({"spec": {"suspend": true}})))
}

#[test]
fn a_stored_fault_does_not_block_other_changes_but_a_new_one_does() {
    let (bad, good) = (json!({"key": "a", "effect": "Sometimes"}), json!({"operator": "Exists"}));
    let old = suspended(json!({"tolerations": [bad], "dnsPolicy": 7}));
    let update = |tolerations: Value| {
        Offline::default().admit(&suspended(json!({"tolerations": tolerations, "dnsPolicy": 7})), Some(&old))
    };
    update(json!([good, bad])).silent();
    update(json!([bad, bad])).denied("pod/tolerations", &format!("{POD}.tolerations[1].effect"));
    Offline::default().admit(&with(&old, json!({"spec": {"suspend": false}})), Some(&old)).silent();
}

#[test]
fn placement_changes_only_around_a_suspension() {
    let (old, new) = (stored(&jobset_of(json!({}))), jobset_of(json!({"nodeSelector": {"a": "b"}})));
    assert_says(
        Offline::default().admit(&new, Some(&old)).denied("jobset/immutable", &format!("{POD}.nodeSelector")),
        &["set spec.suspend to true first"],
    );
}

#[test]
fn undoing_kueues_placement_is_not_answered_with_advice_to_suspend() {
    let queued = |pod| with(&jobset_of(pod), json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "team"}}}));
    let admitted = stored(&queued(json!({"nodeSelector": {"pool": "spot"}})));
    let reapplied = Offline::default().admit(&queued(json!({})), Some(&admitted));
    assert_says(reapplied.denied("jobset/immutable", &format!("{POD}.nodeSelector")), &["Kueue edits this"]);
}

#[test]
fn a_default_is_restored_only_where_it_was_stored() {
    let chosen = stored(&jobset_of(json!({"restartPolicy": "Never"})));
    Offline::default()
        .admit(&jobset_of(json!({})), Some(&chosen))
        .denied("jobset/immutable", &format!("{POD}.restartPolicy"));
    let (bare, labelled) =
        (jobset_of(json!({})), with(&jobset_of(json!({})), json!({"metadata": {"labels": {"a": "b"}}})));
    assert_eq!(Offline::default().admit(&labelled, Some(&bare)).allowed(), labelled);
}

fn sized(parallelism: u32, completions: u32) -> Value {
    let mut jobset = stored(&jobset_of(json!({})));
    json_patch::merge(
        &mut jobset["spec"]["replicatedJobs"][0]["template"]["spec"],
        &json!({"parallelism": parallelism, "completions": completions}),
    );
    jobset
}

fn elastic() -> Offline {
    Offline::with_config("jobSetFeatureGates: {ElasticJobSet: true}")
}

#[test]
fn an_elastic_jobset_is_resized_in_step() {
    elastic().admit(&sized(4, 4), Some(&sized(2, 2))).silent();
    elastic().admit(&sized(4, 2), Some(&sized(2, 2))).denied("jobset/elastic", &format!("{JOB}.completions"));
}

#[test]
fn rejects_a_resize_of_a_finished_jobset() {
    let finished = with(&sized(2, 4), json!({"status": {"conditions": [{"type": "Completed", "status": "True"}]}}));
    elastic().admit(&sized(4, 4), Some(&finished)).denied("jobset/elastic", &format!("{JOB}.parallelism"));
}

fn with_a_future_field() -> Value {
    stored(&ephemeral_job("a", json!({"futureField": 1})))
}

fn as_a_typed_client_writes_it() -> Value {
    stored(&ephemeral_job("a", json!({"resources": {}})))
}

fn as_kruise() -> Offline {
    Offline { user: KRUISE, ..Offline::default() }
}

#[test]
fn a_trusted_reconcilers_round_trip_loses_nothing() {
    let old = with_a_future_field();
    assert_eq!(
        as_kruise().admit(&as_a_typed_client_writes_it(), Some(&old)).allowed()["spec"]["template"]["ephemeralContainers"]
            [0]["futureField"],
        1
    );
}

#[test]
fn rejects_a_field_that_another_user_drops() {
    let old = with_a_future_field();
    Offline::default()
        .admit(&as_a_typed_client_writes_it(), Some(&old))
        .denied("ephemeraljob/immutable", "spec.template.ephemeralContainers[0].futureField");
}

#[test]
fn rejects_a_trusted_reconcilers_change_of_image() {
    let old = with_a_future_field();
    let other_image = ephemeral_job("a", json!({"image": "evil:1"}));
    as_kruise()
        .admit(&other_image, Some(&old))
        .denied("ephemeraljob/immutable", "spec.template.ephemeralContainers[0].image");
}

#[test]
fn a_label_that_is_named_like_a_default_is_just_a_label() {
    let (before, after) = (
        json!({"nodeSelector": {"a": "b", "network": "fast", "protocol": "TCP"}}),
        json!({"nodeSelector": {"a": "b"}}),
    );
    assert_eq!(
        Offline::default().admit(&suspended(after.clone()), Some(&suspended(before.clone()))).allowed(),
        suspended(after.clone())
    );
    let while_running = Offline::default().admit(&jobset_of(after), Some(&stored(&jobset_of(before))));
    assert_eq!(while_running.denials().len(), 2);
}

#[test]
fn of_a_suspended_jobsets_containers_only_the_resources_can_change() {
    let gate = Offline::with_config("jobSetFeatureGates: {SuspendedJobResourceMutation: true}");
    let suspended = |image: &str, cpu: u32| {
        let containers = json!([{"name": "main", "image": image, "resources": {"limits": {"cpu": cpu}}}]);
        gate.create(&with(&jobset_of(json!({"containers": containers})), json!({"spec": {"suspend": true}}))).allowed()
    };
    let before = suspended("i:1", 1);
    gate.admit(&suspended("i:1", 2), Some(&before)).silent();
    gate.admit(&suspended("i:2", 1), Some(&before)).denied("jobset/immutable", &format!("{POD}.containers[0].image"));
}
