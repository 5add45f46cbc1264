use serde_json::{Value, json};

use super::*;
use crate::document::{Document, Field};

pub(crate) fn read<T>(object: &Value, reader: impl FnOnce(Field<'_>) -> T) -> T {
    reader(Document::parse(object.to_string().as_bytes()).unwrap().root())
}

pub(crate) fn merged(mut object: Value, change: Value) -> Value {
    json_patch::merge(&mut object, &change);
    object
}

pub(crate) fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second).unwrap()
}

pub(crate) fn job(change: Value) -> EphemeralJob {
    let spec =
        json!({"selector": {"matchLabels": {"app": "shop"}}, "template": {"ephemeralContainers": [{"name": "probe"}]}});
    read(
        &merged(json!({"metadata": {"namespace": "ns", "name": "job", "uid": "job-uid"}, "spec": spec}), change),
        EphemeralJob::read,
    )
}

pub(crate) fn pod(name: &str, change: Value) -> Arc<Pod> {
    let metadata =
        json!({"namespace": "ns", "name": name, "uid": name, "labels": {"app": "shop"}, "creationTimestamp": at(0)});
    let spec = json!({"nodeName": "node", "containers": [{"name": "app"}], "volumes": [{"name": "data"}]});
    Arc::new(read(&merged(json!({"metadata": metadata, "spec": spec}), change), Pod::read))
}

pub(crate) fn held() -> Value {
    json!({"spec": {"ephemeralContainers": [{"name": "probe", "env": [{"name": "KRUISE_EJOB_ID", "value": "job-uid"}]}]}})
}

fn outcome(job: &EphemeralJob, inputs: &TargetInputs) -> Vec<String> {
    let selection = select(job, inputs);
    let left_out = selection.left_out.iter().map(|(pod, reason)| format!("{}: {reason}", pod.name));
    selection.chosen.iter().map(|pod| pod.name.to_string()).chain(left_out).collect()
}

fn inputs(pods: Vec<Arc<Pod>>) -> TargetInputs {
    TargetInputs { pods, now: at(1000), max_heartbeat_age: SignedDuration::from_secs(600), ..TargetInputs::default() }
}

#[test]
fn gives_a_reason_for_each_pod_left_out_in_any_input_order() {
    let container = json!({"name": "probe", "targetContainerName": "app", "volumeMounts": [{"name": "data"}]});
    let job = job(json!({"spec": {"replicas": 2, "template": {"ephemeralContainers": [container]}}}));
    let mut inputs = inputs(vec![
        pod("a", json!({"metadata": {"deletionTimestamp": at(0)}})),
        pod("b", json!({"status": {"phase": "Failed"}})),
        pod("c", json!({"spec": {"nodeName": null}})),
        pod("d", json!({"spec": {"initContainers": [{"name": "probe"}]}})),
        pod("e", json!({"spec": {"containers": [{"name": "web"}]}})),
        pod("f", json!({"spec": {"volumes": null}})),
        pod("g", json!({})),
        pod("h", json!({})),
        pod("relabelled", merged(held(), json!({"metadata": {"labels": null}, "status": {"phase": "Failed"}}))),
        pod("elsewhere", json!({"metadata": {"namespace": "other"}})),
        pod("unrelated", json!({"metadata": {"labels": {"app": "cart"}}})),
    ]);
    for seed in 0..20 {
        fastrand::Rng::with_seed(seed).shuffle(&mut inputs.pods);
        assert_eq!(
            outcome(&job, &inputs),
            [
                "relabelled",
                "g",
                "a: being deleted",
                "b: finished",
                "c: not scheduled",
                "d: already has a container \"probe\"",
                "e: no container \"app\"",
                "f: no volume \"data\"",
                "h: over the replicas limit"
            ]
        );
    }
}

#[test]
fn takes_the_oldest_or_the_newest_first_with_ties_by_name() {
    let inputs = inputs(vec![
        pod("a", json!({"metadata": {"creationTimestamp": at(5)}})),
        pod("c", json!({})),
        pod("b", json!({})),
    ]);
    assert_eq!(outcome(&job(json!({})), &inputs), ["b", "c", "a"]);
    assert_eq!(
        outcome(&job(json!({"metadata": {"annotations": {"jobgate.dev/order": "newest"}}})), &inputs),
        ["a", "b", "c"]
    );
}

#[test]
fn a_quiet_condition_is_unknown_but_a_quiet_ready_is_not() {
    let job = job(json!({"metadata": {"annotations": {"jobgate.dev/node-conditions": "Deadlock=False"}}}));
    let with_heartbeat = |second: i64| {
        let conditions = json!([
            {"type": "Ready", "status": "True", "lastHeartbeatTime": at(0)},
            {"type": "Deadlock", "status": "False", "lastHeartbeatTime": at(second)},
        ]);
        let node = read(&json!({"metadata": {"name": "node"}, "status": {"conditions": conditions}}), NodeHealth::read);
        outcome(
            &job,
            &TargetInputs {
                nodes: Some(vec![Arc::new(node)]),
                ..inputs(vec![pod("a", json!({})), pod("b", json!({"spec": {"nodeName": "gone"}}))])
            },
        )
    };
    assert_eq!(with_heartbeat(400), ["a", "b: on a node that is not Ready"]);
    assert_eq!(with_heartbeat(399), ["a: on a node with Deadlock=Unknown", "b: on a node that is not Ready"]);
}

#[test]
fn a_jobsets_current_revision_is_its_latest_attempt_in_every_job() {
    let jobset_pod = |name: &str, uid: &str, attempt: &str| {
        let labels = json!({"jobset.sigs.k8s.io/jobset-uid": uid, "jobset.sigs.k8s.io/restart-attempt": attempt});
        pod(name, json!({"metadata": {"labels": labels, "ownerReferences": [{"uid": name, "controller": true}]}}))
    };
    let pods = vec![
        jobset_pod("a", "x", "9"),
        jobset_pod("b", "x", "10"),
        jobset_pod("c", "x", "10"),
        jobset_pod("d", "y", "0"),
        pod("e", json!({})),
    ];
    let job = job(json!({"metadata": {"annotations": {"jobgate.dev/revision": "current"}}}));
    assert_eq!(outcome(&job, &inputs(pods)), ["b", "c", "d", "e", "a: not the current revision"]);
}

#[test]
fn passes_over_a_pod_whose_target_waits_for_init_containers() {
    let status = json!({"containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "PodInitializing"}}}]});
    let inputs = inputs(vec![pod("a", json!({"spec": {"initContainers": [{"name": "fetch"}]}, "status": status}))]);
    let aimed_at = |target: &str| {
        let container = json!({"name": "probe", "targetContainerName": target});
        outcome(&job(json!({"spec": {"template": {"ephemeralContainers": [container]}}})), &inputs)
    };
    assert_eq!(aimed_at("app"), ["a: still running its init containers"]);
    assert_eq!(aimed_at("fetch"), ["a"]);
}

#[test]
fn a_pod_in_another_namespace_is_never_held() {
    let in_namespace =
        |name: &str| holds(&job(json!({})), &pod("a", merged(held(), json!({"metadata": {"namespace": name}}))));
    assert_eq!(["ns", "other"].map(in_namespace), [true, false]);
}

#[test]
fn counts_the_pods_left_out_for_each_reason() {
    let mirror = json!({"metadata": {"annotations": {"kubernetes.io/config.mirror": "x"}}});
    let unscheduled = json!({"spec": {"nodeName": null}});
    let inputs = inputs(vec![pod("a", unscheduled.clone()), pod("b", mirror), pod("c", unscheduled)]);
    assert_eq!(
        select(&job(json!({})), &inputs).why_left_out(),
        "2 not scheduled, 1 static (no debug container can be added)"
    );
}

#[test]
fn a_job_for_each_node_takes_one_pod_there() {
    let job = job(json!({"metadata": {"annotations": {"jobgate.dev/per": "node"}}}));
    let on = |node: &str| json!({"spec": {"nodeName": node}});
    let finished = json!({"status": {"phase": "Failed"}});
    let pods = vec![pod("a", json!({})), pod("b", held()), pod("c", on("n2")), pod("d", on("n2")), pod("e", finished)];
    assert_eq!(
        outcome(&job, &inputs(pods)),
        ["b", "c", "a: another pod on its node is used", "d: another pod on its node is used", "e: finished"]
    );
}

#[test]
fn a_pods_own_obstacle_is_named_before_its_node_or_its_revision() {
    let of_attempt = |attempt: &str, phase: &str| {
        let labels = json!({"jobset.sigs.k8s.io/jobset-uid": "u", "jobset.sigs.k8s.io/restart-attempt": attempt});
        json!({"metadata": {"labels": labels, "ownerReferences": [{"uid": "j", "controller": true}]}, "status": {"phase": phase}})
    };
    let pods = vec![pod("a", of_attempt("0", "Failed")), pod("b", of_attempt("1", "Running"))];
    let job = job(json!({"metadata": {"annotations": {"jobgate.dev/revision": "current"}}}));
    assert_eq!(
        outcome(&job, &TargetInputs { nodes: Some(Vec::new()), ..inputs(pods) }),
        ["a: finished", "b: on a node that is not Ready"]
    );
}
