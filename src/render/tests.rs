//! Whole texts of what only a live cluster shows.

use serde_json::{Value, json};

use super::style::{BOLD, DIM, GREEN, RED, YELLOW};
use super::table::{Table, colour_of};
use super::time::{duration, timeline};
use super::*;
use crate::api::ephemeral_job_status::{FoldedCounts, Run, RunState, Status};
use crate::api::window::{Period, Window};
use crate::ephemeral::by_node::Verdict;
use crate::ephemeral::outcome::{EphemeralJobOutcome, NodeOutcome, PodNotEntered};
use crate::ephemeral::runs::tests::{run, timed};
use crate::ephemeral::targets::tests::{at, merged, pod, read};
use crate::ephemeral::targets::{Reason, Selection};
use crate::facts::Fact;
use crate::facts::job_pod::JobPod;
use crate::finding::CauseKind;
use crate::run::output_groups::{Group, Grouping};
use crate::status::nodes::{FleetResults, NodeResults};
use crate::status::workload::{PodRun, WorkloadOutcome};
use crate::why::Cause;
use crate::why::attempt::Attempt;
use crate::why::tests::{answer_of, cause, diagnosis};

fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// With each style as a tag.
fn tagged(text: &str) -> String {
    let styles = [(RED, "<red>"), (YELLOW, "<yellow>"), (GREEN, "<green>"), (BOLD, "<bold>"), (DIM, "<dim>")];
    let text = styles.iter().fold(text.to_owned(), |text, (style, tag)| text.replace(&style.to_string(), tag));
    text.replace(&format!("{BOLD:#}"), "</>")
}

fn period(start: i64, end: Option<i64>) -> Option<Period> {
    Some(Period { start: at(start), end: end.map(at) })
}

fn look() -> EphemeralJobOutcome {
    EphemeralJobOutcome {
        namespace: "lab".to_owned(),
        name: "look".to_owned(),
        phase: "Running".to_owned(),
        ..Default::default()
    }
}

/// The text below an EphemeralJob's two lines of heading.
fn body(job: EphemeralJobOutcome) -> String {
    plain(&ephemeral_job::text(&job, at(20))).split_inclusive('\n').skip(2).collect()
}

fn not_entered(pod: &str, reason: &str) -> Vec<PodNotEntered> {
    vec![PodNotEntered { pod: pod.to_owned(), node: Some("n9".to_owned()), reason: reason.to_owned() }]
}

fn train(change: Value, pods: &[Value]) -> WorkloadOutcome {
    let container = json!({"name": "main", "resources": {"requests": {"cpu": "2", "memory": "1Gi"}}});
    let set =
        json!({"name": "w", "replicas": 3, "template": {"spec": {"template": {"spec": {"containers": [container]}}}}});
    let job = json!({
        "kind": "JobSet", "metadata": {"namespace": "lab", "name": "train"}, "spec": {"replicatedJobs": [set]},
        "status": {"replicatedJobsStatus": [{"name": "w", "active": 2, "ready": 1}]},
    });
    read(&merged(job, change), |job| {
        let workload = crate::workload::kinds::read(job).unwrap();
        let runs = pods.iter().filter_map(|pod| read(pod, |pod| PodRun::read(pod, workload))).collect();
        WorkloadOutcome::new(workload, runs, &Window::default())
    })
}

#[test]
fn a_cause_goes_under_the_heading_unless_the_table_shows_it() {
    let second_line = |job: Outcome, state| {
        let text = outcome(&job, Some(&diagnosis(state, vec![cause(CauseKind::Image, state)])), at(0));
        tagged(text.lines().nth(1).unwrap())
    };
    assert_eq!(second_line(Outcome::Workload(train(json!({}), &[])), State::Failed), "<red>Failed</>, image: it broke");
    assert_eq!(second_line(Outcome::EphemeralJob(look()), State::Stuck), "<red>Stuck</>, image: it broke");
    assert_eq!(second_line(Outcome::EphemeralJob(look()), State::Waiting), "<yellow>Waiting</>, image: it broke");
    assert!(second_line(Outcome::EphemeralJob(look()), State::Failed).starts_with("0 of 0 pods done"));
}

#[test]
fn json_is_indented_to_its_place() {
    assert_eq!(json(&[1]).unwrap(), "[\n  1\n]\n");
    assert_eq!(nested_json(&[1], "\n    ").unwrap(), "[\n      1\n    ]");
}

#[test]
fn an_ephemeral_jobs_heading_has_its_counts() {
    let job = EphemeralJobOutcome {
        requested_by: Some("alice".to_owned()),
        succeeded: 3,
        failed: 2,
        running: 1,
        waiting: 4,
        targets: 11,
        ..look()
    };
    assert_eq!(
        tagged(&ephemeral_job::text(&job, at(0))),
        "<bold>EphemeralJob lab/look</>: <yellow>Running</>, requested by alice\n\
         5 of 11 pods done: 3 succeeded, 2 failed, 1 running, 4 waiting\n"
    );
}

#[test]
fn only_conditions_that_hold_are_shown_less_the_start() {
    let mut status = Status::default();
    for kind in ["Initialized", "MatchedEmpty", "JobError"] {
        status.set(kind, Some(("Invalid", "no selector".to_owned())), at(0));
    }
    status.set("MatchedEmpty", None, at(0));
    assert_eq!(
        body(EphemeralJobOutcome { conditions: status.conditions, ..look() }),
        "JobError (Invalid): no selector\n"
    );
}

#[test]
fn what_the_table_cannot_show_is_said() {
    assert_eq!(
        body(EphemeralJobOutcome { left_unfinished: true, folded: FoldedCounts { succeeded: 7, failed: 2 }, ..look() }),
        "Every pod is done. Kruise leaves this job unfinished until its deadline, if it has one.\n\
         No longer listed: 7 succeeded, 2 failed\n"
    );
}

#[test]
fn nodes_that_did_not_succeed_are_named() {
    use Verdict::{CouldNotRun, Failed, Pending, Succeeded};
    let shown = |results: &[Verdict]| {
        let node =
            |(index, result): (usize, &Verdict)| NodeOutcome { node: format!("n{index}"), result: *result, pod: None };
        body(EphemeralJobOutcome { nodes: results.iter().enumerate().map(node).collect(), ..look() })
    };
    assert_eq!(shown(&[Succeeded, Pending]), "1 of 2 nodes done: 1 succeeded, 0 failed, 0 could not run\n");
    assert_eq!(
        shown(&[Failed, CouldNotRun, Failed, Succeeded, Succeeded, Succeeded, Pending]),
        "6 of 7 nodes done: 3 succeeded, 2 failed, 1 could not run\nFailed on n0, n2\nCould not run on n1\n"
    );
}

#[test]
fn each_run_has_a_row() {
    let runs = vec![
        Run { exit_code: Some(0), ..timed(run("a", "n1", RunState::Succeeded, "Completed"), 0, Some(5)) },
        Run {
            exit_code: Some(3),
            container: Some("probe".to_owned()),
            ..timed(run("b", "n2", RunState::Failed, "Error"), 5, Some(10))
        },
        Run { estimated: true, ..timed(run("c", "n3", RunState::Failed, "PodDeleted"), 10, Some(12)) },
        timed(run("d", "n4", RunState::Running, ""), 15, None),
        Run {
            container: Some("probe".to_owned()),
            message: Some("not found".to_owned()),
            ..run("e", "n5", RunState::NotStarted, "ImagePullBackOff")
        },
    ];
    let expected = "
POD  NODE  STATE       DURATION  TIMELINE              DETAIL
a    n1    Succeeded   5s        █████···············  exit 0
b    n2    Failed      5s        ·····█████··········  exit 3
c    n3    Failed      ~2s       ··········██········  PodDeleted
d    n4    Running     5s        ···············█████
e    n5    NotStarted  -                               ImagePullBackOff, not found

Logs of the failures:
  kubectl logs -n lab b -c probe
";
    assert_eq!(body(EphemeralJobOutcome { runs, ..look() }), expected);
}

#[test]
fn a_pod_that_was_not_entered_has_a_row() {
    assert_eq!(
        body(EphemeralJobOutcome { queued: not_entered("a", ""), ..look() }),
        "\nPOD  NODE  STATE   DURATION  TIMELINE  DETAIL\na    n9    Queued  -\n"
    );
    assert_eq!(
        body(EphemeralJobOutcome { queued: not_entered("a", ""), is_over: true, ..look() }),
        "\nPOD  NODE  STATE       DURATION  TIMELINE  DETAIL\na    n9    NotEntered  -\n"
    );
    assert_eq!(
        body(EphemeralJobOutcome { left_out: not_entered("a", "finished"), ..look() }),
        "\nPOD  NODE  STATE    DURATION  TIMELINE  DETAIL\na    n9    LeftOut  -                   finished\n"
    );
}

fn group(pods: &str, exit_code: Option<i64>) -> Group {
    let pods = pods.split(' ').map(str::to_owned).collect();
    Group { pods, node: None, exit_code, reason: None, message: None, output: String::new(), truncated: false }
}

#[test]
fn each_group_has_its_output_under_a_heading() {
    let mut report = Grouping::default().report("lab", "look");
    report.groups = vec![
        Group { output: "one\ntwo\n".to_owned(), truncated: true, ..group("a b c d e", Some(0)) },
        Group {
            node: Some("n1".to_owned()),
            reason: Some("Refused".to_owned()),
            message: Some("denied".to_owned()),
            ..group("f", None)
        },
        group("w-1 w-2-1", Some(1)),
    ];
    let expected = "\
<bold>5 pods, exit 0 (a, b, c, d, e)</>
  one
  two
  <dim>(truncated; use --output-dir to save all of it)</>
<red>1 pod, Refused (f; on n1)</>
  denied
<red>2 pods, exit 1 (w-1, w-2-1)</>
";
    assert_eq!(tagged(&groups::text(&report)), expected);
}

#[test]
fn a_preview_names_the_pods_as_comments() {
    let (a, b) = (pod("a", json!({})), pod("b", json!({})));
    let mut selection = Selection { chosen: vec![&a], left_out: Vec::new() };
    let chosen = "# Would add the container to 1 pod:\n#   a on node\n";
    assert_eq!(groups::preview(&selection), chosen);
    selection.left_out.push((&b, Reason::Finished));
    assert_eq!(groups::preview(&selection), format!("{chosen}# Left out: 1 finished\n"));
}

#[test]
fn every_failing_node_is_named_before_some_of_the_others() {
    let statuses = [["True"; 6].as_slice(), &["False"; 6], &["Unknown"]].concat();
    let node = |(name, status): (char, &str)| NodeResults {
        name: name.into(),
        conditions: [("jobgate.dev/gpu".to_owned(), status.to_owned())].into(),
    };
    let fleet = FleetResults { nodes: ('a'..='z').zip(statuses).map(node).collect(), not_ready: 0 };
    let expected = "\
<bold>CONDITION        STATUS   COUNT  NODES</>
<red>jobgate.dev/gpu  False    6      g, h, i, j, k, l</>
jobgate.dev/gpu  Unknown  1      m
jobgate.dev/gpu  True     6      a, b, c, d, e and 1 more
";
    assert_eq!(tagged(&nodes::text(&fleet)), expected);
}

#[test]
fn nodes_that_are_not_ready_are_only_counted() {
    assert_eq!(
        nodes::text(&FleetResults { nodes: Vec::new(), not_ready: 1 }),
        "No node that is Ready has a jobgate.dev/ condition.\n\nNot shown because they are not Ready: 1 node.\n"
    );
}

#[test]
fn a_state_has_the_colour_of_what_it_means() {
    let states = ["Completed", "CrashLoopBackOff", "Running", "Queued", "Pending"];
    assert_eq!(states.map(colour_of), [GREEN, RED, YELLOW, DIM, anstyle::Style::new()]);
}

#[test]
fn a_cell_stays_on_one_bounded_line() {
    let mut table = Table::new(["A"]);
    table.add(RED, ["a\nb"]);
    table.add(RED, [&"x".repeat(5000)]);
    let text = plain(&table.text());
    assert_eq!((text.lines().count(), text.lines().last().unwrap().len()), (3, 4096));
}

#[test]
fn a_duration_has_two_units_at_most() {
    let shown = [-5, 0, 59, 60, 125, 3599, 3600, 7505].map(|seconds| duration(period(0, Some(seconds)), at(0)));
    assert_eq!(shown, ["0s", "0s", "59s", "1m00s", "2m05s", "59m59s", "1h00m", "2h05m"]);
    assert_eq!([duration(period(2, None), at(9)), duration(None, at(9))], ["7s", "-"]);
}

#[test]
fn bars_share_one_scale_with_at_least_one_cell_each() {
    let periods = [period(100, Some(120)), period(130, None), None, period(110, Some(110)), period(140, Some(140))];
    assert_eq!(
        timeline(&periods, at(140)),
        ["██████████··········", "···············█████", "", "·····█··············", "···················█"]
    );
    assert_eq!(timeline(&[period(5, Some(5))], at(9)), ["█···················"]);
}

#[test]
fn a_job_with_active_pods_takes_its_state_from_the_diagnosis() {
    let heading = |change: Value, state| {
        plain(&workload::text(&train(change, &[]), state, at(0))).lines().next().unwrap().to_owned()
    };
    for (state, word) in [
        (State::Stuck, "Stuck"),
        (State::Waiting, "Waiting"),
        (State::Starting, "Starting"),
        (State::Running, "Running"),
    ] {
        assert_eq!(heading(json!({}), Some(state)), format!("JobSet lab/train: {word}"));
    }
    assert_eq!(heading(json!({"spec": {"suspend": true}}), Some(State::Stuck)), "JobSet lab/train: Suspended");
}

#[test]
fn a_job_is_said_to_be_ready_only_until_it_ends() {
    let heading = |status: Value| {
        plain(&workload::text(&train(json!({"status": status}), &[]), None, at(0))).lines().next().unwrap().to_owned()
    };
    assert_eq!(
        heading(json!({"replicatedJobsStatus": [{"name": "w", "active": 3, "ready": 3}]})),
        "JobSet lab/train: Running, all pods ready"
    );
    let completed = json!([{"type": "Completed", "status": "True"}]);
    assert_eq!(
        heading(json!({"replicatedJobsStatus": [{"name": "w", "succeeded": 3}], "conditions": completed})),
        "JobSet lab/train: Completed"
    );
}

#[test]
fn a_job_has_a_table_of_pods_only_if_it_has_pods() {
    let change = json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "gpus"}}, "status": {"restarts": 1}});
    let head = "\
JobSet lab/train: Running, after 1 restart, in the queue gpus

POD SET  PODS  READY  RECLAIMABLE  EACH REQUESTS
w        3     1      0            cpu=2 memory=1Gi
";
    assert_eq!(plain(&workload::text(&train(change.clone(), &[]), None, at(20))), head);

    let ended = json!({"terminated": {"exitCode": 3, "startedAt": at(0), "finishedAt": at(10)}});
    let status = json!({"phase": "Failed", "containerStatuses": [{"name": "main", "state": ended, "restartCount": 2}]});
    let pods = [
        json!({"metadata": {"name": "a"}, "spec": {"nodeName": "n1"}, "status": status}),
        json!({"metadata": {"name": "b"}}),
    ];
    let table = "
POD  NODE  STATE    DURATION  RESTARTS  EXIT  TIMELINE
a    n1    Failed   10s       2         3     ████████████████████
b          Pending  -         0         -
";
    assert_eq!(plain(&workload::text(&train(change, &pods), None, at(20))), format!("{head}{table}"));
}

fn explained(diagnosis: Diagnosis) -> String {
    plain(&why::text(&answer_of(vec![diagnosis]), 1))
}

#[test]
fn a_log_is_followed_by_its_command_unless_the_fix_has_that() {
    let with_fix = |fix: &str| {
        let (log, log_command) = (vec!["one".to_owned(), "two".to_owned()], Some("kubectl logs a".to_owned()));
        let crash = Cause { fix: fix.to_owned(), log, log_command, ..cause(CauseKind::Crash, State::Failed) };
        explained(diagnosis(State::Failed, vec![crash]))
    };
    let text = |fix: &str| {
        format!("Job lab/train has failed\n\ncrash: it broke\n  fix    {fix}\n  log    one\n         two\n")
    };
    assert_eq!(with_fix("repair it"), text("repair it") + "  more   kubectl logs a\n");
    assert_eq!(with_fix("run kubectl logs a"), text("run kubectl logs a"));
}

#[test]
fn failed_attempts_are_listed_with_their_age() {
    let attempt = |number: u64, second: i64, log: Option<&str>| {
        let pod = json!({"metadata": {"name": "a", "creationTimestamp": at(second)}, "spec": {"nodeName": "n1"}, "status": {"phase": "Failed", "reason": "Evicted"}});
        let mut attempt = Attempt::from_pod(&read(&pod, JobPod::read)).unwrap();
        (attempt.number, attempt.log) = (number, log.map(str::to_owned));
        attempt
    };
    let attempts = vec![attempt(1, 10, Some("KeyError")), attempt(2, 60, None)];
    let expected = "\
Job lab/train has succeeded

Failed attempts
  1      1m20s ago, the pod a on n1 failed (Evicted)
         log: KeyError
  2      30s ago, the pod a on n1 failed (Evicted)
";
    assert_eq!(explained(Diagnosis { attempts, ..diagnosis(State::Succeeded, Vec::new()) }), expected);
}

#[test]
fn an_answer_with_no_job_says_how_sure_that_is() {
    for (may_miss_jobs, looked_at, namespace, expected) in [
        (true, 0, None, "No job was found, but not all jobs could be listed.\n"),
        (false, 0, None, "There are no jobs.\n"),
        (false, 0, Some("lab"), "There are no jobs in the namespace \"lab\"; try -n NAME or -A.\n"),
        (true, 2, None, "Of 2 jobs, none is stuck, waiting or failing.\n"),
    ] {
        let mut answer = answer_of(Vec::new());
        (answer.may_miss_jobs, answer.namespace) = (may_miss_jobs, namespace.map(str::to_owned));
        assert_eq!(why::text(&answer, looked_at), expected);
    }
}

#[test]
fn a_job_with_no_cause_has_no_line() {
    assert_eq!(why::line(&diagnosis(State::Running, Vec::new())), None);
}
