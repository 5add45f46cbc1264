use serde_json::{Value, json};

use super::at;
use crate::api::inherited::Inherited;
use crate::api::pod_status::{ContainerStatus, Phase, PodStatus, Role};
use crate::api::{pod_spec, requests};
use crate::document::tests::{merged, read};

#[test]
fn a_pods_security_settings_are_inherited() {
    let pod = |user, os, host_users| {
        let context = json!({"runAsNonRoot": false, "runAsUser": user, "seccompProfile": {}});
        read(&json!({"securityContext": context, "os": {"name": os}, "hostUsers": host_users}), Inherited::read)
    };
    let expected = |is_so| Inherited {
        run_as_non_root: Some(false),
        user_is_root: Some(is_so),
        has_seccomp_profile: true,
        is_windows: is_so,
        has_user_namespace: is_so,
    };
    assert_eq!([pod(0, "windows", false), pod(1, "linux", true)], [expected(true), expected(false)]);
    assert_eq!(read(&json!({}), Inherited::read), Inherited::default());
}

#[test]
fn the_deprecated_service_account_counts_only_alone() {
    let name = |new| {
        let pod = json!({"serviceAccountName": new, "serviceAccount": "old"});
        read(&pod, |pod| pod_spec::service_account(pod).text().to_owned())
    };
    assert_eq!(["new", ""].map(name), ["new", "old"]);
}

#[test]
fn a_resource_is_classed_by_its_name() {
    for (name, expected) in [
        ("cpu", [false, false, true]),
        ("memory", [false, false, true]),
        ("hugepages-2Mi", [false, true, true]),
        ("ephemeral-storage", [false; 3]),
        ("example.com/gpu", [true, false, false]),
        ("kubernetes.io/batch-cpu", [false; 3]),
    ] {
        let found = [pod_spec::is_extended(name), pod_spec::is_hugepages(name), pod_spec::is_pod_level(name)];
        assert_eq!(found, expected, "{name}");
    }
}

#[test]
fn a_pod_takes_the_host_ports_of_the_containers_that_keep_running() {
    let port = |own, host| json!({"containerPort": own, "hostPort": host});
    let init = json!([{"ports": [port(10, 11)]}, {"restartPolicy": "Always", "ports": [port(20, 21)]}]);
    let ports = |host_network| {
        let containers = json!([{"ports": [port(30, 0), port(40, 1)]}]);
        let pod = json!({"hostNetwork": host_network, "initContainers": init, "containers": containers});
        read(&pod, |pod| pod_spec::host_ports(pod).map(|port| port.number).collect::<Vec<_>>())
    };
    assert_eq!([false, true].map(ports), [vec![21, 1], vec![21, 30, 1]]);
}

#[test]
fn a_pods_overhead_comes_on_top_of_its_requests() {
    let pod = json!({
        "containers": [{"resources": {"requests": {"cpu": 2}, "limits": {"cpu": 9, "example.com/gpu": 1}}}],
        "resources": {"requests": {"example.com/gpu": 5}},
        "overhead": {"cpu": 3, "memory": "1Mi"},
    });
    let charged: Vec<String> =
        read(&pod, |pod| requests::effective(pod).iter().map(|(name, amount)| format!("{name}={amount}")).collect());
    assert_eq!(charged, ["cpu=5", "example.com/gpu=1", "memory=1Mi"]);
}

fn status(status: Value) -> PodStatus {
    let init = json!([{"name": "init"}, {"name": "sidecar", "restartPolicy": "Always"}]);
    read(&json!({"spec": {"initContainers": init}, "status": status}), PodStatus::read)
}

fn running() -> Value {
    json!({"state": {"running": {"startedAt": at(10)}}})
}

fn ended(code: i64) -> Value {
    json!({"state": {"terminated": {"exitCode": code, "startedAt": at(20), "finishedAt": at(30)}}})
}

fn waiting() -> Value {
    json!({"state": {"waiting": {"reason": "why", "message": "words"}}})
}

#[test]
fn only_two_phases_are_final() {
    for (text, expected) in [
        ("", (Phase::Pending, false)),
        ("Pending", (Phase::Pending, false)),
        ("Running", (Phase::Running, false)),
        ("Succeeded", (Phase::Succeeded, true)),
        ("Failed", (Phase::Failed, true)),
        ("Other", (Phase::Unknown, false)),
    ] {
        let phase = status(json!({"phase": text})).phase;
        assert_eq!((phase, phase.is_final()), expected);
    }
}

#[test]
fn a_pods_conditions_count_by_their_status() {
    for (text, holds) in [("True", true), ("False", false)] {
        let conditions = ["PodScheduled", "PodReadyToStartContainers", "Ready", "DisruptionTarget"]
            .map(|kind| json!({"type": kind, "status": text, "lastTransitionTime": at(1)}));
        let pod = status(json!({"conditions": conditions}));
        assert_eq!([pod.unschedulable.is_none(), pod.has_sandbox, pod.is_ready, pod.disruption.is_some()], [holds; 4]);
        assert_eq!([pod.scheduled_at, pod.last_change()], [holds.then_some(at(1)); 2]);
    }
}

#[test]
fn a_pod_is_nominated_once_a_node_is_named() {
    assert_eq!(["", "n"].map(|node| status(json!({"nominatedNodeName": node})).is_nominated), [false, true]);
}

#[test]
fn the_kubelets_reason_outranks_a_disruption() {
    let conditions = json!([{"type": "DisruptionTarget", "status": "True", "reason": "Other"}]);
    let disruption = status(json!({"reason": "Evicted", "conditions": conditions})).disruption.unwrap();
    assert_eq!(disruption.reason, "Evicted");
}

#[test]
fn a_pod_runs_while_no_container_that_matters_is_down() {
    let started = |has_started| merged(running(), json!({"started": has_started}));
    for (phase, (name, other), regular, expected) in [
        ("Running", ("init", ended(0)), running(), true),
        ("Pending", ("init", ended(0)), running(), false),
        ("Running", ("init", ended(0)), waiting(), false),
        ("Running", ("init", ended(0)), started(true), true),
        ("Running", ("init", ended(0)), started(false), false),
        ("Running", ("init", ended(0)), ended(1), false),
        ("Running", ("sidecar", ended(137)), running(), false),
        ("Running", ("sidecar", ended(137)), ended(0), true),
        ("Running", ("init", ended(137)), ended(0), false),
    ] {
        let other = merged(other, json!({"name": name}));
        let written = json!({"phase": phase, "initContainerStatuses": [other], "containerStatuses": [regular]});
        assert_eq!(status(written.clone()).is_running(), expected, "{written}");
    }
}

#[test]
fn a_pod_last_changed_when_a_container_started_or_ended() {
    let last_change = |containers| status(json!({"containerStatuses": containers})).last_change();
    assert_eq!([vec![running()], vec![ended(0), running()]].map(last_change), [Some(at(10)), Some(at(30))]);
}

fn container(entry: Value) -> ContainerStatus {
    read(&entry, |entry| ContainerStatus::read(entry, Role::Regular))
}

#[test]
fn a_container_is_in_one_state() {
    for (entry, is_running, waits_for, times) in [
        (waiting(), false, Some(("why", "words")), [None, None]),
        (running(), true, None, [Some(at(10)), None]),
        (ended(0), false, None, [Some(at(20)), Some(at(30))]),
        (json!({"state": {"terminated": {"startedAt": "1970-01-01T00:00:00Z"}}}), false, None, [None, None]),
    ] {
        let container = container(merged(entry, json!({"started": false})));
        assert_eq!([container.is_running(), container.is_starting_up], [is_running; 2]);
        assert_eq!((container.waiting(), [container.state.started(), container.state.ended()]), (waits_for, times));
    }
}

#[test]
fn a_containers_failure_is_that_of_its_latest_run() {
    for (now, before, expected) in
        [(ended(2), 1, Some(2)), (ended(0), 1, None), (waiting(), 1, Some(1)), (running(), 0, None)]
    {
        let container = container(merged(now, json!({"lastState": ended(before)["state"]})));
        assert_eq!(container.failure().map(|end| end.exit_code), expected);
    }
}
