use serde_json::{Value, json};

use super::*;
use crate::api::ephemeral_job_status::RunState::{Failed, NotStarted, Running, Succeeded};
use crate::ephemeral::targets::tests::{at, job, merged, pod};

/// An empty reason is none.
pub(crate) fn run(pod: &str, node: &str, state: RunState, reason: &str) -> Run {
    let reason = Some(reason.to_owned()).filter(|reason| !reason.is_empty());
    Run { pod: pod.to_owned(), uid: pod.to_owned(), node: node.to_owned(), state, reason, ..Run::default() }
}

pub(crate) fn timed(run: Run, start: i64, end: Option<i64>) -> Run {
    Run { started_at: Some(stored_time(at(start))), finished_at: end.map(|end| stored_time(at(end))), ..run }
}

/// The part of a pod that has the job's containers `c0`, `c1`, ... in these states.
pub(crate) fn entered(states: &[Value]) -> Value {
    let (mut containers, mut statuses) = (Vec::new(), Vec::new());
    for (index, state) in states.iter().enumerate() {
        containers.push(json!({"name": format!("c{index}"), "env": [{"name": "KRUISE_EJOB_ID", "value": "job-uid"}]}));
        statuses.push(json!({"name": format!("c{index}"), "state": state}));
    }
    json!({"spec": {"ephemeralContainers": containers}, "status": {"ephemeralContainerStatuses": statuses}})
}

pub(crate) fn running() -> Value {
    json!({"running": {"startedAt": at(1)}})
}

pub(crate) fn ended(code: i64, reason: &str, message: &str) -> Value {
    json!({"terminated": {"exitCode": code, "reason": reason, "message": message, "startedAt": at(1), "finishedAt": at(2)}})
}

pub(crate) fn waiting(reason: &str, message: &str) -> Value {
    json!({"waiting": {"reason": reason, "message": message}})
}

fn summary(run: &Run) -> String {
    format!("{:?} {} [{}]", run.state, run.container.as_deref().unwrap_or("-"), run.describe(", "))
}

/// What a record says after each view of its containers in turn.
fn after(views: &[&[Value]]) -> String {
    let mut run = Run::default();
    views.iter().for_each(|states| run.observe("job-uid", &pod("a", entered(states)), at(50)));
    summary(&run)
}

fn updated(job: &EphemeralJob, runs: Vec<Run>, present: Option<Value>, departed: Option<Value>) -> Vec<Run> {
    let pods = Vec::from_iter(present.map(|change| pod("a", change)));
    let departed = Vec::from_iter(departed.map(|change| DepartedPod { pod: pod("a", change), at: at(30) }));
    let mut status = Status { runs, ..Status::default() };
    update(&mut status, job, &pods, &departed, at(50));
    status.runs
}

#[test]
fn a_new_record_names_its_pod() {
    let pod = pod("a", json!({"metadata": {"uid": "u-1"}}));
    assert_eq!(Run::assigned(&pod), Run { uid: "u-1".to_owned(), ..run("a", "node", NotStarted, "") });
}

#[test]
fn a_record_is_classed_by_its_state_with_its_reason() {
    // It failed to start, was refused, frees its node, is blocked.
    for (state, reason, expected) in [
        (NotStarted, "", [false, false, false, false]),
        (NotStarted, "ContainerCreating", [false, false, false, false]),
        (NotStarted, "PodInitializing", [false, false, false, false]),
        (NotStarted, "ImagePullBackOff", [false, false, false, true]),
        (Running, "StartError", [false, false, false, true]),
        (Succeeded, "PodDeleted", [false, false, false, false]),
        (Failed, "Error", [false, false, false, false]),
        (Failed, "StartError", [true, false, false, false]),
        (Failed, "Refused", [false, true, true, false]),
        (Failed, "PodDeleted", [false, false, true, false]),
        (Failed, "PodFinished", [false, false, true, false]),
    ] {
        let run = run("a", "n1", state, reason);
        let found = [run.failed_to_start(), run.was_refused(), run.frees_its_node(), run.is_blocked()];
        assert_eq!(found, expected, "{state:?} {reason}");
    }
}

#[test]
fn the_template_is_proven_once_every_container_of_a_pod_has_started() {
    for (state, reason, has_started, expected) in [
        (NotStarted, "", false, false),
        (Running, "", true, true),
        (Running, "ImagePullBackOff", true, false),
        (Succeeded, "Completed", true, true),
        (Failed, "Error", true, true),
        (Failed, "StartError", true, false),
        (Failed, "PodDeleted", false, false),
    ] {
        let run = Run { started_at: has_started.then(|| stored_time(at(1))), ..run("a", "n1", state, reason) };
        assert_eq!(run.proves_the_template(), expected, "{state:?} {reason}");
    }
}

#[test]
fn a_refusal_keeps_the_start_of_its_message() {
    let mut run = Run::default();
    run.refuse(&"x".repeat(201));
    assert_eq!(summary(&run), format!("Failed - [Refused, {}]", "x".repeat(200)));
}

#[test]
fn a_message_changes_only_with_its_reason_or_its_container() {
    let first: &[Value] = &[waiting("A", "first"), running()];
    assert_eq!(after(&[first, &[waiting("A", "second"), running()]]), "Running c0 [A, first]");
    assert_eq!(after(&[first, &[waiting("B", "second"), running()]]), "Running c0 [B, second]");
    assert_eq!(after(&[first, &[running(), waiting("A", "second")]]), "Running c1 [A, second]");
}

#[test]
fn a_record_says_what_its_containers_do() {
    let done = || ended(0, "Completed", "");
    for (states, expected) in [
        (vec![waiting("", "")], "NotStarted - []"),
        (vec![waiting("ContainerCreating", "")], "NotStarted - []"),
        (vec![waiting("ErrImagePull", "not found")], "NotStarted c0 [ImagePullBackOff, not found]"),
        (vec![waiting("", ""), waiting("CreateContainerError", "no")], "NotStarted c1 [CreateContainerError, no]"),
        (vec![running()], "Running - []"),
        (vec![running(), waiting("", "")], "Running c1 [ContainerCreating]"),
        (vec![running(), waiting("ContainerCreating", "")], "Running c1 [ContainerCreating]"),
        (vec![done(), running()], "Running - []"),
        (vec![done(), done()], "Succeeded - [Completed, exit code 0]"),
        (vec![running(), ended(3, "", "")], "Failed c1 [Error, exit code 3]"),
        (vec![waiting("InvalidImageName", "bad")], "Failed c0 [InvalidImageName, bad]"),
    ] {
        assert_eq!(after(&[&states]), expected);
    }
}

#[test]
fn a_reason_for_waiting_goes_once_it_no_longer_holds() {
    let unpulled: &[Value] = &[waiting("ErrImagePull", "not found")];
    assert_eq!(after(&[unpulled, &[waiting("ContainerCreating", "")]]), "NotStarted c0 [ContainerCreating]");
    assert_eq!(after(&[unpulled, &[running()]]), "Running - []");
}

#[test]
fn only_the_message_of_a_failure_to_start_is_kept() {
    assert_eq!(after(&[&[ended(1, "Error", "end of the log")]]), "Failed c0 [Error, exit code 1]");
    let layers = "runc create failed: unable to start container process: no such file";
    assert_eq!(after(&[&[ended(128, "StartError", layers)]]), "Failed c0 [StartError, exit code 128, no such file]");
}

#[test]
fn a_record_that_has_ended_keeps_its_result() {
    assert_eq!(after(&[&[ended(1, "Error", "")], &[running()]]), "Failed c0 [Error, exit code 1]");
}

#[test]
fn a_pod_without_the_containers_says_nothing() {
    assert_eq!(after(&[&[]]), "NotStarted - []");
}

#[test]
fn an_estimated_end_is_not_revised() {
    let lost = Run { estimated: true, ..timed(run("a", "node", Failed, "PodDeleted"), 5, Some(6)) };
    let mut seen_again = lost.clone();
    seen_again.observe("job-uid", &pod("a", entered(&[running()])), at(50));
    assert_eq!(seen_again, lost);
}

#[test]
fn a_container_that_is_killed_with_its_pod_is_not_held_against_the_node() {
    let per_node = job(json!({"metadata": {"annotations": {"jobgate.dev/per": "node"}}}));
    let (deleting, finished) =
        (json!({"metadata": {"deletionTimestamp": at(2)}}), json!({"status": {"phase": "Failed"}}));
    let reason = |job: &EphemeralJob, before: Run, end: Value, change: &Value, is_gone: bool| {
        let view = Some(merged(entered(&[end]), change.clone()));
        let (present, departed) = if is_gone { (None, view) } else { (view, None) };
        updated(job, vec![before], present, departed).remove(0).reason.unwrap()
    };
    let open = || run("a", "node", Running, "");
    for (code, said, change, is_gone, expected) in [
        (137, "Error", &json!({}), false, "Error"),
        (137, "Error", &json!({}), true, "PodDeleted"),
        (143, "Error", &deleting, false, "PodDeleted"),
        (137, "Error", &finished, false, "PodFinished"),
        (137, "OOMKilled", &deleting, false, "OOMKilled"),
        (1, "Error", &deleting, false, "Error"),
        (1, "Error", &finished, false, "Error"),
    ] {
        assert_eq!(reason(&per_node, open(), ended(code, said, ""), change, is_gone), expected, "{code} {change}");
    }
    assert_eq!(reason(&job(json!({})), open(), ended(137, "Error", ""), &deleting, false), "Error");
    let killed_earlier = Run { exit_code: Some(137), ..run("a", "node", Failed, "Error") };
    assert_eq!(reason(&per_node, killed_earlier, ended(137, "Error", ""), &deleting, false), "Error");
}

#[test]
fn a_pick_is_given_up_once_its_pod_cannot_be_entered() {
    let kept =
        |present, departed| updated(&job(json!({})), vec![run("a", "node", NotStarted, "")], present, departed).len();
    let relabelled = json!({"metadata": {"labels": null}});
    assert_eq!(kept(Some(json!({})), None), 1);
    assert_eq!(kept(None, Some(json!({}))), 0);
    assert_eq!(kept(Some(json!({"metadata": {"deletionTimestamp": at(2)}})), None), 0);
    assert_eq!(kept(Some(relabelled), None), 0);
    assert_eq!(
        kept(Some(merged(entered(&[waiting("", "")]), json!({"metadata": {"labels": {"app": "cart"}}}))), None),
        1
    );
}

#[test]
fn a_run_whose_pod_goes_ends_when_that_was_seen() {
    let after = |start, present, departed| {
        updated(&job(json!({})), vec![timed(run("a", "node", Running, ""), start, None)], present, departed)
    };
    let lost =
        |start, end, reason| [Run { estimated: true, ..timed(run("a", "node", Failed, reason), start, Some(end)) }];
    assert_eq!(after(1, None, Some(entered(&[running()]))), lost(1, 30, "PodDeleted"));
    assert_eq!(after(1, None, Some(json!({}))), lost(1, 30, "PodDeleted"));
    assert_eq!(after(1, None, None), lost(1, 50, "PodDeleted"));
    assert_eq!(after(60, None, None), lost(60, 60, "PodDeleted"));
    let finished = merged(entered(&[running()]), json!({"status": {"phase": "Succeeded"}}));
    assert_eq!(after(1, Some(finished), None), lost(1, 50, "PodFinished"));
}

#[test]
fn a_run_that_is_lost_before_it_starts_has_no_times() {
    let runs =
        updated(&job(json!({})), vec![run("a", "node", NotStarted, "")], None, Some(entered(&[waiting("", "")])));
    assert_eq!(runs, [run("a", "node", Failed, "PodDeleted")]);
}

#[test]
fn a_result_outlives_its_pod() {
    let done = vec![run("a", "node", Succeeded, "Completed")];
    assert_eq!(updated(&job(json!({})), done.clone(), None, None), done);
}

#[test]
fn an_entered_pod_with_no_record_gets_one_unless_it_may_have_been_folded() {
    let pods = [
        pod("c", entered(&[running()])),
        pod("b", entered(&[running()])),
        pod("a", entered(&[running()])),
        pod("d", json!({})),
    ];
    let recorded = |runs: &[Run], succeeded| {
        let mut status =
            Status { runs: runs.to_vec(), folded: FoldedCounts { succeeded, failed: 0 }, ..Status::default() };
        update(&mut status, &job(json!({})), &pods, &[], at(50));
        status.runs.iter().map(|run| run.pod.as_str()).collect::<String>()
    };
    let one = [run("b", "node", Running, "")];
    assert_eq!([recorded(&[], 0), recorded(&[], 1), recorded(&one, 0), recorded(&one, 1)], ["abc", "abc", "bac", "b"]);
}

#[test]
fn counts_that_no_pod_accounts_for_are_kept_as_folded() {
    let pods = [pod("a", entered(&[ended(0, "", "")])), pod("b", entered(&[ended(1, "", "")]))];
    for (stored, expected) in [((5, 3), (4, 2)), ((0, 1), (0, 0))] {
        let mut status = Status { succeeded: stored.0, failed: stored.1, ..Status::default() };
        update(&mut status, &job(json!({})), &pods, &[], at(50));
        assert_eq!((status.folded.succeeded, status.folded.failed), expected);
    }
}

#[test]
fn the_size_of_a_record_allows_for_a_message_that_is_all_escapes() {
    let run = Run {
        container: Some("probe".to_owned()),
        message: Some("\u{1}".repeat(10)),
        ..run("abc", "n1", Failed, "Error")
    };
    assert_eq!(run.bytes(), 200 + 18 + 60);
}

#[test]
fn no_more_records_are_folded_than_need_be_with_successes_first() {
    let kept = |excess: usize| {
        // Each of the four has 210 bytes.
        let mut runs = vec![
            run("r", "n", Failed, "Refused"),
            run("f", "n-1", Failed, "Error"),
            run("s", "node-001", Succeeded, ""),
            run("t", "node-001", Succeeded, ""),
        ];
        runs.push(run("w", &"n".repeat(950 * 1024 - 4 * 210 - 202 + excess), Running, ""));
        let mut status = Status { runs, ..Status::default() };
        tally(&mut status);
        assert_eq!((status.waiting, status.running, status.succeeded, status.failed), (0, 1, 2, 2));
        status.runs.iter().map(|run| run.pod.as_str()).collect::<String>()
    };
    assert_eq!([0, 1, 210, 211, 420, 421, 9999].map(kept), ["rfstw", "rftw", "rftw", "rfw", "rfw", "rw", "rw"]);
}
