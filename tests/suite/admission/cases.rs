//! The recorded cases, through the library. `cluster::cases` sends the same ones through an API server.

use std::fmt::Write;

use serde_json::Value;

use crate::rig::answer::{Answer, GATES_OFF, Offline};
use crate::rig::objects::KRUISE;
use crate::rig::{assert_current, cases, text};

fn judged(gate: &Offline) -> impl Iterator<Item = (Value, Answer)> {
    cases().into_iter().filter(|case| case["scope"] != "cluster").map(|case| {
        let answer = gate.admit(&case["object"], Some(&case["oldObject"]).filter(|old| old.is_object()));
        (case, answer)
    })
}

#[track_caller]
fn assert_verdicts(gate: &Offline) {
    let wrong: Vec<String> =
        judged(gate).filter_map(|(case, answer)| crate::rig::wrong_verdict(&case, &answer)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_case_gets_its_verdict_with_no_version() {
    assert_verdicts(&Offline::with_config(GATES_OFF));
}

#[test]
fn every_case_gets_its_verdict_on_a_known_version() {
    assert_verdicts(&Offline { kubernetes: "1.34".parse().ok(), ..Offline::with_config(GATES_OFF) });
}

#[test]
fn every_denial_is_the_recorded_one() {
    let mut listing = String::new();
    for (case, answer) in judged(&Offline::with_config(GATES_OFF)) {
        for (rule, field) in answer.denials() {
            writeln!(listing, "{} {rule} {field}", text(&case["id"])).unwrap();
        }
    }
    assert_current("tests/fixtures/cases/denials.txt", &listing);
}

#[test]
fn a_new_jobset_gets_exactly_upstreams_defaults() {
    let mut compared = 0;
    for (case, answer) in
        judged(&Offline::default()).filter(|(case, answer)| case["defaults"].is_object() && answer.is_allowed())
    {
        let mut expected = case["object"].clone();
        for (pointer, value) in case["defaults"].as_object().unwrap() {
            let slot = pointer.split('/').skip(1).fold(&mut expected, |parent, step| match step.parse::<usize>() {
                Ok(index) => &mut parent[index],
                Err(_) => &mut parent[step],
            });
            *slot = value.clone();
        }
        assert_eq!(answer.body, expected, "{}", case["id"]);
        compared += 1;
    }
    assert!(compared > 50, "{compared}");
}

#[test]
fn the_recorded_reviews_are_admitted() {
    let files: Vec<_> = std::fs::read_dir(crate::rig::path("tests/fixtures/reviews")).unwrap().flatten().collect();
    assert_eq!(files.len(), 13);
    for file in files {
        let request = serde_json::from_slice::<Value>(&std::fs::read(file.path()).unwrap()).unwrap()["request"].take();
        let answer = Offline { user: KRUISE, ..Offline::default() }
            .admit(&request["object"], Some(&request["oldObject"]).filter(|old| old.is_object()));
        answer.silent();
    }
}
