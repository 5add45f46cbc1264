//! What a snapshot keeps of a real cluster.

use serde_json::{Value, json};

use crate::preflight::cluster::references::command;
use crate::rig::answer::assert_says;
use crate::rig::objects::{jobset_of, pod};
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{items, with, yaml};

fn snapshot(args: &str) -> String {
    command(&SHARED.cluster, &format!("snapshot {args}"), &[]).ok()
}

fn confidential_pod_spec() -> Value {
    yaml(
        "
containers:
  - name: main
    image: busybox:1
    command: [train, --token=hunter2]
    livenessProbe: {exec: {command: [check, hunter2]}}
    readinessProbe: {httpGet: {port: 80, path: '/ready?key=hunter2', httpHeaders: [{name: Key, value: hunter2}]}}
volumes:
  - {name: a, flexVolume: {driver: example.com/a, options: {password: hunter2}}}
  - {name: b, csi: {driver: example.com, volumeAttributes: {password: hunter2}}}",
    )
}

#[test]
fn a_snapshot_has_no_command_log_or_option() {
    let api = api_in("snapshot-leaks");
    let metadata = json!({"annotations": {"example.com/list": "[\"hunter2\"]", "example.com/text": "hunter2"}});
    api.create(&with(&jobset_of(confidential_pod_spec()), json!({"metadata": metadata}))).allowed();
    let pod =
        api.create(&with(&pod("demo-0"), json!({"metadata": metadata, "spec": confidential_pod_spec()}))).allowed();
    let status = json!({
        "name": "main", "image": "busybox:1", "imageID": "", "ready": false, "restartCount": 1,
        "state": {"waiting": {"reason": "RunContainerError", "message": "exec: hunter2"}},
        "lastState": {"terminated": {"reason": "StartError", "exitCode": 128, "message": "exec: hunter2"}},
    });
    api.set_status(&pod, json!({"containerStatuses": [status]})).allowed();
    let event = json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": "probe"}, "type": "Warning", "reason": "Unhealthy",
        "involvedObject": {"kind": "Pod", "namespace": "snapshot-leaks", "name": "demo-0"},
        "message": "Liveness probe failed: hunter2",
    });
    api.create(&event).allowed();

    let snapshot = snapshot("jobset/demo -n snapshot-leaks");
    assert_says(&snapshot, &["StartError", "Liveness probe failed", "example.com/a"]);
    assert!(!snapshot.contains("hunter2"), "{snapshot}");
}

#[test]
fn a_snapshot_gives_the_causes_that_the_cluster_does() {
    let pod_spec = with(&confidential_pod_spec(), json!({"serviceAccountName": "gone"}));
    api_in("snapshot-causes").create(&jobset_of(pod_spec)).allowed();
    let snapshot: Value = serde_json::from_str(&snapshot("jobset/demo -n snapshot-causes")).unwrap();
    let causes = |args: &str, input: &[&Value]| {
        let ran = command(&SHARED.cluster, &format!("why jobset/demo -n snapshot-causes -o json{args}"), input);
        serde_json::from_str::<Value>(&ran.stdout).unwrap()["reports"][0]["causes"].take()
    };
    let live = causes("", &[]);
    assert_eq!(live[0]["cause"], "reference");
    assert_eq!(causes(" -f -", &[&snapshot]), live);
}

#[test]
fn a_snapshot_of_one_namespace_has_no_other() {
    SHARED.cluster.add_namespace("snapshot-own", json!({"team": "ours"}));
    SHARED.cluster.add_namespace("snapshot-other", json!({"team": "theirs"}));
    let snapshot: Value = serde_json::from_str(&snapshot("-n snapshot-own")).unwrap();
    let namespaces = items(&snapshot["items"]).iter().filter(|item| item["kind"] == "Namespace");
    assert_eq!(namespaces.map(|item| &item["metadata"]["labels"]["team"]).collect::<Vec<_>>(), ["ours"]);
}
