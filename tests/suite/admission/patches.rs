//! Properties of every patch, over seeded damage to real objects.

use jobgate::Stage;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::rig::answer::Offline;
use crate::rig::objects::{KRUISE, env, owned_by, pod};
use crate::rig::{cases, pointers, read, with};

/// Pairs of a new object and, for an update, the stored one.
fn writes() -> Vec<(Value, Option<Value>)> {
    let recorded = ["pod-create-mutate", "pod-ephemeralcontainers-update-mutate", "jobset-reapply-without-defaults"]
        .map(|name| {
            serde_json::from_str::<Value>(&read(&format!("tests/fixtures/reviews/{name}.json"))).unwrap()["request"]
                .take()
        });
    let marked = json!({"name": "c", "env": [{"name": "JOBGATE_OWNER_UID", "value": "x"}, {"name": "KRUISE_EJOB_ID", "value": "$(A)"}]});
    let made = [
        json!({"object": with(&with(&pod("p"), owned_by("ReplicaSet", "web", "u")), json!({"spec": {"initContainers": [marked]}}))}),
        json!({"object": with(&pod("p"), json!({"spec": {"ephemeralContainers": [marked]}})), "oldObject": pod("p")}),
    ];
    let pods = recorded.into_iter().chain(made).collect::<Vec<_>>();
    let mut all: Vec<Value> = pods.iter().cycle().take(100).cloned().chain(cases()).collect();
    all.iter_mut().for_each(|write| _ = write["object"]["metadata"].as_object_mut().unwrap().remove("managedFields"));
    all.into_iter()
        .map(|write| (write["object"].clone(), write.get("oldObject").filter(|old| old.is_object()).cloned()))
        .collect()
}

fn places(object: &Value) -> Vec<String> {
    pointers(object).into_iter().filter(|at| at.starts_with("/spec") || at.starts_with("/metadata")).collect()
}

/// Adds an unknown field to every object under `spec`, but for env entries, which a marker may replace whole.
fn sprinkle(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.iter_mut().filter(|(key, _)| *key != "env").for_each(|(_, field)| sprinkle(field));
            fields.insert("futureField".into(), json!({"kept": [1.5, null]}));
        }
        Value::Array(items) => items.iter_mut().for_each(sprinkle),
        _ => {}
    }
}

fn unknown_fields(object: &Value) -> Vec<String> {
    places(object).into_iter().filter(|pointer| pointer.contains("/futureField/kept")).collect()
}

fn damage() -> impl Strategy<Value = Vec<(Index, Value)>> {
    let values = vec![
        json!(null),
        json!(""),
        json!("é$(X)"),
        json!(-1),
        json!(i64::MAX),
        json!(i64::MIN),
        json!(true),
        json!([]),
        json!([null]),
        json!({}),
    ];
    prop::collection::vec((any::<Index>(), select(values)), 0..3)
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_patch_is_safe_to_apply_to_any_damaged_object(
        (mut object, old) in select(writes()),
        damage in damage(),
        user in select(vec!["alice", "$(X)", KRUISE]),
        has_unknown_fields: bool,
    ) {
        for (place, value) in damage {
            let all = places(&object);
            *object.pointer_mut(place.get(&all).as_str()).unwrap() = value;
        }
        if has_unknown_fields {
            sprinkle(&mut object["spec"]);
        }
        let gate = Offline { user, ..Offline::with_config("rules: {'*': warn}") };
        let once = gate.stage(Stage::Mutate, &object, old.as_ref()).allowed();
        prop_assert_eq!(unknown_fields(&once), unknown_fields(&object));
        prop_assert_eq!(&gate.stage(Stage::Mutate, &once, old.as_ref()).allowed(), &once);
        prop_assert!(gate.stage(Stage::Validate, &once, old.as_ref()).is_allowed());
    }
}

#[test]
fn a_mirror_pod_is_left_alone() {
    let mirror = with(
        &with(&pod("p"), owned_by("Node", "n", "u")),
        json!({"metadata": {"annotations": {"kubernetes.io/config.mirror": "x"}}}),
    );
    assert_eq!(Offline::default().create(&mirror).allowed(), mirror);
}

#[test]
fn a_pod_with_no_owner_is_left_alone() {
    assert_eq!(Offline::default().create(&pod("p")).allowed(), pod("p"));
}

#[test]
fn a_value_that_looks_like_a_reference_stays_text() {
    let debugged = with(&pod("p"), json!({"spec": {"ephemeralContainers": [{"name": "d", "image": "i"}]}}));
    let stored = Offline { user: "$(HOME)", ..Offline::default() }.admit(&debugged, Some(&pod("p"))).allowed();
    assert_eq!(env(&stored["spec"]["ephemeralContainers"][0]), json!({"JOBGATE_REQUESTED_BY": "$$(HOME)"}));
}
