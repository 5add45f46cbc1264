//! An API server that is full of large objects, throttles, refuses or hangs.

use std::process::Command;

use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::cluster::Cluster;
use crate::rig::objects::{ephemeral_job, pod};
use crate::rig::process::Process;
use crate::rig::{run, until, with};

const NAME: &str = "spec.template.ephemeralContainers[0].name";

#[test]
fn jobgate_outlasts_an_api_server_in_trouble() {
    let cluster = Cluster::bare();
    cluster.install_crds_with_stand_in_jobsets();
    let bulk = json!(["x".repeat(1_000_000)]);
    let large_job = |index| {
        with(
            &ephemeral_job(&format!("large-{index}"), json!({"args": bulk})),
            json!({"metadata": {"namespace": "kube-system"}}),
        )
    };
    let large_pod = |index| {
        with(
            &pod(&format!("shop-{index}")),
            json!({"spec": {"containers": [{"name": "app", "image": "i", "args": bulk}]}}),
        )
    };
    cluster.api().create_all(&(0..50).flat_map(|index| [large_job(index), large_pod(index)]).collect::<Vec<_>>());
    cluster.install_chart(json!({"webhooks": {"timeoutSeconds": 30}}));
    let server = cluster.serve(&["--lookup-timeout=28s"]);

    cluster.api().create(&ephemeral_job("app", json!({}))).denied("ephemeraljob/name-clash", NAME);
    assert!(server.peak_memory_for_data() < 32.0, "{} MiB", server.peak_memory_for_data());
    cluster.kubectl("delete pods --all --force", "").ok();
    cluster.api().create(&pod("shop-0")).allowed();

    outlasts_throttling(&cluster);
    a_hang_shows_in_the_metrics(&cluster, &server);
    what_cannot_be_confirmed_does_not_deny(&cluster);
}

fn outlasts_throttling(cluster: &Cluster) {
    let flow_control = |kind: &str, spec: Value| json!({"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": kind, "metadata": {"name": "jail"}, "spec": spec});
    let limited =
        json!({"nominalConcurrencyShares": 0, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}});
    let rule = json!({
        "subjects": [{"kind": "ServiceAccount", "serviceAccount": {"namespace": "jobgate-system", "name": "jobgate"}}],
        "resourceRules": [{"verbs": ["create"], "apiGroups": ["*"], "resources": ["subjectaccessreviews"], "clusterScope": true}],
    });
    for object in [
        flow_control("PriorityLevelConfiguration", json!({"type": "Limited", "limited": limited})),
        flow_control(
            "FlowSchema",
            json!({"priorityLevelConfiguration": {"name": "jail"}, "matchingPrecedence": 2, "rules": [rule]}),
        ),
    ] {
        cluster.kubectl("create -f -", object.to_string()).ok();
    }
    let has_throttled = || {
        let metrics = cluster.kubectl("get --raw /metrics", "").ok();
        metrics.contains("apiserver_flowcontrol_rejected_requests_total{flow_schema=\"jail\"")
    };
    // A level with no seats still serves one request at a time, and refuses those that overlap it.
    let jobs: Vec<Value> = (0..16).map(|index| ephemeral_job(&format!("probe-{index}"), json!({}))).collect();
    until("a 429", || {
        cluster.api().dry_run().create_all(&jobs);
        has_throttled()
    });
    cluster.kubectl("delete flowschema jail", "").ok();
}

fn a_hang_shows_in_the_metrics(cluster: &Cluster, server: &Process) {
    let pid_file = std::fs::read_to_string(cluster.file("apiserver.pid")).unwrap();
    let signal = |name: &str| {
        run(Command::new("sh").args(["-c", &format!("kill -{name} {}", pid_file.split(' ').next().unwrap())]), "").ok()
    };
    let age = || server.metric("jobgate_cache_age_seconds{kind=\"EphemeralJob\"}");
    assert_eq!(age(), 0);
    signal("STOP");
    until("the age to rise", || age() > 0);
    signal("CONT");
    until("the age to fall", || age() == 0);
}

fn what_cannot_be_confirmed_does_not_deny(cluster: &Cluster) {
    let api = cluster.api();
    api.create(&ephemeral_job("probe", json!({}))).allowed();
    let rival = || api.dry_run().create(&ephemeral_job("rival", json!({"name": "probe"})));
    let by_hand = || api.dry_run().add_ephemeral(&pod("shop-0"), json!([{"name": "probe", "image": "i"}]));
    rival().denied("ephemeraljob/name-claimed", NAME);
    by_hand().denied("debug/reserved-name", "spec.ephemeralContainers[0].name");

    cluster.revoke("jobgate", "ephemeraljobs", "list");
    until("the right to go", || rival().is_allowed());
    assert_says(rival().warned("ephemeraljob/name-claimed", NAME), &["could not confirm"]);
    by_hand().warned("debug/reserved-name", "spec.ephemeralContainers[0].name");
}
