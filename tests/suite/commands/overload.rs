//! Reviews that parse into far more than their bytes, or that outlast their deadline.

use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::server::{HungApiServer, Server, one_load_at_a_time, recorded_review};
use crate::rig::text;

/// A recorded review with this many more values, of two bytes each, where no rule looks.
fn padded(name: &str, values: usize) -> Vec<u8> {
    let mut review: Value = serde_json::from_slice(&recorded_review(name)).unwrap();
    review["request"]["uid"] = json!("7");
    review["request"]["options"] = json!(vec![0; values]);
    review.to_string().into()
}

#[track_caller]
fn ask(server: &Server, path: &str, review: &[u8]) -> Value {
    let reply = server.connect().post(path, review).unwrap();
    assert_eq!(reply.status, 200, "{reply:?}");
    let response = serde_json::from_str::<Value>(&reply.body).unwrap()["response"].take();
    assert_eq!(response["uid"], "7");
    response
}

/// Sends the review `count` times at once, and pods until all are answered.
fn burst(server: &Server, review: &[u8], count: usize) -> Vec<Value> {
    let pod = padded("pod-create-mutate", 0);
    std::thread::scope(|scope| {
        let calls: Vec<_> = (0..count).map(|_| scope.spawn(|| ask(server, "/validate", review))).collect();
        while !calls.iter().all(|call| call.is_finished()) {
            assert_eq!(ask(server, "/mutate", &pod)["patchType"], "JSONPatch");
        }
        calls.into_iter().map(|call| call.join().unwrap()).collect()
    })
}

fn is_put_off(response: &Value) -> bool {
    response["allowed"] == false && text(&response["status"]["message"]).contains("too busy")
}

#[test]
fn reviews_of_tiny_values_take_turns() {
    let _alone = one_load_at_a_time();
    let server = Server::start(&[]);
    for values in [1_000_000, 450_000, 100_000] {
        let responses = burst(&server, &padded("jobset-create-validate", values), 16);
        assert!(responses.iter().any(|response| response["allowed"] == true), "{responses:?}");
        assert!(responses.iter().all(|response| response["allowed"] == true || is_put_off(response)), "{responses:?}");
    }
    assert!(server.process.peak_memory() < 200.0, "{} MiB", server.process.peak_memory());
}

#[test]
fn reviews_that_wait_on_look_ups_count_for_what_they_parse_into() {
    let _alone = one_load_at_a_time();
    let api = HungApiServer::start();
    let server = Server::start(&[&api.flag()]);
    for response in burst(&server, &padded("ephemeraljob-create-validate", 29_000), 300) {
        assert!(is_put_off(&response) || text(&response["status"]["message"]).contains("[ephemeraljob/rights]"));
    }
    assert!(server.process.peak_memory() < 200.0, "{} MiB", server.process.peak_memory());
}

#[test]
fn a_look_up_ends_at_the_callers_timeout() {
    let api = HungApiServer::start();
    let server = Server::start(&["--lookup-timeout=8s", &api.flag()]);
    for values in [0, 50_000] {
        let response = ask(&server, "/validate?timeout=1s", &padded("ephemeraljob-create-validate", values));
        assert_eq!((&response["allowed"], &response["status"]["code"]), (&json!(false), &json!(503)));
        assert_says(text(&response["status"]["message"]), &["no verdict within 750ms", "try again"]);
    }
}

#[test]
fn of_the_reviews_that_cannot_be_judged_only_pod_creates_and_debug_mutations_are_admitted() {
    let server = Server::start(&[]);
    for (name, path, is_admitted) in [
        ("pod-create-mutate", "/mutate", true),
        ("pod-ephemeralcontainers-update-validate", "/mutate", true),
        ("pod-ephemeralcontainers-update-validate", "/validate", false),
        ("jobset-create-mutate", "/mutate", false),
        ("ephemeraljob-create-validate", "/validate", false),
    ] {
        let review = padded(name, 40_000);
        let late = ask(&server, &format!("{path}?timeout=1ns"), &review);
        let nested = format!("\"options\":{}{}", "[".repeat(200), "]".repeat(200));
        let deep = String::from_utf8(padded(name, 0)).unwrap().replace("\"options\":[]", &nested);
        for (response, why) in [(late, "no verdict within"), (ask(&server, path, deep.as_bytes()), "nested more")] {
            assert!(response["allowed"] == is_admitted && response["patch"].is_null(), "{name}: {response}");
            let said = if is_admitted { &response["warnings"][0] } else { &response["status"]["message"] };
            assert_says(text(said), &[why]);
        }
        let in_time = ask(&server, &format!("{path}?timeout=30s"), &review);
        assert!(!in_time.to_string().contains("cannot judge"), "{name}: {in_time}");
    }
}
