//! `jobgate status` and `jobgate check --live`.

use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::cluster::{Api, Cluster};
use crate::rig::kubelet::exited;
use crate::rig::objects::{POD, ephemeral_job, jobset_of, pod, ready_node};
use crate::rig::process::jobgate;
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{Ran, items, read, run, until, with, yaml};

fn command(cluster: &Cluster, args: &str) -> Ran {
    run(jobgate().env("KUBECONFIG", cluster.file("kubeconfig")).args(args.split(' ')), "")
}

fn report(cluster: &Cluster, args: &str) -> Value {
    serde_json::from_str(&command(cluster, &format!("{args} -o json")).stdout).unwrap()
}

#[test]
fn status_explains_a_job_that_kruise_runs_pod_by_pod() {
    let cluster = Cluster::bare();
    cluster.install_crds("ephemeraljobs");
    let api = cluster.api();
    let pods = ["early", "late", "next"].map(pod);
    api.create_all(
        &[pods.as_slice(), &[ready_node(), with(&pod("unplaced"), json!({"spec": {"nodeName": null}}))]].concat(),
    );
    let job = api.create(&ephemeral_job("probe", json!({}))).allowed();
    api.set_status(&job, json!({"phase": "Running", "succeeded": 1, "failed": 1})).allowed();
    for (pod, code, start, end) in [(&pods[0], 0, "10:00:00", "10:01:30"), (&pods[1], 3, "10:01:30", "10:03:00")] {
        api.add_ephemeral(pod, json!([{"name": "probe", "image": "i", "env": [{"name": "KRUISE_EJOB_ID", "value": job["metadata"]["uid"]}]}])).allowed();
        let times = json!({"terminated": {"startedAt": format!("2026-01-01T{start}Z"), "finishedAt": format!("2026-01-01T{end}Z")}});
        cluster.report(pod, "probe", with(&exited(code), times));
    }
    assert_eq!(
        command(&cluster, "status ejob/probe --context test -n default").ok(),
        "\
EphemeralJob default/probe: Running
2 of 3 pods done: 1 succeeded, 1 failed, 0 running, 0 waiting

POD       NODE   STATE      DURATION  TIMELINE              DETAIL
early     node1  Succeeded  1m30s     ██████████··········  exit 0
late      node1  Failed     1m30s     ··········██████████  exit 3
next      node1  Queued     -
unplaced         LeftOut    -                               not scheduled

Logs of the failures:
  kubectl logs -n default late -c probe
"
    );
    assert_eq!(
        report(&cluster, "status ejob/probe")["leftOut"],
        json!([{"pod": "unplaced", "node": null, "reason": "not scheduled"}])
    );
    let inside_a_run = report(&cluster, "status ejob probe --since 2026-01-01T10:02:00Z --until 2026-01-01T10:02:10Z");
    assert_eq!(items(&inside_a_run["runs"]).iter().map(|run| &run["pod"]).collect::<Vec<_>>(), ["late"]);
    command(&cluster, "status ejob/none")
        .failed_with(&["there is no EphemeralJob \"none\" in the namespace \"default\""]);

    let log = cluster.file("watch.log");
    let mut watching = jobgate();
    watching
        .env("KUBECONFIG", cluster.file("kubeconfig"))
        .args(["status", "ejob/probe", "--watch"])
        .stdout(std::fs::File::create(&log).unwrap());
    let mut watching = watching.spawn().unwrap();
    until("the first report", || std::fs::read_to_string(&log).unwrap().contains("Running"));
    api.set_status(&job, json!({"phase": "Failed"})).allowed();
    assert!(watching.wait().unwrap().success());
    assert_says(
        &std::fs::read_to_string(&log).unwrap(),
        &["default/probe: Running", "default/probe: Failed", "NotEntered"],
    );

    watch_ends_where_kruise_gives_up(&cluster, &job, &pods[2]);
    extreme_times_are_shown(&cluster, &job, &pods[2]);
    nodes_are_listed_by_their_conditions(&cluster);
}

fn nodes_are_listed_by_their_conditions(cluster: &Cluster) {
    assert_says(&command(cluster, "status nodes --exit-status").ok(), &["No node that is Ready has"]);
    let now = format!("{:.0}", k8s_openapi::jiff::Timestamp::now());
    for (name, ready, status, heartbeat) in [
        ("good", "True", "True", now.as_str()),
        ("bad", "True", "False", &now),
        ("stale", "True", "False", "2020-01-01T00:00:00Z"),
        ("down", "False", "False", &now),
    ] {
        let ours = json!({"type": "jobgate.dev/gpu", "status": status, "lastHeartbeatTime": heartbeat});
        cluster
            .api()
            .create(&crate::rig::objects::node(name, json!([{"type": "Ready", "status": ready}, ours])))
            .allowed();
    }
    let listed = report(cluster, "status nodes");
    let rows: Vec<Value> = items(&listed["nodes"])
        .iter()
        .map(|node| json!([node["name"], node["conditions"]["jobgate.dev/gpu"]]))
        .collect();
    assert_eq!(json!(rows), json!([["bad", "False"], ["node1", "Unknown"], ["stale", "Unknown"], ["good", "True"]]));
    let ran = command(cluster, "status nodes --exit-status");
    assert_eq!(ran.code, 1);
    assert_says(&ran.stdout, &["Unknown  2      node1", "they are not Ready: 1 node"]);
}

/// Kruise ends a job only if every pod succeeds or every pod fails.
fn watch_ends_where_kruise_gives_up(cluster: &Cluster, job: &Value, last_pod: &Value) {
    let (api, log) = (cluster.api(), cluster.file("watch.log"));
    api.set_status(job, json!({"phase": "Unknown", "match": 3})).allowed();
    let mut watching = jobgate();
    watching.env("KUBECONFIG", cluster.file("kubeconfig")).args(["status", "ejob/probe", "--watch"]);
    let mut watching = watching.stdout(std::fs::File::create(&log).unwrap()).spawn().unwrap();
    let await_report = |part: &str| until(part, || std::fs::read_to_string(&log).unwrap().contains(part));
    await_report("2 of 3 pods done");
    let marker = json!({"name": "KRUISE_EJOB_ID", "value": job["metadata"]["uid"]});
    api.add_ephemeral(last_pod, json!([{"name": "probe", "image": "i", "env": [marker]}])).allowed();
    cluster.report(last_pod, "probe", exited(0));
    api.set_status(job, json!({"succeeded": 2})).allowed();
    until("the watch to end", || watching.try_wait().unwrap().is_some());
    assert!(watching.wait().unwrap().success());
    await_report("Kruise leaves");
    assert_eq!(command(cluster, "status ejob/probe --watch --exit-status").code, 1);

    for (phase, code) in [("Running", 0), ("Succeeded", 0), ("Failed", 1), ("Error", 1)] {
        api.set_status(job, json!({"phase": phase})).allowed();
        assert_eq!(command(cluster, "status ejob/probe --exit-status").code, code, "{phase}");
        command(cluster, "status ejob/probe").ok();
    }
}

fn extreme_times_are_shown(cluster: &Cluster, job: &Value, pod: &Value) {
    let (first, late, last) = ("0001-01-01T00:00:01Z", "9999-12-30T00:00:00Z", "9999-12-31T23:59:59Z");
    cluster.api().patch(job, json!({"spec": {"activeDeadlineSeconds": i64::MAX}})).allowed();
    for (start, end) in [(first, late), (late, first), (first, last), (last, last)] {
        cluster.report(pod, "probe", with(&exited(0), json!({"terminated": {"startedAt": start, "finishedAt": end}})));
        cluster.api().set_status(job, json!({"phase": "Failed", "startTime": start, "completionTime": end})).allowed();
        let shown = command(cluster, &format!("status ejob/probe --watch --since {first} --until {late}")).ok();
        assert_says(&shown, &["default/probe: Failed", "3 of 3 pods done"]);
    }
}

/// A JobSet with two pods in a new namespace, and the statuses that a real kubelet gave those pods.
fn running_jobset(namespace: &'static str) -> (Api<'static>, Value, Vec<Value>) {
    let api = api_in(namespace);
    let jobset = api.create(&yaml(&read("examples/jobset.yaml"))).allowed();
    let counts = json!({"name": "worker", "ready": 1, "succeeded": 1, "active": 1, "failed": 0, "suspended": 0});
    api.set_status(&jobset, json!({"restarts": 0, "replicatedJobsStatus": [counts]})).allowed();
    let mut recorded = Vec::new();
    for name in ["crash-loop", "native-sidecar-finished"] {
        let real: Value = serde_json::from_str(&read(&format!("tests/fixtures/pod-statuses/{name}.json"))).unwrap();
        let pod = with(&pod(name), json!({"metadata": {"labels": {"jobset.sigs.k8s.io/jobset-name": "train"}}}));
        // Only the spec tells a sidecar from another init container.
        let described = |init: &Value| json!({"name": init["name"], "image": init["image"], "restartPolicy": init["restartPolicy"]});
        let init_containers: Value = items(&real["spec"]["initContainers"]).iter().map(described).collect();
        api.create(&with(&pod, json!({"spec": {"initContainers": init_containers}}))).allowed();
        let status = &real["status"];
        api.set_status(&pod, json!({"phase": status["phase"], "containerStatuses": status["containerStatuses"], "initContainerStatuses": status["initContainerStatuses"]})).allowed();
        recorded.push(status.clone());
    }
    (api, jobset, recorded)
}

#[test]
fn status_counts_a_jobsets_pod_sets() {
    running_jobset("status-sets");
    let report = report(&SHARED.cluster, "status jobset/train -n status-sets");
    assert_eq!(
        report["podSets"][1],
        json!({"name": "worker", "count": 8, "requests": {"cpu": "100m", "memory": "32Mi"}, "ready": 4, "reclaimable": 4})
    );
}

#[test]
fn status_gives_a_jobsets_state() {
    running_jobset("status-state");
    let report = report(&SHARED.cluster, "status jobset/train -n status-state");
    assert_eq!(
        json!([report["suspended"], report["active"], report["podsReady"], report["finished"]]),
        json!([false, true, false, null])
    );
}

#[test]
fn status_times_each_pods_run() {
    let (_, _, recorded) = running_jobset("status-runs");
    let report = report(&SHARED.cluster, "status jobset/train -n status-runs");
    let [looping, done] = [&report["runs"][0], &report["runs"][1]];
    assert!(
        looping["startedAt"].is_string() && looping["finishedAt"].is_null() && looping["restarts"] != 0,
        "{looping}"
    );
    let sidecar = items(&recorded[1]["initContainerStatuses"]).last().unwrap();
    assert_eq!((&done["finishedAt"], &done["exitCode"]), (&sidecar["state"]["terminated"]["finishedAt"], &json!(0)));
    assert_eq!(done["startedAt"], recorded[1]["initContainerStatuses"][0]["state"]["terminated"]["startedAt"]);
}

#[test]
fn status_prints_a_jobset_as_text() {
    running_jobset("status-text");
    assert_says(
        &command(&SHARED.cluster, "status jobset/train -n status-text").ok(),
        &["JobSet status-text/train: Starting", "CrashLoopBackOff", "cpu=100m memory=32Mi"],
    );
}

#[test]
fn status_exits_by_a_jobsets_outcome() {
    let (api, jobset, _) = running_jobset("status-exit");
    assert_eq!(command(&SHARED.cluster, "status jobset/train -n status-exit --exit-status").code, 0);
    for (outcome, code) in [("Completed", 0), ("Failed", 1)] {
        let condition = json!({"type": outcome, "status": "True", "reason": "Test", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
        api.set_status(&jobset, json!({"terminalState": outcome, "conditions": [condition]})).allowed();
        assert_eq!(command(&SHARED.cluster, "status jobset/train -n status-exit --watch --exit-status").code, code);
        command(&SHARED.cluster, "status jobset/train -n status-exit --watch").ok();
    }
}

#[test]
fn status_watch_outlives_a_restart_of_the_api_server() {
    let cluster = Cluster::bare();
    cluster.install_crds("jobsets");
    let jobset = cluster.api().create(&jobset_of(json!({}))).allowed();
    let log = cluster.file("watch.log");
    let (output, said) = (std::fs::File::create(&log).unwrap(), || std::fs::read_to_string(&log).unwrap());
    let mut watching = jobgate();
    watching.env("KUBECONFIG", cluster.file("kubeconfig")).args(["status", "jobset/demo", "--watch"]);
    let mut watching = watching.stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
    until("the first report", || said().contains("default/demo"));

    cluster.restart_api_server();
    until("the watch to notice", || said().contains("is reachable again") || watching.try_wait().unwrap().is_some());
    cluster.api().delete(&jobset).allowed();
    assert_eq!(watching.wait().unwrap().code(), Some(2));
    assert_says(&said(), &["keeps trying", "is reachable again", "there is no JobSet"]);
}

#[test]
fn check_live_shows_what_enforcing_would_refuse() {
    let cluster = Cluster::bare();
    assert_says(&command(&cluster, "check --live").ok(), &["Nothing to check"]);
    cluster.install_crds("jobs");
    cluster.add_namespace("lab", json!({}));
    let in_lab =
        with(&jobset_of(json!({"resources": {"requests": {"cpu": -1}}})), json!({"metadata": {"namespace": "lab"}}));
    let excluded = with(&in_lab, json!({"metadata": {"namespace": "kube-system"}}));
    cluster.api().create_all(&[pod("shop-0"), ephemeral_job("app", json!({})), jobset_of(json!({})), in_lab, excluded]);
    let found = |args: &str| {
        let diagnostics = report(&cluster, args)["diagnostics"].take();
        json!(
            items(&diagnostics)
                .iter()
                .map(|found| json!([found["file"], found["rule"], found["field"]]))
                .collect::<Vec<_>>()
        )
    };
    let clash =
        json!(["default/ephemeraljob/app", "ephemeraljob/name-clash", "spec.template.ephemeralContainers[0].name"]);
    let negative = json!(["lab/jobset/demo", "resources/quantity", format!("{POD}.resources.requests[cpu]")]);
    assert_eq!(found("check --live"), json!([clash]));
    assert_eq!(found("check --live -n lab --kube-version 1.34"), json!([negative]));
    assert_eq!(found("check --live -A --kube-version 1.34"), json!([negative, clash]));
    assert_eq!(command(&cluster, "check --live").code, 1);
    assert_eq!(command(&cluster, "check --live -n kube-system --kube-version 1.34").code, 1);
}
