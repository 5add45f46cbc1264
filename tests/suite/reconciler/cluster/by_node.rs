//! One pod a node, and each node's result as a condition on it.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::{condition, entered, let_it_work, reconciler, status};
use crate::rig::answer::assert_says;
use crate::rig::cluster::Cluster;
use crate::rig::kubelet::{exited, recorded, running};
use crate::rig::objects::{ephemeral_job, node, pod};
use crate::rig::process::{Process, jobgate};
use crate::rig::{eventually, items, run, text, until, with};

const NODE_WRITES: &str = "jobgate_reconciler_writes_total{target=\"node\"}";
const REPORT: &str = "jobgate.dev/report-node-condition";
const GPU: &str = "jobgate.dev/gpu";

/// A pod's node is the first letter of its name.
fn on_its_node(name: &str) -> Value {
    with(&pod(name), json!({"metadata": {"labels": {"node": &name[..1]}}, "spec": {"nodeName": &name[..1]}}))
}

/// Runs once a node, and reports the condition `gpu`.
fn probe(name: &str) -> Value {
    let annotations = json!({"jobgate.dev/per": "node", REPORT: "gpu"});
    with(&ephemeral_job(name, json!({})), json!({"metadata": {"annotations": annotations}, "spec": {"parallelism": 9}}))
}

/// Starts a probe of node `b` alone.
fn probe_b(cluster: &Cluster, name: &str) -> Value {
    let only_b = json!({"spec": {"selector": {"matchLabels": {"node": "b"}}}});
    let job = cluster.api().create(&with(&probe(name), only_b)).allowed();
    entered(cluster, name, &["b1"]);
    job
}

fn conditions(cluster: &Cluster, name: &str) -> Vec<Value> {
    items(&cluster.api().get(&node(name, json!([]))).allowed()["status"]["conditions"]).to_vec()
}

/// Null if the node lacks it.
fn on_node(cluster: &Cluster, name: &str, kind: &str) -> Value {
    conditions(cluster, name).into_iter().find(|found| found["type"] == kind).unwrap_or_default()
}

/// As a kubelet writes: merged by type, and with no version.
fn patch_conditions(cluster: &Cluster, name: &str, conditions: Value) {
    let (url, patch) = (format!("/api/v1/nodes/{name}/status"), json!({"status": {"conditions": conditions}}));
    cluster.api().send("PATCH", &url, "application/strategic-merge-patch+json", &patch).allowed();
}

fn stop(mut leader: Process) {
    leader.signal("TERM");
    assert_eq!(leader.exit_code(), Some(0));
}

#[test]
fn a_probe_of_each_node_is_published_on_that_node() {
    let (cluster, _server) =
        Cluster::start_with_stand_in_jobsets(json!({"reconciler": {"enabled": true, "nodeConditions": true}}));
    for name in ["a", "b", "c"] {
        cluster.api().create(&node(name, json!([{"type": "Ready", "status": "True"}]))).allowed();
    }
    for name in ["a1", "a2", "a3", "a4", "b1", "b2", "c1"] {
        cluster.api().create(&on_its_node(name)).allowed();
    }
    admission(&cluster);
    let leader = one_pod_a_node_across_a_change_of_leader(&cluster);
    selecting_on_the_condition(&cluster);
    timestamps_beside_a_busy_kubelet(&cluster);
    an_older_run(&cluster);
    the_cap(&cluster);
    stop(leader);
    a_result_is_owed_until_the_flag_is_back(&cluster);
}

fn admission(cluster: &Cluster) {
    let field = |key: &str| format!("metadata.annotations[{key}]");
    let annotated = |key: &str, value: Value| with(&probe("try"), json!({"metadata": {"annotations": {key: value}}}));
    let admin = cluster.api().dry_run();
    for (key, value) in [("jobgate.dev/per", "rack"), (REPORT, ""), (REPORT, "a b"), (REPORT, GPU)] {
        admin.create(&annotated(key, json!(value))).denied("ephemeraljob/targeting", &field(key));
    }

    cluster.grant("tenant", "create,patch", "ephemeraljobs.apps.kruise.io");
    cluster.grant("tenant", "patch", "pods/ephemeralcontainers");
    // A binding in a namespace gives no right to nodes.
    cluster.kubectl("create clusterrole mark --verb patch --resource nodes/status", "").ok();
    cluster.kubectl("create rolebinding mark -n default --clusterrole mark --user tenant", "").ok();
    let tenant = cluster.api().user("tenant", &[]).dry_run();
    until("the right to debug", || tenant.create(&annotated(REPORT, Value::Null)).is_allowed());
    let refused = tenant.create(&probe("try"));
    assert_says(
        refused.denied("ephemeraljob/rights", &field(REPORT)),
        &["tenant is not allowed to patch nodes/status"],
    );

    let paused = cluster.api().create(&with(&probe("paused"), json!({"spec": {"paused": true}}))).allowed();
    tenant.patch(&paused, json!({"spec": {"paused": false}})).denied("ephemeraljob/rights", &field(REPORT));
    for (key, value) in [("jobgate.dev/per", "pod"), (REPORT, "other")] {
        let change = json!({"metadata": {"annotations": {key: value}}});
        admin.patch(&paused, change).denied("ephemeraljob/immutable", &field(key));
    }
    cluster.api().delete(&paused).allowed();

    cluster.grant("tenant", "patch", "nodes/status");
    until("the right to mark nodes", || tenant.create(&probe("try")).is_allowed());
}

fn one_pod_a_node_across_a_change_of_leader(cluster: &Cluster) -> Process {
    let (api, leader) = (cluster.api(), reconciler(cluster));
    let job = api.create(&probe("quick")).allowed();
    entered(cluster, "quick", &["a1", "b1", "c1"]);

    // One pod vanishes, and the next has its container killed as it ends.
    api.delete(&on_its_node("a1")).allowed();
    entered(cluster, "quick", &["a2", "b1", "c1"]);
    let killed = json!({"name": "quick", "image": "busybox:1", "imageID": "", "ready": false, "restartCount": 0, "state": exited(137)});
    api.set_status(&on_its_node("a2"), json!({"phase": "Succeeded", "ephemeralContainerStatuses": [killed]})).allowed();
    entered(cluster, "quick", &["a2", "a3", "b1", "c1"]);
    assert_eq!(on_node(cluster, "a", GPU), Value::Null);

    cluster.report(&on_its_node("a3"), "quick", exited(0));
    status(cluster, &job, json!({"succeeded": 1}));
    let first = on_node(cluster, "a", GPU);
    assert_eq!(first["status"], "True");

    stop(leader);
    api.delete(&on_its_node("a3")).allowed();
    cluster.report(&on_its_node("b1"), "quick", exited(3));
    cluster.report(&on_its_node("c1"), "quick", recorded("invalid-image-name"));
    let leader = reconciler(cluster);
    status(cluster, &job, json!({"phase": "Failed"}));
    entered(cluster, "quick", &["a2", "b1", "c1"]);
    assert_eq!(on_node(cluster, "a", GPU), first);
    let [failed, not_run] = ["b", "c"].map(|name| on_node(cluster, name, GPU));
    assert_eq!([&failed["status"], &not_run["status"]], ["False", "Unknown"]);
    assert_says(text(&failed["message"]), &["default/quick in pod b1: exit code 3"]);
    assert_eq!(leader.metric(NODE_WRITES), 2);

    let mut command = jobgate();
    command.args(["status", "ejob/quick", "--kubeconfig"]).arg(cluster.file("kubeconfig"));
    let summary = ["3 of 3 nodes done: 1 succeeded, 1 failed, 1 could not run", "Failed on b", "Could not run on c"];
    assert_says(&run(&mut command, "").stdout, &summary);
    leader
}

/// The job also shows that a pod whose place was taken does not fail it.
fn selecting_on_the_condition(cluster: &Cluster) {
    let api = cluster.api();
    api.create(&on_its_node("b3")).allowed();
    let annotations = json!({"jobgate.dev/node-conditions": "jobgate.dev/gpu=False", REPORT: "deep"});
    let not_b1 = json!({"matchExpressions": [{"key": "kept", "operator": "DoesNotExist"}]});
    api.patch(&on_its_node("b1"), json!({"metadata": {"labels": {"kept": "yes"}}})).allowed();
    let_it_work(cluster);
    let change = json!({"metadata": {"annotations": annotations}, "spec": {"selector": not_b1}});
    let job = api.create(&with(&probe("deep"), change)).allowed();
    entered(cluster, "deep", &["b2"]);
    api.delete(&on_its_node("b2")).allowed();
    entered(cluster, "deep", &["b3"]);
    cluster.report(&on_its_node("b3"), "deep", exited(0));
    status(cluster, &job, json!({"phase": "Succeeded", "succeeded": 1, "failed": 1}));
    let marked = ["a", "b", "c"].map(|name| on_node(cluster, name, "jobgate.dev/deep")["status"].take());
    assert_eq!(json!(marked), json!([null, "True", null]));
}

fn timestamps_beside_a_busy_kubelet(cluster: &Cluster) {
    let probe_with = |name: &str, code: i64| {
        let job = probe_b(cluster, name);
        cluster.report(&on_its_node("b1"), name, exited(code));
        let mut beats = 0;
        eventually("the result, between the kubelet's writes", || {
            let said = on_node(cluster, "b", "Ready")["message"].take();
            assert!(beats == 0 || said == format!("{name} {beats}"), "the kubelet's write was undone: {said}");
            beats += 1;
            patch_conditions(cluster, "b", json!([{"type": "Ready", "message": format!("{name} {beats}")}]));
            let ours = on_node(cluster, "b", GPU);
            text(&ours["message"]).contains(&format!("default/{name} ")).then_some(())
        });
        until("the end", || cluster.api().get(&job).allowed()["status"]["completionTime"].is_string());
        assert_eq!(on_node(cluster, "b", "Ready")["message"], format!("{name} {beats}"));
        on_node(cluster, "b", GPU)
    };
    let before = on_node(cluster, "b", GPU);
    let same = probe_with("again", 1);
    assert_eq!((&same["status"], &same["lastTransitionTime"]), (&before["status"], &before["lastTransitionTime"]));
    assert!(text(&same["lastHeartbeatTime"]) > text(&before["lastHeartbeatTime"]));

    let changed = probe_with("mended", 0);
    assert_eq!(changed["status"], "True");
    assert!(text(&changed["lastHeartbeatTime"]) > text(&same["lastHeartbeatTime"]));
    assert_eq!(changed["lastTransitionTime"], changed["lastHeartbeatTime"]);
    assert_eq!(conditions(cluster, "b").len(), 3);
}

fn an_older_run(cluster: &Cluster) {
    let slow = probe_b(cluster, "slow");
    cluster.report(&on_its_node("b1"), "slow", running());
    status(cluster, &slow, json!({"running": 1}));
    // Starts are told apart by whole seconds.
    let second = Timestamp::now().as_second();
    until("the next second", || Timestamp::now().as_second() > second);
    let fast = probe_b(cluster, "fast");
    cluster.report(&on_its_node("b1"), "fast", exited(0));
    status(cluster, &fast, json!({"phase": "Succeeded"}));
    let newer = on_node(cluster, "b", GPU);
    assert_says(text(&newer["message"]), &["default/fast "]);

    cluster.report(&on_its_node("b1"), "slow", exited(1));
    status(cluster, &slow, json!({"phase": "Failed"}));
    assert_eq!(on_node(cluster, "b", GPU), newer);
}

fn the_cap(cluster: &Cluster) {
    let fillers = (0..15).map(|index| json!({"type": format!("jobgate.dev/filler-{index}"), "status": "True"}));
    patch_conditions(cluster, "c", fillers.collect());
    let change =
        json!({"metadata": {"annotations": {REPORT: "extra"}}, "spec": {"selector": {"matchLabels": {"node": "c"}}}});
    let job = cluster.api().create(&with(&probe("extra"), change)).allowed();
    entered(cluster, "extra", &["c1"]);
    cluster.report(&on_its_node("c1"), "extra", exited(0));
    assert_says(&condition(cluster, &job, "NodesUnreported"), &["TooManyConditions", "On c"]);
    assert_eq!(on_node(cluster, "c", "jobgate.dev/extra"), Value::Null);
}

fn a_result_is_owed_until_the_flag_is_back(cluster: &Cluster) {
    patch_conditions(cluster, "a", json!([{"type": GPU, "$patch": "delete"}]));
    let before = on_node(cluster, "b", GPU);
    let args = std::fs::read_to_string(cluster.file("jobgate-reconciler.args")).unwrap();
    let others = args.lines().filter(|arg| *arg != "--node-conditions");
    let leader = Process::start(others.chain(["--lease-duration=3s"]));
    let job = probe_b(cluster, "unflagged");
    cluster.report(&on_its_node("b1"), "unflagged", exited(1));
    status(cluster, &job, json!({"phase": "Failed"}));
    assert_says(&condition(cluster, &job, "NodesUnreported"), &["NotEnabled", "--node-conditions"]);
    assert_eq!(on_node(cluster, "b", GPU), before);

    stop(leader);
    let _leader = reconciler(cluster);
    until("the result that was owed", || on_node(cluster, "b", GPU)["status"] == "False");
    let_it_work(cluster);
    assert_eq!(on_node(cluster, "a", GPU), Value::Null);
}
