//! The chart's watcher behind a real API server. The test plays the controllers and the kubelet.

use std::sync::LazyLock;

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::cluster::{Api, Cluster};
use crate::rig::log_server::node_with_logs;
use crate::rig::objects::{jobset, replicated_job};
use crate::rig::played::{NO_MATCH, NO_ROOM, add_running, add_unschedulable, job_of, pod_of};
use crate::rig::process::{Process, jobgate};
use crate::rig::{Ran, eventually, items, run, text, until, with};

const WATCHER: &str = "system:serviceaccount:jobgate-system:jobgate-watcher";
const OUT_OF_MEMORY: &str = "[rank2]: torch.OutOfMemoryError: CUDA out of memory.";

/// Rank 2 runs out of memory, and the others lose it. Each log ends with the launcher's summary.
fn log_of(pod: &str) -> String {
    let rank = pod.rsplit('-').nth(1).unwrap();
    let lost = format!("[rank{rank}]: RuntimeError: Connection reset by peer");
    format!("{}\n{}", if rank == "2" { OUT_OF_MEMORY } else { &lost }, "summary\n".repeat(20))
}

fn events(cluster: &Cluster, job: &str, reason: &str) -> Vec<Value> {
    let url =
        format!("/api/v1/events?fieldSelector=involvedObject.kind=JobSet,involvedObject.name={job},reason={reason}");
    items(&cluster.api().fetch(&url).allowed()["items"]).to_vec()
}

fn await_event(cluster: &Cluster, job: &str, reason: &str) -> Value {
    eventually(reason, || events(cluster, job, reason).pop())
}

fn command(cluster: &Cluster, args: &str) -> Ran {
    run(jobgate().args(args.split(' ')).arg("--kubeconfig").arg(cluster.file("kubeconfig")), "")
}

fn start_watcher(cluster: &Cluster, flags: &[&str]) -> Process {
    let watcher = cluster.run_deployment("jobgate-watcher", &[&["--lease-duration=3s"], flags].concat());
    until("the watcher to see", || watcher.metric("jobgate_watcher_sees_cluster") == 1);
    watcher
}

/// Creates a JobSet of one Job, whose pods each ask for `gpus`. Returns that Job.
fn add_gang(api: Api<'_>, name: &str, size: usize, gpus: u32, pod: Value) -> Value {
    let container = json!({"name": "main", "image": "busybox:1", "resources": {"limits": {"nvidia.com/gpu": gpus}}});
    let pod = with(&json!({"restartPolicy": "Never", "containers": [container]}), pod);
    let indexed = json!({"completionMode": "Indexed", "completions": size, "parallelism": size});
    let group = with(&replicated_job("w", pod), json!({"replicas": 1, "template": {"spec": indexed}}));
    api.create(&job_of(&api.create(&jobset(name, json!([group]))).allowed(), 0)).allowed()
}

fn remove(api: Api<'_>, pod: &Value) {
    api.patch(pod, json!({"metadata": {"finalizers": null}})).allowed();
    api.delete(pod).allowed();
}

fn fail(api: Api<'_>, pod: &Value, ended: Timestamp) {
    let end = json!({"terminated": {"exitCode": 1, "reason": "Error", "finishedAt": format!("{ended:.0}")}});
    let status =
        json!({"name": "main", "image": "busybox:1", "imageID": "", "ready": false, "restartCount": 0, "state": end});
    api.set_status(pod, json!({"phase": "Failed", "containerStatuses": [status]})).allowed();
}

static NODE: LazyLock<Value> = LazyLock::new(|| {
    let room = json!({"cpu": "8", "pods": "110", "nvidia.com/gpu": "8"});
    with(&node_with_logs(log_of), json!({"status": {"capacity": room, "allocatable": room}}))
});

#[test]
fn the_watcher_follows_jobs_through_their_troubles() {
    let cluster = Cluster::with_flags(|_| "--disable-admission-plugins=TaintNodesByCondition".to_owned());
    cluster.install_crds(".yaml");
    cluster.install_chart(json!({"watcher": {"logs": true}}));
    cluster.kubectl("delete mutatingwebhookconfiguration,validatingwebhookconfiguration jobgate", "").ok();
    cluster.api().create(&NODE).allowed();
    let watcher = start_watcher(&cluster, &[]);

    it_may_change_no_job(&cluster);
    let half_placed = announces_a_half_placed_gang(&cluster, &watcher);
    names_no_job_of_another_namespace(&cluster);
    let watcher = records_attempts_once_across_a_kill(&cluster, watcher);
    why_reads_the_attempts_back(&cluster);
    a_snapshot_keeps_the_attempts_without_the_log(&cluster);
    add_a_gang_that_crashed(&cluster);
    why_finds_the_rank_with_its_own_error(&cluster);
    logs_puts_the_odd_rank_last(&cluster);
    announces_a_recovery(&cluster, &watcher, &half_placed);
    drop(watcher);
    keeps_logs_out_of_events_by_default(&cluster);
    says_when_it_cannot_see(&cluster);
}

fn it_may_change_no_job(cluster: &Cluster) {
    let rights = cluster.kubectl(&format!("auth can-i --list --no-headers -n default --as {WATCHER}"), "").ok();
    let writes = |row: &&str| {
        ["create", "patch", "update", "delete", "*]"].iter().any(|verb| row.rsplit('[').next().unwrap().contains(verb))
    };
    let written: Vec<&str> = rights.lines().filter(writes).filter_map(|row| row.split(' ').next()).collect();
    assert_eq!(written.iter().filter(|kind| !kind.starts_with("selfsubject")).collect::<Vec<_>>(), [&"events"]);
}

/// Returns its Job.
fn announces_a_half_placed_gang(cluster: &Cluster, watcher: &Process) -> Value {
    let job = add_gang(cluster.api(), "large", 2, 8, json!({}));
    add_running(cluster.api(), &pod_of(&job, 0), &NODE);
    add_unschedulable(cluster.api(), &pod_of(&job, 1), 1, NO_ROOM);
    assert_eq!(await_event(cluster, "large", "Stuck")["type"], "Warning");
    let described = cluster.kubectl("describe jobset large", "").ok();
    assert_says(
        &described,
        &["jobgate-watcher", "nodes: ", "Field: spec.replicatedJobs[0].template.spec.parallelism", "Fix: lower"],
    );
    let series = r#"jobgate_job_unhealthy{namespace="default",kind="JobSet",name="large",state="Stuck",cause="nodes"}"#;
    assert_eq!(watcher.metric(series), 1);
    assert_eq!(watcher.metric(r#"jobgate_stuck_accelerators{namespace="default",resource="nvidia.com/gpu"}"#), 8);
    job
}

fn names_no_job_of_another_namespace(cluster: &Cluster) {
    cluster.add_namespace("other", json!({}));
    let api = cluster.api().within("other");
    add_unschedulable(api, &pod_of(&add_gang(api, "blocked", 1, 8, json!({})), 0), 1, NO_ROOM);
    let message = text(&await_event(cluster, "blocked", "Stuck")["message"]).to_owned();
    assert!(message.contains("a job in another namespace") && !message.contains("large"), "{message}");
    assert_says(&command(cluster, "why blocked -n other").stdout, &["JobSet/large in default"]);
}

fn records_attempts_once_across_a_kill(cluster: &Cluster, mut watcher: Process) -> Process {
    let api = cluster.api();
    let job = add_gang(api, "flaky", 3, 0, json!({}));
    for restart in 0..3 {
        let label = json!({"labels": {"jobset.sigs.k8s.io/restart-attempt": restart.to_string()}});
        let pod = with(&pod_of(&job, 2), json!({"metadata": label}));
        add_running(api, &pod, &NODE);
        fail(api, &pod, Timestamp::now());
        until("the attempt", || events(cluster, "flaky", "AttemptFailed").len() > restart);
        if restart == 1 {
            drop(watcher);
            watcher = start_watcher(cluster, &[]);
        }
        remove(api, &pod);
    }
    let counts = |job: &str, reason: &str| -> Vec<Value> {
        events(cluster, job, reason).iter().map(|it| it["count"].clone()).collect()
    };
    assert_eq!((counts("flaky", "AttemptFailed"), counts("large", "Stuck")), (vec![json!(1); 3], vec![json!(1)]));
    api.set_status(&jobset("flaky", json!([])), json!({"restarts": 2, "terminalState": "Failed"})).allowed();
    watcher
}

fn why_reads_the_attempts_back(cluster: &Cluster) {
    let said = command(cluster, "why flaky").stdout;
    assert_says(
        &said,
        &["the GPU ran out of memory", "3 of 3 failed attempts were on the same node, node1", OUT_OF_MEMORY],
    );
    let answer: Value = serde_json::from_str(&command(cluster, "why flaky -o json").stdout).unwrap();
    let summary = |it: &Value| json!([it["number"], it["container"], it["node"], it["exitCode"], it["reason"]]);
    let attempts: Vec<Value> = items(&answer["reports"][0]["attempts"]).iter().map(summary).collect();
    assert_eq!(attempts, [1, 2, 3].map(|number| json!([number, "main", "node1", 1, "Error"])));
}

fn a_snapshot_keeps_the_attempts_without_the_log(cluster: &Cluster) {
    let snapshot = command(cluster, "snapshot jobset/flaky").ok();
    assert!(!snapshot.contains("CUDA"));
    assert_says(&run(jobgate().args(["why", "flaky", "-f", "-"]), snapshot).stdout, &["3 of 3 failed attempts"]);
}

/// Rank 0 is the first to exit.
fn add_a_gang_that_crashed(cluster: &Cluster) {
    let job = add_gang(cluster.api(), "crashed", 4, 0, json!({}));
    for rank in 0..4 {
        add_running(cluster.api(), &pod_of(&job, rank), &NODE);
        fail(cluster.api(), &pod_of(&job, rank), Timestamp::now() + SignedDuration::from_secs(rank as i64));
    }
}

fn why_finds_the_rank_with_its_own_error(cluster: &Cluster) {
    let answer: Value = serde_json::from_str(&command(cluster, "why crashed --tail 2 -o json").stdout).unwrap();
    let cause = items(&answer["reports"][0]["causes"]).iter().find(|cause| cause["cause"] == "crash").unwrap();
    assert_says(
        text(&cause["message"]),
        &["the log of the pod crashed-w-0-2-x7k2p shows that the GPU ran out of memory"],
    );
    assert_says(text(&cause["fix"]), &["smaller batch"]);
    assert_eq!(cause["log"], json!([OUT_OF_MEMORY, "...", "summary", "summary"]));
    assert_eq!(cause["logCommand"], "kubectl logs -n default crashed-w-0-2-x7k2p -c main");
}

fn logs_puts_the_odd_rank_last(cluster: &Cluster) {
    let group_sizes = |flags: &str| {
        let ran = command(cluster, &format!("logs jobset/crashed -o json{flags}"));
        assert_eq!(ran.code, 1, "{ran:?}");
        let groups = serde_json::from_str::<Value>(&ran.stdout).unwrap()["groups"].take();
        let last = items(&groups).last().unwrap()["pods"][0].clone();
        (items(&groups).iter().map(|group| items(&group["pods"]).len()).collect::<Vec<_>>(), last)
    };
    assert_eq!(group_sizes(""), (vec![3, 1], json!("crashed-w-0-2-x7k2p")));
    assert_eq!(group_sizes(" --tail 5").0, [4]);
}

fn announces_a_recovery(cluster: &Cluster, watcher: &Process, job: &Value) {
    let node = with(&NODE, json!({"metadata": {"name": "node2"}}));
    cluster.api().create(&node).allowed();
    remove(cluster.api(), &pod_of(job, 1));
    add_running(cluster.api(), &pod_of(job, 1), &node);
    assert_eq!(await_event(cluster, "large", "Recovered")["type"], "Normal");
    assert!(!watcher.admin("/metrics").contains("name=\"large\""));
}

fn keeps_logs_out_of_events_by_default(cluster: &Cluster) {
    cluster.install_chart(json!({}));
    cluster.kubectl("delete mutatingwebhookconfiguration,validatingwebhookconfiguration jobgate", "").ok();
    let _watcher = start_watcher(cluster, &[]);
    let job = add_gang(cluster.api(), "private", 4, 0, json!({"nodeSelector": {"no": "such"}}));
    add_running(cluster.api(), &pod_of(&job, 2), &NODE);
    fail(cluster.api(), &pod_of(&job, 2), Timestamp::now());
    add_unschedulable(cluster.api(), &pod_of(&job, 3), 2, NO_MATCH);
    assert!(!await_event(cluster, "private", "AttemptFailed").to_string().contains("CUDA"));
}

fn says_when_it_cannot_see(cluster: &Cluster) {
    cluster.revoke("jobgate-watcher", "pods", "list");
    let watcher = cluster.run_deployment("jobgate-watcher", &["--lease-duration=3s"]);
    until("a leader", || watcher.metric("jobgate_watcher_leader") == 1);
    assert_eq!((watcher.metric("jobgate_watcher_sees_cluster"), watcher.is_ready()), (0, false));
    assert!(!watcher.admin("/metrics").contains("jobgate_job_unhealthy{"));
}
