use serde_json::{Map, Value, json};

use super::*;
use crate::ephemeral::targets::tests::{at, merged, read};
use crate::facts::{Fact, FactId, LookUpMode, Store};

fn exit(code: i64, started: i64, ended: i64) -> Value {
    json!({"terminated": {"exitCode": code, "startedAt": at(started), "finishedAt": at(ended)}})
}

/// Of the pod `a`, which was created at second 0.
fn from_pod(phase: &str, containers: Value, change: Value) -> Option<Attempt> {
    let pod = json!({
        "metadata": {"name": "a", "creationTimestamp": at(0)}, "spec": {"nodeName": "n1"},
        "status": {"phase": phase, "containerStatuses": containers},
    });
    Attempt::from_pod(&read(&merged(pod, change), JobPod::read))
}

fn attempt(pod: &str, started: i64, failed: i64) -> Attempt {
    Attempt {
        number: 0,
        pod: pod.to_owned(),
        container: Some("main".to_owned()),
        node: Some("n1".to_owned()),
        exit_code: Some(1),
        reason: "Error".to_owned(),
        started_at: at(started),
        failed_at: at(failed),
        log: None,
        restart: None,
    }
}

fn preempted() -> Value {
    let condition = json!({"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler", "lastTransitionTime": at(4)});
    json!({"status": {"conditions": [condition]}})
}

fn event(attempt: &Attempt) -> Value {
    let annotations: Map<String, Value> =
        attempt.event_annotations().into_iter().map(|(key, value)| (key.to_owned(), value.into())).collect();
    json!({
        "metadata": {"name": format!("attempt-{}", attempt.number), "annotations": annotations}, "involvedObject": {"uid": "u-1"},
        "reportingComponent": WATCHER, "reason": REASON, "message": attempt.event_message(),
    })
}

#[test]
fn a_pod_has_a_failed_attempt_only_if_something_in_it_failed() {
    let failed = json!([{"name": "main", "state": exit(1, 2, 5)}]);
    assert_eq!(from_pod("Failed", failed.clone(), json!({})), Some(attempt("a", 0, 5)));
    assert_eq!(from_pod("Running", failed.clone(), json!({})), Some(attempt("a", 0, 5)));
    assert_eq!(from_pod("Succeeded", failed, json!({})), None);
    assert_eq!(from_pod("Running", json!([{"name": "main", "state": exit(0, 2, 5)}]), json!({})), None);
}

#[test]
fn a_deleted_pod_has_failed_only_if_it_was_disrupted() {
    let (killed, deleted) =
        (json!([{"name": "main", "state": exit(137, 2, 5)}]), json!({"metadata": {"deletionTimestamp": at(9)}}));
    assert_eq!(from_pod("Failed", killed.clone(), deleted.clone()), None);
    let found = from_pod("Failed", killed, merged(deleted, preempted())).unwrap();
    assert_eq!((found.reason.as_str(), found.failed_at), ("PreemptionByScheduler", at(5)));
}

#[test]
fn a_pod_can_fail_as_a_whole() {
    let found = from_pod("Failed", json!([]), preempted()).unwrap();
    assert_eq!((found.describe().as_str(), found.failed_at), ("the pod a on n1 failed (PreemptionByScheduler)", at(4)));
    let found = from_pod("Failed", json!([]), json!({"spec": null})).unwrap();
    assert_eq!((found.describe().as_str(), found.failed_at), ("the pod a on no node failed (Error)", at(0)));
}

#[test]
fn a_failed_pod_blames_its_first_failure_but_a_live_one_its_latest() {
    let containers = json!([{"name": "late", "state": exit(1, 2, 9)}, {"name": "early", "state": exit(1, 2, 5)}]);
    let blamed = |phase| from_pod(phase, containers.clone(), json!({})).unwrap().container.unwrap();
    assert_eq!(["Failed", "Running"].map(blamed), ["early", "late"]);
}

#[test]
fn only_the_first_run_of_a_container_began_with_its_pod() {
    for (state, restarts, start) in [("waiting", 0, 0), ("waiting", 1, 2), ("running", 1, 0), ("running", 2, 2)] {
        let container =
            json!({"name": "main", "state": {state: {}}, "lastState": exit(1, 2, 5), "restartCount": restarts});
        assert_eq!(
            from_pod("Running", json!([container]), json!({})),
            Some(attempt("a", start, 5)),
            "{state} {restarts}"
        );
    }
}

#[test]
fn a_failure_is_another_try_if_it_began_after_the_last_one() {
    for (pod, started, failed, expected) in [
        ("b", 9, 20, false),
        ("b", 10, 20, false),
        ("b", 11, 20, true),
        ("a", 9, 20, false),
        ("a", 10, 9, false),
        ("a", 10, 10, false),
        ("a", 10, 11, true),
        ("b", 0, 10 + 45 * 60, false),
        ("b", 0, 11 + 45 * 60, true),
    ] {
        assert_eq!(
            attempt(pod, started, failed).comes_after(&attempt("a", 0, 10)),
            expected,
            "{pod} {started} {failed}"
        );
    }
}

#[test]
fn a_job_that_restarts_as_a_whole_may_do_so_within_the_second() {
    let is_new = |started| {
        Attempt { restart: Some("1".to_owned()), ..attempt("b", started, 20) }.comes_after(&attempt("a", 0, 10))
    };
    assert_eq!([9, 10, 11].map(is_new), [false, true, true]);
}

#[test]
fn within_a_second_a_container_that_was_killed_comes_last() {
    for (exit_code, reason, is_last) in [
        (Some(1), "Error", false),
        (Some(128), "Error", false),
        (Some(129), "Error", true),
        (None, "Evicted", true),
        (Some(137), "OOMKilled", false),
    ] {
        assert_eq!(Attempt { exit_code, reason: reason.to_owned(), ..attempt("a", 0, 5) }.order(), (at(5), is_last));
    }
}

#[test]
fn an_events_message_ends_with_the_line_from_the_log() {
    let attempt = Attempt { number: 2, log: Some("KeyError".to_owned()), ..attempt("a", 0, 5) };
    assert_eq!(
        attempt.event_message(),
        "Attempt 2 failed: the container \"main\" of the pod a on n1 exited with 1 (Error). Log: KeyError"
    );
}

#[test]
fn an_attempt_comes_back_from_its_event() {
    let full =
        Attempt { number: 2, log: Some("a. Log: b".to_owned()), restart: Some("1".to_owned()), ..attempt("a", 0, 5) };
    let bare = Attempt { container: None, node: None, exit_code: None, ..attempt("a", 0, 5) };
    for attempt in [full, bare] {
        assert_eq!(Attempt::from_event(&read(&event(&attempt), Event::read)), Some(attempt));
    }
}

#[test]
fn no_other_event_is_an_attempt() {
    for change in [json!({"reason": "Stuck"}), json!({"reportingComponent": "kubelet"})] {
        assert_eq!(Attempt::from_event(&read(&merged(event(&attempt("a", 0, 5)), change), Event::read)), None);
    }
}

#[test]
fn recorded_attempts_are_in_the_order_of_their_numbers() {
    let (mut store, attempts) = (Store::default(), [9, 10].map(|number| Attempt { number, ..attempt("a", 0, 5) }));
    for attempt in &attempts {
        read(&event(attempt), |event| store.read_into(FactId::for_type::<Event>(), event, "lab"));
    }
    assert_eq!(Attempt::recorded(&Facts::new(&store, LookUpMode::Nobody, None, at(0)), "lab", "u-1"), attempts);
}

#[test]
fn a_node_is_suspect_if_more_than_half_of_several_attempts_failed_there() {
    for (nodes, expected) in
        [("a", None), ("aa", Some(2)), ("aba", Some(2)), ("aabc", None), ("aaabc", Some(3)), ("aaabcd", None)]
    {
        let attempts: Vec<Attempt> =
            nodes.chars().map(|node| Attempt { node: Some(node.into()), ..attempt("p", 0, 5) }).collect();
        assert_eq!(shared_node(&attempts), expected.map(|count| ("a", count)), "{nodes}");
    }
}
