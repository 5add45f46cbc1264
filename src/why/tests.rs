//! What no dump can show: a live clock, and a kind that may not be read.

use serde_json::{Value, json};

use super::diagnosis::Evidence;
use super::{Answer, Cause, Context, Diagnosis, LogSource, State, reads};
use crate::api::kinds;
use crate::ephemeral::targets::tests::{at, held, merged, read};
use crate::facts::event::Event;
use crate::facts::job_pod::JobPod;
use crate::facts::{Fact, FactId, Feed, Store, Trust};
use crate::finding::CauseKind;
use crate::policy::Settings;
use crate::workload::JobName;

fn jobset(status: Value) -> Value {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox:1"}]});
    let set = json!({"name": "w", "replicas": 2, "template": {"spec": {"template": {"spec": pod}}}});
    let metadata = json!({"name": "train", "uid": "u-1", "creationTimestamp": "2027-01-01T00:00:00Z"});
    json!({"kind": "JobSet", "metadata": metadata, "spec": {"replicatedJobs": [set]}, "status": status})
}

fn answer(store: &Store, seconds_old: u32) -> Answer {
    let now = format!("2027-01-01T00:00:{seconds_old:02}Z").parse().unwrap();
    Answer::new(&Context::new(store, &Settings::default(), None, now), None, None).unwrap()
}

fn verdict(jobset: &Value, mut store: Store, seconds_old: u32) -> (State, Option<CauseKind>) {
    read(jobset, |jobset| store.add_job(kinds::JOBSET, jobset, "ns"));
    let report = answer(&store, seconds_old).reports.remove(0);
    (report.state, report.causes.first().map(|cause| cause.kind))
}

#[test]
fn a_controller_gets_thirty_seconds_to_take_notice() {
    let at = |seconds| verdict(&jobset(Value::Null), Store::default(), seconds);
    assert_eq!(at(29), (State::Starting, None));
    assert_eq!(at(30), (State::Stuck, Some(CauseKind::Held)));
}

#[test]
fn with_no_sight_of_its_pods_a_jobset_runs_once_every_job_is_ready_or_done() {
    let with_ready = |ready: u32| {
        let status = json!({"replicatedJobsStatus": [{"name": "w", "ready": ready, "succeeded": 1}]});
        let mut store = Store::default();
        store.mark_unread("pods", "forbidden");
        verdict(&jobset(status), store, 30)
    };
    assert_eq!(with_ready(0), (State::Starting, None));
    assert_eq!(with_ready(1), (State::Running, None));
}

/// Of an EphemeralJob that has been taken up, and selects one pod.
fn answer_on_a_pod(change: Value) -> Answer {
    let labels = json!({"app": "shop"});
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"ephemeralContainers": [{"name": "probe"}]}});
    let job = json!({"metadata": {"namespace": "ns", "name": "job", "uid": "job-uid"}, "spec": spec, "status": {"phase": "Running"}});
    let pod = json!({"metadata": {"namespace": "ns", "name": "a", "uid": "a", "labels": labels}, "spec": {"nodeName": "node"}});
    let mut store = Store::default();
    read(&job, |job| store.add_job(kinds::EPHEMERAL_JOB, job, "ns"));
    read(&merged(pod, change), |pod| store.add("v1", "Pod", pod, "ns", Trust::Overlay));
    answer(&store, 30)
}

fn entered(state: Value) -> Value {
    merged(held(), json!({"status": {"ephemeralContainerStatuses": [{"name": "probe", "state": state}]}}))
}

#[test]
fn only_an_ephemeral_container_that_ran_has_a_log_to_show() {
    let cause = |state| answer_on_a_pod(entered(state)).reports.remove(0).causes.remove(0);
    let crashed = cause(json!({"terminated": {"exitCode": 1}}));
    let source = &crashed.log_sources[0];
    assert_eq!(
        (crashed.kind, &*source.pod, &*source.container, source.is_previous),
        (CauseKind::Crash, "a", "probe", false)
    );
    let unpulled = cause(json!({"waiting": {"reason": "ErrImagePull", "message": "not found"}}));
    assert_eq!((unpulled.kind, unpulled.state, unpulled.log_sources.len()), (CauseKind::Image, State::Stuck, 0));
}

#[test]
fn a_job_waits_only_for_a_cause_that_will_pass() {
    let unscheduled = answer_on_a_pod(json!({"spec": {"nodeName": null}}));
    assert!(unscheduled.wait_for(CauseKind::Dependency) && !unscheduled.wait_for(CauseKind::Nodes));
    assert!(!answer_on_a_pod(entered(json!({"waiting": {"reason": "ErrImagePull"}}))).wait_for(CauseKind::Image));
}

pub(crate) fn cause(kind: CauseKind, state: State) -> Cause {
    Cause {
        kind,
        state,
        message: "it broke".to_owned(),
        field: None,
        fix: "repair it".to_owned(),
        edit: Vec::new(),
        evidence: Vec::new(),
        log: Vec::new(),
        log_command: None,
        log_sources: Vec::new(),
    }
}

pub(crate) fn diagnosis(state: State, causes: Vec<Cause>) -> Diagnosis {
    Diagnosis {
        object: "Job/train".to_owned(),
        namespace: "lab".to_owned(),
        state,
        causes,
        pods: Default::default(),
        holds: Default::default(),
        restarts: 0,
        attempts: Vec::new(),
        claims_deleted_with_it: Vec::new(),
        created_at: Some(at(0)),
    }
}

pub(crate) fn answer_of(reports: Vec<Diagnosis>) -> Answer {
    Answer { reports, unread: Default::default(), may_miss_jobs: false, now: at(90), namespace: None }
}

fn source(pod: &str) -> LogSource {
    LogSource { pod: pod.to_owned(), container: "main".to_owned(), is_previous: false }
}

/// A cause that is about the pod `a`, with two lines from the log of `pod`.
fn with_log(cause: Cause, pod: &str, log: &str) -> Cause {
    let mut cause = Cause { log_sources: vec![source("a"), source("b")], ..cause };
    cause.set_log("lab", &source(pod), log, 2);
    cause
}

fn crash() -> Cause {
    cause(CauseKind::Crash, State::Stuck)
}

#[test]
fn an_event_that_was_repeated_says_how_often() {
    let quoted = |count: i64| {
        let event = json!({"reason": "BackOff", "message": "one\n\u{1b}[31mtwo\n", "count": count});
        Evidence::from_event(&read(&event, Event::read)).message
    };
    assert_eq!([1, 2].map(quoted), ["BackOff: one two", "BackOff, 2 times: one two"]);
}

#[test]
fn the_log_of_a_container_that_has_moved_on_is_the_previous_one() {
    let command = |state: Value| {
        let pod =
            json!({"metadata": {"name": "a"}, "status": {"containerStatuses": [{"name": "main", "state": state}]}});
        let pod = read(&pod, JobPod::read);
        LogSource::of_last_failure(&pod, &pod.status.containers[0]).command("lab")
    };
    assert_eq!(command(json!({"terminated": {"exitCode": 1}})), "kubectl logs -n lab a -c main");
    assert_eq!(command(json!({"running": {}})), "kubectl logs -n lab a -c main --previous");
}

#[test]
fn only_a_crash_that_lost_a_peer_needs_another_log() {
    let logs = ["Connection reset by peer", "CUDA out of memory", "KeyError: 1", "done"];
    assert_eq!(logs.map(|log| crash().needs_another_log(log)), [true, false, false, false]);
    assert!(!cause(CauseKind::Startup, State::Stuck).needs_another_log(logs[0]));
}

#[test]
fn a_log_shows_its_end_below_the_error_of_a_crash() {
    assert_eq!(with_log(crash(), "a", "one\ntwo\nthree\n").log, ["two", "three"]);
    assert_eq!(with_log(crash(), "a", "one\nKeyError: 1\nthree\n").log, ["KeyError: 1", "three"]);
    let early = "KeyError: 1\ntwo\nthree\n";
    assert_eq!(with_log(crash(), "a", early).log, ["KeyError: 1", "...", "two", "three"]);
    assert_eq!(with_log(cause(CauseKind::Startup, State::Stuck), "a", early).log, ["two", "three"]);
    assert_eq!(with_log(crash(), "b", "").log_command.unwrap(), "kubectl logs -n lab b -c main");
}

#[test]
fn a_log_adds_to_a_crash_only_what_is_not_yet_said() {
    let (full, free_space) = ("No space left on device", "keep fewer checkpoints, or write to a larger volume");
    let peer = "it only lost a peer, and the log of the pod b";
    for (said, pod, log, added, fix) in [
        ("it broke", "a", full, "; its log shows that a disk is full".to_owned(), free_space),
        ("a disk is full", "a", full, String::new(), "repair it"),
        ("a disk is full", "b", full, format!("; {peer} shows that a disk is full"), free_space),
        ("it broke", "a", "KeyError: 1", String::new(), "repair it"),
        (
            "it broke",
            "b",
            "KeyError: 1",
            format!("; {peer} has the error"),
            "read the log: kubectl logs -n lab b -c main",
        ),
    ] {
        let cause = with_log(Cause { message: said.to_owned(), ..crash() }, pod, log);
        assert_eq!((cause.message, cause.fix.as_str()), (format!("{said}{added}"), fix));
    }
}

#[test]
fn a_job_is_healthy_if_it_neither_waits_nor_has_crashed() {
    let mut answer = answer_of(vec![
        diagnosis(State::Failed, Vec::new()),
        diagnosis(State::Waiting, Vec::new()),
        diagnosis(State::Starting, vec![cause(CauseKind::Image, State::Starting)]),
        diagnosis(State::Running, vec![crash()]),
        diagnosis(State::Succeeded, Vec::new()),
    ]);
    answer.keep_the_unhealthy();
    assert_eq!(
        answer.reports.iter().map(|it| it.state).collect::<Vec<_>>(),
        [State::Failed, State::Waiting, State::Running]
    );
}

#[test]
fn somebody_has_to_act_on_a_job_that_is_stuck_or_has_failed() {
    let is_bad = |state| answer_of(vec![diagnosis(state, Vec::new())]).is_any_bad();
    assert_eq!([State::Stuck, State::Failed, State::Waiting].map(is_bad), [true, true, false]);
}

#[test]
fn a_job_is_stuck_for_room_on_nodes_or_in_a_deadlock() {
    for (kind, state, expected) in [
        (CauseKind::Nodes, State::Stuck, true),
        (CauseKind::Deadlock, State::Stuck, true),
        (CauseKind::Nodes, State::Waiting, false),
        (CauseKind::Image, State::Stuck, false),
    ] {
        assert_eq!(answer_of(vec![diagnosis(state, vec![cause(kind, state)])]).is_stuck_for_room(), expected);
    }
}

fn name(kind: kinds::Kind, name: &str) -> JobName {
    JobName { kind, name: name.to_owned() }
}

#[test]
fn a_named_job_must_match_in_every_part() {
    let (mut store, settings) = (Store::default(), Settings::default());
    read(&jobset(Value::Null), |jobset| store.add_job(kinds::JOBSET, jobset, "ns"));
    let context = Context::new(&store, &settings, None, at(0));
    let is_found = |namespace, job: JobName| Answer::new(&context, Some(namespace), Some(&job)).is_ok();
    assert!(is_found("ns", name(kinds::JOBSET, "train")));
    assert!(!is_found("other", name(kinds::JOBSET, "train")));
    assert!(!is_found("ns", name(kinds::JOB, "train")));
    assert!(!is_found("ns", name(kinds::JOBSET, "other")));
}

#[test]
fn jobs_may_be_missing_only_from_a_list_that_lacks_an_essential_kind() {
    let may_miss = |unread: &str, job: Option<JobName>| {
        let mut store = Store::default();
        read(&jobset(Value::Null), |jobset| store.add_job(kinds::JOBSET, jobset, "ns"));
        store.mark_unread(unread, "forbidden");
        Answer::new(&Context::new(&store, &Settings::default(), None, at(0)), None, job.as_ref()).unwrap().may_miss_jobs
    };
    assert!(may_miss("jobs", None));
    assert!(!may_miss("rayjobs", None));
    assert!(!may_miss("jobs", Some(name(kinds::JOBSET, "train"))));
}

fn kinds_where(reads: &[reads::Read], is_meant: fn(&reads::Read) -> bool) -> Vec<&'static str> {
    reads.iter().filter(|it| is_meant(it)).map(|it| it.source.kind.name).collect()
}

fn keeps<T: Fact>(reads: &[reads::Read]) -> bool {
    reads.iter().any(|it| it.facts.contains(&FactId::for_type::<T>()))
}

#[test]
fn pods_are_kept_as_targets_only_for_ephemeral_jobs() {
    for has_ephemeral_jobs in [false, true] {
        let reads = reads::lists(None, has_ephemeral_jobs);
        assert_eq!(keeps::<crate::api::pod::Pod>(&reads), has_ephemeral_jobs);
        assert!(keeps::<crate::facts::limit_range::LimitRange>(&reads));
        assert!(!keeps::<crate::facts::lease::KruiseLease>(&reads));
    }
}

#[test]
fn an_ephemeral_job_is_explained_without_events() {
    for (kind, keeps_events) in [(kinds::EPHEMERAL_JOB, false), (kinds::JOB, true)] {
        let reads = reads::lists(Some(&name(kind, "a")), false);
        assert_eq!((keeps::<Event>(&reads), keeps::<JobPod>(&reads)), (keeps_events, true));
    }
}

#[test]
fn one_job_needs_only_the_links_of_its_own_kind() {
    let deployment = crate::workload::kinds::find("apps/v1", "Deployment").unwrap().api();
    let reads = reads::lists(Some(&name(deployment, "a")), false);
    assert_eq!(kinds_where(&reads, |it| it.keeps_links), ["ReplicaSet"]);
    assert_eq!(kinds_where(&reads, |it| it.keeps_jobs), [""; 0]);
}

#[test]
fn a_list_of_all_jobs_reads_each_kind_once() {
    let reads = reads::lists(None, true);
    let jobs = kinds_where(&reads, |it| it.keeps_jobs);
    assert!(jobs.contains(&"JobSet") && jobs.contains(&"Job") && !jobs.contains(&"EphemeralJob"), "{jobs:?}");
    for read in &reads {
        assert_eq!(reads.iter().filter(|other| other.source.kind == read.source.kind).count(), 1);
    }
}

#[test]
fn a_kind_is_read_whole_if_any_fact_needs_more_than_its_metadata() {
    for read in reads::lists(None, true) {
        let is_metadata = |fact: &FactId| fact.declaration().unwrap().source.feed == Feed::WatchMetadata;
        let needs_only_metadata = read.facts.iter().all(is_metadata) && !read.keeps_jobs && !read.keeps_links;
        assert_eq!(read.source.feed == Feed::WatchMetadata, needs_only_metadata, "{}", read.source.kind.name);
    }
}

#[test]
fn an_object_is_kept_as_a_job_only_if_it_is_worth_listing() {
    let kept = |kind: kinds::Kind, keeps_jobs: bool| {
        let mut store = Store::default();
        read(&json!({"metadata": {"name": "a"}}), |object| {
            reads::Read { keeps_jobs, ..reads::jobs(kind) }.add_to(&mut store, object)
        });
        store.jobs().count()
    };
    assert_eq!([kept(kinds::JOB, true), kept(kinds::EPHEMERAL_JOB, true)], [1, 1]);
    assert_eq!([kept(kinds::JOB, false), kept(kinds::POD, true)], [0, 0]);
}

#[test]
fn a_job_is_listed_by_itself_only_if_its_owner_is_not() {
    let listed = |owner: &str| {
        let mut store = Store::default();
        read(&jobset(Value::Null), |jobset| store.add_job(kinds::JOBSET, jobset, "ns"));
        let metadata = json!({"name": "part", "uid": "u-2", "ownerReferences": [{"uid": owner, "controller": true}]});
        read(&json!({"metadata": metadata}), |job| store.add_job(kinds::JOB, job, "ns"));
        answer(&store, 0).reports.len()
    };
    assert_eq!(["u-1", "other"].map(listed), [1, 2]);
}
