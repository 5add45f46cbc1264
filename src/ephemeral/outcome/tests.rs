use serde_json::{Value, json};

use super::*;
use crate::api::ephemeral_job_status::RunState::{Failed, NotStarted, Running, Succeeded};
use crate::ephemeral::runs::tests::{ended, entered, run, running, timed, waiting};
use crate::ephemeral::targets::tests::{at, job, merged, pod, read};

fn within(window: &Window, object: Value, pods: &[(&str, Value)]) -> EphemeralJobOutcome {
    let pods = pods.iter().map(|(name, change)| pod(name, change.clone())).collect();
    let inputs = TargetInputs { pods, now: at(50), ..TargetInputs::default() };
    EphemeralJobOutcome::new(&job(object.clone()), read(&object, StoredStatus::read), &inputs, window)
}

fn outcome(object: Value, pods: &[(&str, Value)]) -> EphemeralJobOutcome {
    within(&Window::default(), object, pods)
}

fn per_node(status: Value) -> Value {
    json!({"metadata": {"annotations": {"jobgate.dev/per": "node"}}, "status": status})
}

fn on(node: &str) -> Value {
    json!({"spec": {"nodeName": node}})
}

fn listed(pods: &[PodNotEntered]) -> Vec<String> {
    pods.iter().map(|it| format!("{} on {}: {}", it.pod, it.node.as_deref().unwrap_or("-"), it.reason)).collect()
}

fn nodes(outcome: &EphemeralJobOutcome) -> Vec<String> {
    outcome.nodes.iter().map(|it| format!("{} {:?} {}", it.node, it.result, it.pod.as_deref().unwrap_or("-"))).collect()
}

#[test]
fn kruise_is_idle_once_it_rests_with_every_match_entered() {
    for (phase, finalizer, matched, expected) in [
        ("Unknown", "", 6, true),
        ("Unknown", "", 5, true),
        ("Unknown", "", 7, false),
        ("Waiting", KRUISE_FINALIZER, 6, true),
        ("Waiting", "example.com/other", 6, false),
        ("Running", KRUISE_FINALIZER, 6, false),
    ] {
        let status = json!({"phase": phase, "match": matched, "succeeded": 1, "failed": 2, "waiting": 3});
        let stored = read(&json!({"metadata": {"finalizers": [finalizer]}, "status": status}), StoredStatus::read);
        assert_eq!(stored.is_kruise_idle, expected, "{phase} {finalizer} {matched}");
    }
}

#[test]
fn a_status_that_cannot_be_read_still_gives_its_phase() {
    assert_eq!(outcome(json!({"status": {"phase": "Failed", "startTime": "soon"}}), &[]).phase, "Failed");
    assert_eq!(outcome(json!({}), &[]).phase, "Pending");
}

#[test]
fn a_run_that_has_ended_with_no_end_time_took_no_time() {
    let span = |run: Run| period(&run).map(|period| (period.start, period.end));
    assert_eq!(span(run("a", "n1", NotStarted, "")), None);
    assert_eq!(span(timed(run("a", "n1", Running, ""), 1, None)), Some((at(1), None)));
    assert_eq!(span(timed(run("a", "n1", Failed, ""), 1, None)), Some((at(1), Some(at(1)))));
    assert_eq!(span(timed(run("a", "n1", Failed, ""), 1, Some(4))), Some((at(1), Some(at(4)))));
}

#[test]
fn a_job_is_left_unfinished_only_when_kruise_has_nothing_left_after_a_failure() {
    let is_left = |status: Value, code: i64, other: Value| {
        let pods = [("a", entered(&[ended(code, "", "")])), ("b", other)];
        outcome(json!({"status": merged(json!({"phase": "Unknown"}), status)}), &pods).left_unfinished
    };
    let done = || entered(&[ended(0, "", "")]);
    assert!(is_left(json!({}), 1, done()));
    assert!(!is_left(json!({}), 0, done()));
    assert!(!is_left(json!({"phase": "Running"}), 1, done()));
    assert!(!is_left(json!({"completionTime": at(9)}), 1, done()));
    for unfinished in [entered(&[running()]), entered(&[waiting("", "")]), json!({})] {
        assert!(!is_left(json!({}), 1, unfinished));
    }
}

#[test]
fn a_job_has_failed_if_it_cannot_run_or_ends_without_success() {
    for (phase, is_over, left_unfinished, expected) in [
        ("Running", false, false, (false, false)),
        ("Error", false, false, (false, true)),
        ("Succeeded", true, false, (true, false)),
        ("Running", true, false, (true, true)),
        ("Unknown", false, true, (true, true)),
    ] {
        let job = EphemeralJobOutcome { phase: phase.to_owned(), is_over, left_unfinished, ..Default::default() };
        assert_eq!((job.is_final(), job.has_failed()), expected, "{phase}");
    }
}

#[test]
fn the_targets_are_the_pods_entered_plus_those_queued() {
    let busy = || entered(&[running()]);
    assert_eq!(
        outcome(json!({}), &[("a", busy()), ("b", busy()), ("c", busy()), ("d", json!({})), ("e", json!({}))]).targets,
        5
    );
}

#[test]
fn a_pod_is_left_out_for_replicas_that_departed_pods_used_up() {
    let object = json!({"spec": {"replicas": 1}, "status": {"runs": [run("gone", "node", Succeeded, "")]}});
    let found = outcome(object, &[("a", json!({})), ("b", on(""))]);
    assert_eq!(listed(&found.left_out), ["a on node: over the replicas limit", "b on -: not scheduled"]);
}

#[test]
fn a_pod_is_left_out_for_a_node_that_has_had_its_turn() {
    let object = merged(
        per_node(json!({"runs": [run("gone", "n1", Succeeded, ""), run("too", "n9", Succeeded, "")]})),
        json!({"spec": {"replicas": 2}}),
    );
    let found = outcome(object, &[("a", on("n1")), ("b", on("n2"))]);
    assert_eq!(
        listed(&found.left_out),
        ["a on n1: another pod on its node is used", "b on n2: over the replicas limit"]
    );
}

#[test]
fn a_pod_that_has_run_or_been_refused_is_not_left_out() {
    let status = json!({"runs": [run("a", "node", Failed, "Refused"), run("b", "node", Failed, "Refused")], "folded": {"succeeded": 1}});
    let found = outcome(
        json!({"status": status}),
        &[("a", json!({})), ("b", on("")), ("folded", entered(&[ended(0, "", "")]))],
    );
    assert_eq!((found.left_out.len(), found.queued.len()), (0, 0));
}

#[test]
fn only_a_job_about_nodes_has_results_for_them() {
    let status = json!({"runs": [run("a", "n1", Succeeded, "")]});
    assert_eq!(nodes(&outcome(per_node(status.clone()), &[("b", on("n2"))])), ["n1 Succeeded a", "n2 Pending -"]);
    assert!(outcome(json!({"status": status}), &[]).nodes.is_empty());
}

#[test]
fn a_node_keeps_its_result_once_the_job_will_try_no_other_pod() {
    let in_phase = |phase: &str| {
        nodes(&outcome(
            per_node(json!({"phase": phase, "runs": [run("a", "n1", Failed, "PodDeleted")]})),
            &[("b", on("n1"))],
        ))
    };
    assert_eq!([in_phase("Running"), in_phase("Failed")], [["n1 Pending -"], ["n1 CouldNotRun a"]]);
}

#[test]
fn a_window_shows_only_what_ran_in_it() {
    let runs = [timed(run("a", "n1", Succeeded, ""), 1, Some(2)), timed(run("b", "n2", Succeeded, ""), 11, Some(12))];
    let window = Window::new(Some(at(10)), None).unwrap();
    let found = within(&window, per_node(json!({"runs": runs})), &[("c", on("n3")), ("d", on(""))]);
    assert_eq!(nodes(&found), ["n2 Succeeded b"]);
    assert_eq!((found.runs.as_slice(), found.succeeded), (&runs[1..], 2));
    assert!(found.queued.is_empty() && found.left_out.is_empty());
}

#[test]
fn a_lost_pod_is_no_failure_if_the_job_wanted_only_its_node() {
    let status = json!({"runs": [run("a", "n1", Failed, "PodDeleted"), run("b", "n1", Succeeded, "")]});
    assert!(outcome(json!({"status": status}), &[]).has_a_failed_pod());
    assert!(!outcome(per_node(status), &[]).has_a_failed_pod());
}
