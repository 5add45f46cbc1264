//! Reviews that parse into far more than their bytes, or that outlast their deadline.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::rig::answer::{assert_says, review};
use crate::rig::objects::{jobset, replicated_job};
use crate::rig::process::jobgate;
use crate::rig::server::{HungApiServer, ON_FREE_PORTS, Server, one_load_at_a_time, recorded_review};
use crate::rig::text;
use crate::rig::tls::Connection;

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
        assert_says(text(&response["status"]["message"]), &["did not finish within 750ms", "try again"]);
    }
}

#[test]
fn a_review_that_cannot_be_judged_is_admitted_only_where_that_is_safe() {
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
        for (response, why) in [(late, "did not finish within"), (ask(&server, path, deep.as_bytes()), "nested more")] {
            assert!(response["allowed"] == is_admitted && response["patch"].is_null(), "{name}: {response}");
            let said = if is_admitted { &response["warnings"][0] } else { &response["status"]["message"] };
            assert_says(text(said), &[why]);
        }
        let in_time = ask(&server, &format!("{path}?timeout=30s"), &review);
        assert!(!in_time.to_string().contains("cannot check"), "{name}: {in_time}");
    }
}

#[test]
fn where_jobsets_fail_open_only_one_that_is_over_a_limit_is_refused_unjudged() {
    let server = Server::start(&["--job-failure-policy=Ignore"]);
    let late = |name| ask(&server, "/validate?timeout=1ns", &padded(name, 0));
    assert_says(text(&late("jobset-create-validate")["warnings"][0]), &["admitted without being checked"]);
    assert_eq!(late("ephemeraljob-create-validate")["allowed"], false);
    assert_eq!(ask(&server, "/validate", &padded("jobset-create-validate", 1_100_000))["allowed"], false);
}

/// A denial is logged by the thread that judged it. With a log that nobody reads, it never ends.
#[test]
fn a_pod_is_answered_while_other_reviews_never_end() {
    let _alone = one_load_at_a_time();
    let certs = tempfile::tempdir().unwrap();
    let mut command = jobgate();
    command.args(ON_FREE_PORTS).arg("--log-format=json").arg("--cert-dir").arg(certs.path());
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
    let listening: Value = serde_json::from_str(&log.find(|line| line.contains("\"listening\"")).unwrap()).unwrap();
    let authority = std::fs::read_to_string(certs.path().join("ca.crt")).unwrap();
    let connect = || Connection::open(text(&listening["address"]), "localhost", &authority, None);

    // Each logs over 4 KB, and a pipe holds 64 KB. The last ones are too large for a request thread.
    let jobs: Vec<Value> =
        (0..50).map(|at| replicated_job(&format!("w{at}"), json!({"hostname": "Not_A_Host"}))).collect();
    let mut denied = review(&jobset("demo", json!(jobs)), None, "dev");
    let mut endless: Vec<Connection> = (0..160).map(|_| connect().unwrap()).collect();
    for (index, connection) in endless.iter_mut().enumerate() {
        denied["request"]["options"] = json!(vec![0; if index < 80 { 0 } else { 5_000 }]);
        let body = denied.to_string();
        connection.send_head("/validate", body.len()).and_then(|()| connection.send(body.as_bytes())).unwrap();
    }

    let replies: std::io::Result<Vec<_>> = [0, 5_000]
        .repeat(10)
        .into_iter()
        .map(|values| connect()?.post("/mutate", &padded("pod-create-mutate", values)))
        .collect();
    let logged_so_far = child.kill().and_then(|()| child.wait()).map(|_| log.count()).unwrap();
    assert!(logged_so_far < 40, "the other reviews did end");
    replies.unwrap().iter().for_each(|reply| assert_says(&reply.body, &["JSONPatch"]));
}
