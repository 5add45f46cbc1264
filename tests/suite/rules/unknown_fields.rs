//! A field that jobgate does not know is dropped, or belongs to a newer Kubernetes. It is never denied.

use serde_json::{Value, json};

use crate::rig::answer::Offline;
use crate::rig::objects::{POD, jobset_of};
use crate::rig::{pointers, rich, stuck, with, yaml};

const UNKNOWN: &str = "fromTheFuture";

#[test]
fn no_rule_denies_an_unknown_field_or_what_it_holds() {
    let valid = ["pipeline", "placement", "restarts", "storage", "trace", "training", "windows"].map(rich);
    let (offline, mut tried, mut denied) = (Offline::on("1.35"), 0, Vec::new());
    for object in valid.into_iter().chain([jobset_of(rich("every-source"))]) {
        offline.create(&object).allowed();
        for at in pointers(&object) {
            let Some(fields) = object.pointer(&at).unwrap().as_object() else { continue };
            let with_unknown = |value: &Value| {
                let mut changed = object.clone();
                changed.pointer_mut(&at).unwrap()[UNKNOWN] = value.clone();
                offline.create(&changed)
            };
            // In a map, such as the labels, any key is known.
            let is_a_map = with_unknown(&json!([])).denials().iter().any(|(rule, _)| *rule == "schema/type");
            if is_a_map {
                continue;
            }
            // A neighbour's content shows a rule that takes any key for one that it knows.
            let neighbours = fields.values().filter(|value| value.is_object());
            for value in neighbours.chain([&json!(1)]) {
                tried += 1;
                let answer = with_unknown(value);
                denied.extend(answer.denials().iter().map(|(rule, field)| format!("{at}: {rule} at {field}")));
            }
        }
    }
    assert!(denied.is_empty(), "{denied:#?}");
    assert!(tried > 500, "{tried}");
}

#[test]
fn a_known_field_in_the_same_place_is_still_denied() {
    let claim = "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {metadata: {?: a}, \
                 spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]";
    for (template, known, place) in [
        (claim, "generateName", "volumes[0].ephemeral.volumeClaimTemplate.metadata"),
        ("volumes: [{name: v, emptyDir: {}, ?: {secretName: a}}]", "secret", "volumes[0]"),
    ] {
        let judge = |key| Offline::on("1.34").create(&jobset_of(yaml(&template.replace('?', key))));
        judge(known).denied("pod/volumes", &format!("{POD}.{place}.{known}"));
        judge(UNKNOWN).silent();
    }
}

#[test]
fn an_existing_claim_is_compared_only_on_known_fields() {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let claim =
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data-demo"}, "spec": spec});
    let main = json!({"name": "c", "image": "i:1", "volumeMounts": [{"name": "data", "mountPath": "/data"}]});
    for (change, rule, field) in [
        ("volumeName: a", "jobset/existing-claim", "volumeName"),
        ("resources: {requests: {storage: 2Gi}}", "jobset/existing-claim", "resources.requests[storage]"),
        ("fromTheFuture: a", "schema/unknown-field", "fromTheFuture"),
        ("resources: {fromTheFuture: a}", "schema/unknown-field", "resources.fromTheFuture"),
    ] {
        let template = json!({"metadata": {"name": "data"}, "spec": with(&spec, yaml(change))});
        let policy = json!({"retentionPolicy": {"whenDeleted": "Retain"}, "templates": [template]});
        let jobset =
            with(&jobset_of(json!({"containers": [main]})), json!({"spec": {"volumeClaimPolicies": [policy]}}));
        let found = stuck::findings_in(&stuck::check(&jobset, std::slice::from_ref(&claim), &[]));
        assert_eq!(found, [(rule.to_owned(), format!("spec.volumeClaimPolicies[0].templates[0].spec.{field}"))]);
    }
}
