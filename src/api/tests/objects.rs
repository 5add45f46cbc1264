use serde_json::{Value, json};

use super::at;
use crate::api::ephemeral_job_status::{FoldedCounts, RunState, Status, stored_time};
use crate::api::node::NodeHealth;
use crate::api::pod::Pod;
use crate::api::revision::Revision;
use crate::api::window::{Period, Window};
use crate::api::{AccessModes, KubeVersion, SignedDuration, marker};
use crate::document::tests::{merged, read};

fn revision(number: i64, id: &str) -> Option<Revision> {
    Some(Revision { workload_uid: "owner".to_owned(), number, id: id.to_owned() })
}

fn owned_by(kind: &str) -> Value {
    let owners = json!([{"uid": "other"}, {"kind": kind, "uid": "owner", "controller": true}]);
    let labels = json!({"controller-revision-hash": "hash"});
    json!({"metadata": {"name": "name", "uid": "uid", "labels": labels, "ownerReferences": owners}, "revision": 3})
}

#[test]
fn a_replica_set_is_a_revision_once_it_is_numbered() {
    let numbered = json!({"metadata": {"annotations": {"deployment.kubernetes.io/revision": "7"}}});
    assert_eq!(read(&merged(owned_by("Deployment"), numbered), Revision::from_replica_set), revision(7, "uid"));
    assert_eq!(read(&owned_by("Deployment"), Revision::from_replica_set), None);
}

#[test]
fn a_controller_revision_is_known_by_what_its_pods_carry() {
    let found =
        ["DaemonSet", "StatefulSet", "Other"].map(|kind| read(&owned_by(kind), Revision::from_controller_revision));
    assert_eq!(found, [revision(3, "hash"), revision(3, "name"), None]);
}

#[test]
fn a_stateful_sets_own_word_outranks_any_revision() {
    let set = |id| json!({"metadata": {"uid": "owner"}, "status": {"updateRevision": id}});
    assert_eq!(["a", ""].map(|id| read(&set(id), Revision::from_stateful_set)), [revision(i64::MAX, "a"), None]);
}

fn node(kind: &str, status: &str, heartbeat: Option<i64>) -> NodeHealth {
    let condition = json!({"type": kind, "status": status, "lastHeartbeatTime": heartbeat.map(at)});
    read(&json!({"metadata": {"name": "n"}, "status": {"conditions": [condition]}}), NodeHealth::read)
}

#[test]
fn a_heartbeat_alone_is_no_change_to_a_node() {
    let others = [node("Ready", "True", Some(1)), node("Ready", "False", Some(0)), node("Gpu", "True", Some(0))];
    assert_eq!(others.map(|other| node("Ready", "True", Some(0)).differs_from(&other)), [false, true, true]);
}

#[test]
fn a_condition_is_unknown_once_its_reporter_is_quiet() {
    for (kind, heartbeat, expected) in [
        ("Gpu", Some(41), "False"),
        ("Gpu", Some(40), "False"),
        ("Gpu", Some(39), "Unknown"),
        ("Gpu", None, "Unknown"),
        ("Ready", Some(0), "False"),
        ("NetworkUnavailable", None, "False"),
    ] {
        let node = node(kind, "False", heartbeat);
        let statuses = [kind, "Absent"].map(|kind| node.status(kind, at(100), SignedDuration::from_secs(60)));
        assert_eq!(statuses, [expected, "Unknown"], "{kind} {heartbeat:?}");
        assert_eq!(node.kinds().collect::<Vec<_>>(), [kind]);
    }
}

#[test]
fn a_pod_is_in_the_namespace_that_it_is_read_in() {
    let pod = read(&json!({"metadata": {"name": "a", "labels": {"app": "shop"}}}), |pod| Pod::read_in("lab", pod));
    assert_eq!((&*pod.namespace, &*pod.name, pod.label("app"), pod.label("tier")), ("lab", "a", Some("shop"), None));
}

#[test]
fn only_a_container_whose_pod_initializes_awaits_init() {
    let waiting = |name, reason| json!({"name": name, "state": {"waiting": {"reason": reason}}});
    let statuses = [waiting("a", "PodInitializing"), waiting("b", "ErrImagePull")];
    let pod = read(&json!({"status": {"containerStatuses": statuses}}), Pod::read);
    assert_eq!(pod.awaiting_init.iter().collect::<Vec<_>>(), ["a"]);
}

fn debugged_pod() -> Pod {
    let [id, name, user] = [(marker::JOB_ID, "uid"), (marker::OWNER_NAME, "scan"), (marker::REQUESTED_BY, "dev")]
        .map(|(name, value)| marker::variable(name, value));
    let ephemeral = json!([
        {"name": "e", "env": [id, name, user]},
        {"name": "d", "env": [id]},
        {"name": "c", "env": [name, user]},
        {"name": "b"},
        {"name": "a", "env": [marker::variable(marker::JOB_ID, "")]},
    ]);
    read(&json!({"spec": {"containers": [{"name": "app"}], "ephemeralContainers": ephemeral}}), Pod::read)
}

#[test]
fn a_containers_markers_say_who_owns_its_name() {
    for (name, expected) in [
        ("e", Some("EphemeralJob scan")),
        ("d", Some("the EphemeralJob with uid uid")),
        ("c", Some("a debug container of dev")),
        ("b", Some("an earlier debug container")),
        ("app", Some("the pod itself")),
        ("free", None),
    ] {
        assert_eq!(debugged_pod().owner_of(name), expected);
    }
}

#[test]
fn a_job_owns_only_the_containers_with_its_uid() {
    let names = |uid| debugged_pod().containers_of(uid).map(|container| container.name.as_str()).collect::<String>();
    assert_eq!(["uid", "other", ""].map(names), ["ed", "", ""]);
}

#[test]
fn a_window_may_not_end_before_it_starts() {
    assert_eq!([9, 10, 11].map(|until| Window::new(Some(at(10)), Some(at(until))).is_some()), [false, true, true]);
}

#[test]
fn one_bound_is_enough_to_bound_a_window() {
    let windows = [(None, None), (Some(at(0)), None), (None, Some(at(0)))];
    assert_eq!(windows.map(|(since, until)| Window::new(since, until).unwrap().is_unbounded()), [true, false, false]);
}

#[test]
fn a_window_keeps_a_run_that_starts_at_its_end() {
    let window = Window::new(None, Some(at(20))).unwrap();
    assert_eq!(
        [19, 20, 21].map(|start| window.keeps(Some(Period { start: at(start), end: None }))),
        [true, true, false]
    );
}

#[test]
fn versions_are_supported_from_the_oldest_on() {
    for (text, expected) in [
        ("1.32", "1.32"),
        ("1.40+", "1.40"),
        ("v1.33-eks", "1.33"),
        ("1.31.9", "Kubernetes 1.31 is not supported; the oldest supported version is 1.32"),
    ] {
        assert_eq!(text.parse::<KubeVersion>().map_or_else(|error| error, |version| version.to_string()), expected);
    }
    assert!(["2.34", "1.", "1.x"].iter().all(|text| text.parse::<KubeVersion>().is_err()));
}

#[test]
fn a_volume_must_have_each_mode_that_is_wanted() {
    let all = ["ReadWriteOnce", "ReadWriteOncePod", "ReadOnlyMany", "ReadWriteMany"];
    let modes = |names: &[&str]| read(&json!({"accessModes": names}), AccessModes::read);
    for wanted in all {
        assert_eq!(all.map(|own| modes(&[own]).includes(modes(&[wanted]))), all.map(|own| own == wanted));
        assert!(modes(&all).includes(modes(&[wanted])));
    }
}

#[test]
fn only_a_run_that_has_ended_is_final() {
    let states = [RunState::NotStarted, RunState::Running, RunState::Succeeded, RunState::Failed];
    assert_eq!(states.map(RunState::is_final), [false, false, true, true]);
}

#[test]
fn folded_counts_are_written_only_if_there_are_any() {
    let written = |failed| json!(Status { folded: FoldedCounts { succeeded: 0, failed }, ..Status::default() });
    assert_eq!(
        [0, 1].map(|failed| written(failed)["folded"].take()),
        [Value::Null, json!({"succeeded": 0, "failed": 1})]
    );
}

#[test]
fn a_time_is_stored_in_whole_seconds() {
    assert_eq!(stored_time(at(5) + SignedDuration::from_millis(999)).0, at(5));
}

fn status(written: Value) -> Status {
    serde_json::from_value(written).unwrap()
}

#[test]
fn a_job_is_finished_by_its_phase_or_its_completion_time() {
    let phases = ["Succeeded", "Failed", "Error", "Running"];
    assert_eq!(phases.map(|phase| status(json!({"phase": phase})).is_finished()), [true, true, false, false]);
    assert!(status(json!({"phase": "Error", "completionTime": at(0)})).is_finished());
}

#[test]
fn the_targets_are_the_pods_in_any_state() {
    assert_eq!(status(json!({"match": 99, "waiting": 1, "running": 2, "succeeded": 4, "failed": 8})).targets(), 15);
}

#[test]
fn a_condition_holds_only_while_it_is_true() {
    let status = status(json!({"conditions": [{"type": "A", "status": "False"}, {"type": "B", "status": "True"}]}));
    assert_eq!(["A", "B", "C"].map(|kind| status.holding(kind)), [None, status.conditions.get(1), None]);
}

#[test]
fn a_conditions_times_move_only_with_what_changed() {
    let mut status = status(json!({"conditions": [{"type": "Other", "status": "True"}]}));
    for (second, why, expected) in [
        (0, None, None),
        (1, Some(("A", "a")), Some(("True", "A", "a", 1, 1))),
        (2, Some(("A", "a")), Some(("True", "A", "a", 1, 1))),
        (3, Some(("A", "b")), Some(("True", "A", "b", 3, 1))),
        (4, Some(("B", "b")), Some(("True", "B", "b", 4, 1))),
        (5, None, Some(("False", "Resolved", "", 5, 5))),
        (6, None, Some(("False", "Resolved", "", 5, 5))),
        (7, Some(("A", "a")), Some(("True", "A", "a", 7, 7))),
    ] {
        status.set("Kind", why.map(|(reason, message): (&str, &str)| (reason, message.to_owned())), at(second));
        let expected = expected.map(|(status, reason, message, probed, changed)| {
            json!({"type": "Kind", "status": status, "reason": reason, "message": message,
                "lastProbeTime": at(probed), "lastTransitionTime": at(changed)})
        });
        assert_eq!(json!(status.conditions[1..]), json!(expected.as_slice()), "{second}");
    }
}
