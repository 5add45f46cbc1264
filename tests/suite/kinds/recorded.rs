//! `check` and `why` on the recorded cases, from files.

use serde_json::{Value, json};

use super::cases;
use crate::rig::process::jobgate;
use crate::rig::{Ran, path, run, stuck, with};

fn why(case: &Value, objects: &[Value]) -> Ran {
    let mut why = jobgate();
    why.args(["why", &cases::job_name(case), "-o", "json", "-f", "-", "-f"]);
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    run(why.arg(path("tests/fixtures/stuck/fleet.json")), list.to_string())
}

#[test]
fn check_names_exactly_the_foreseeable_cases() {
    let mut wrong = Vec::new();
    for case in cases::all() {
        // Files with no claim at all do not show that a claim is missing.
        let metadata = json!({"name": "unrelated", "namespace": case["id"]});
        let mut given = stuck::given(&case);
        given.push(json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata}));
        let findings = stuck::findings_in(&stuck::check(&case["object"], &given, &[]));
        wrong.extend(cases::wrong_findings(&case, &findings));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn why_names_every_first_cause() {
    let wrong: Vec<String> = cases::all()
        .iter()
        .filter_map(|case| cases::wrong_answer(case, &why(case, &cases::dump(case)), false))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn why_names_a_foreseeable_cause_after_the_events_have_expired() {
    let mut wrong = Vec::new();
    for case in cases::all().iter().filter(|case| case["foreseeable"] == true) {
        let mut objects = cases::dump(case);
        objects.retain(|object| object["kind"] != "Event");
        wrong.extend(cases::wrong_answer(case, &why(case, &objects), false));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn why_quotes_an_operator_that_calls_the_job_invalid() {
    let case = cases::all().into_iter().find(|case| case["id"] == "ray-restricted-autoscaler").unwrap();
    let complaint = json!({"reason": "InvalidRayClusterSpec", "message": "The RayCluster spec is invalid"});
    let mut objects = cases::dump(&case);
    objects.retain(|object| object["kind"] != "Namespace");
    for event in objects.iter_mut().filter(|object| object["type"] == "Warning") {
        *event = with(event, complaint.clone());
    }
    let answer: Value = serde_json::from_str(&why(&case, &objects).stdout).unwrap();
    let cause = &answer["reports"][0]["causes"][0];
    assert_eq!(cause["cause"], "invalid", "{answer:#}");
    assert!(cause["evidence"].to_string().contains("InvalidRayClusterSpec"), "{answer:#}");
}

#[test]
fn why_finds_a_missing_key_without_reading_the_secret() {
    let case = cases::all().into_iter().find(|case| case["id"] == "lws-secret-key").unwrap();
    let mut objects = cases::dump(&case);
    objects.retain(|object| object["kind"] != "Secret");
    assert_eq!(cases::wrong_answer(&case, &why(&case, &objects), false), None);
}
