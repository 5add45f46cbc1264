//! What `jobgate why` costs on a real API server. Name `requests` or `gang` to run only that part. Needs GNU time.
//!
//! No controller runs, so the benchmark writes what the controllers, the scheduler and the kubelets would.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Instant;

use common::rig::cluster::Cluster;
use common::rig::objects::{jobset, replicated_job};
use common::rig::played::{NO_MATCH, NO_ROOM, add_running, add_unschedulable, job_of, now, pod_of};
use common::rig::process::jobgate;
use common::rig::server::recorded_review;
use common::rig::{items, run, text, with, yaml};
use common::{concurrently, fleet, median};
use serde_json::{Value, json};

/// It may read everything and write nothing, and only its requests are audited.
const ASKER: &str = "system:serviceaccount:default:default";
const ACCELERATOR: &str = "example.org/accelerator";
const NODES: usize = 600;
const GPUS_A_NODE: usize = 8;

fn main() {
    let wanted = |part: &str| {
        std::env::args().any(|arg| arg == part) || std::env::args().skip(1).all(|arg| arg.starts_with('-'))
    };
    let cluster = start();
    let nodes: Vec<Value> =
        (0..).map(fleet::node).filter(|node| node["metadata"]["labels"][ACCELERATOR] == "h100").take(NODES).collect();
    cluster.api().create_all(&nodes);
    if wanted("requests") {
        requests(&cluster);
    }
    if wanted("gang") {
        gang(&cluster, &nodes);
    }
}

fn start() -> Cluster {
    let cluster = Cluster::with_flags(|state| {
        // This stage is logged before the answer is sent, so the log is complete when the command ends.
        let rule =
            json!({"level": "Metadata", "users": [ASKER], "omitStages": ["ResponseStarted", "ResponseComplete"]});
        let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [rule]});
        std::fs::write(state.join("audit.json"), policy.to_string()).unwrap();
        let audit = format!("--audit-policy-file={0}/audit.json --audit-log-path={0}/audit.log", state.display());
        format!("{audit} --disable-admission-plugins=TaintNodesByCondition")
    });
    cluster.install_crds(".yaml");
    cluster.grant(ASKER, "get,list", "*.*");
    let token = cluster.kubectl("create token default", "").ok();
    let admin = yaml(&std::fs::read_to_string(cluster.file("kubeconfig")).unwrap());
    let asker = with(&admin, json!({"users": [{"name": "admin", "user": {"token": token.trim()}}]}));
    std::fs::write(cluster.file("asker.kubeconfig"), asker.to_string()).unwrap();
    cluster
}

/// JobSets of one pod each, over ten namespaces, that select a label which no node has.
fn requests(cluster: &Cluster) {
    let namespaces: Vec<String> = (0..10).map(|index| format!("team-{index}")).collect();
    for namespace in &namespaces {
        cluster.add_namespace(namespace, json!({}));
    }
    let pod = json!({"restartPolicy": "Never", "nodeSelector": {ACCELERATOR: "h1000"}, "tolerations": [{"operator": "Exists"}]});
    let one_pod = json!({"completionMode": "Indexed", "completions": 1, "parallelism": 1});
    let group = with(&replicated_job("worker", pod), json!({"replicas": 1, "template": {"spec": one_pod}}));
    let audited = || std::fs::read_to_string(cluster.file("audit.log")).unwrap_or_default();

    println!(
        "| Jobs | Called stuck | Requests | Seconds | Peak, MiB | Asked more than once |\n|---|---|---|---|---|---|"
    );
    for (made, count) in [(0, 100), (100, 1000)] {
        concurrently(made..count, |index| {
            let api = cluster.api().within(&namespaces[index % namespaces.len()]);
            let jobset = api.create(&jobset(&format!("train-{index}"), json!([group]))).allowed();
            let job = api.create(&job_of(&jobset, 0)).allowed();
            add_unschedulable(api, &pod_of(&job, 0), NODES, NO_MATCH);
        });

        let before = audited().lines().count();
        let asked = ask(cluster, "-A -o json");
        let mut by_resource: BTreeMap<String, usize> = BTreeMap::new();
        for line in audited().lines().skip(before) {
            let entry: Value = serde_json::from_str(line).unwrap();
            let resource = entry["objectRef"]["resource"].as_str().unwrap_or(text(&entry["requestURI"]));
            *by_resource.entry(resource.to_owned()).or_default() += 1;
        }
        let total: usize = by_resource.values().sum();
        by_resource.retain(|_, times| *times > 1);
        let answer: Value = serde_json::from_str(&asked.output).unwrap();
        let stuck = items(&answer["reports"]).iter().filter(|report| report["state"] == "Stuck").count();
        println!("| {count} | {stuck} | {total} | {:.2} | {:.0} | {by_resource:?} |", asked.seconds, asked.peak_memory);
    }
}

/// 50 Jobs of 100 recorded training pods with one GPU each, of which the fleet holds all but 200.
fn gang(cluster: &Cluster, nodes: &[Value]) {
    const JOBS: usize = 50;
    const PODS_A_JOB: usize = 100;
    cluster.add_namespace("ranking", json!({}));
    let api = cluster.api().within("ranking");

    let recorded: Value = serde_json::from_slice(&recorded_review("jobset-create-validate")).unwrap();
    let size = json!({"replicas": JOBS, "template": {"spec": {"completions": PODS_A_JOB, "parallelism": PODS_A_JOB}}});
    let mut group = with(&recorded["request"]["object"]["spec"]["replicatedJobs"][1], size);
    let pod = &mut group["template"]["spec"]["template"]["spec"];
    pod["nodeSelector"] = json!({ACCELERATOR: "h100"});
    pod["containers"][0]["resources"] =
        json!({"requests": {"cpu": "8", "memory": "128Gi"}, "limits": {"memory": "128Gi", "nvidia.com/gpu": "1"}});
    api.create_all(&needed_by_the_pods());

    let jobset = api.create(&jobset("ranker", json!([group]))).allowed();
    let jobs: Vec<Value> = (0..JOBS).map(|index| api.create(&job_of(&jobset, index)).allowed()).collect();
    concurrently(0..JOBS * PODS_A_JOB, |index| {
        let pod = pod_of(&jobs[index / PODS_A_JOB], index % PODS_A_JOB);
        match nodes.get(index / GPUS_A_NODE) {
            Some(node) => add_running(api, &pod, node),
            None => add_unschedulable(api, &pod, NODES, NO_ROOM),
        }
    });
    for (index, job) in jobs.iter().enumerate() {
        let ready = (NODES * GPUS_A_NODE).saturating_sub(index * PODS_A_JOB).min(PODS_A_JOB);
        api.set_status(job, json!({"startTime": now(), "active": PODS_A_JOB, "ready": ready})).allowed();
    }

    let runs: Vec<Asked> = (0..3).map(|_| ask(cluster, "jobset/ranker -n ranking")).collect();
    println!(
        "\n{}\na JobSet of 5,000 pods on {NODES} nodes: {:.2} s (median of 3), peak {:.0} MiB, {} lines",
        runs[0].output,
        median(runs.iter().map(|asked| asked.seconds)),
        runs.iter().map(|asked| asked.peak_memory).fold(0.0, f64::max),
        runs[0].output.lines().count()
    );
    let answer: Value = serde_json::from_str(&ask(cluster, "jobset/ranker -n ranking -o json").output).unwrap();
    let report = &answer["reports"][0];
    assert_eq!(report["causes"][0]["cause"], "nodes");
    assert_eq!(report["pods"]["wanted"], JOBS * PODS_A_JOB);
    assert_eq!(report["pods"]["running"], NODES * GPUS_A_NODE);
}

fn needed_by_the_pods() -> Vec<Value> {
    let object = |kind: &str, name: &str, rest: Value| {
        with(&json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}), rest)
    };
    let claim = json!({"spec": {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Ti"}}}});
    vec![
        object("PersistentVolumeClaim", "clicks", claim.clone()),
        object("PersistentVolumeClaim", "checkpoints", claim),
        object("ConfigMap", "ranker", json!({})),
        object("Secret", "tracker", json!({"stringData": {"token": "unused"}})),
    ]
}

struct Asked {
    output: String,
    seconds: f64,
    /// In MiB.
    peak_memory: f64,
}

/// Runs `jobgate why` on something that is stuck.
fn ask(cluster: &Cluster, args: &str) -> Asked {
    let mut timed = Command::new("/usr/bin/time");
    timed.env_clear().args(["--quiet", "--format=%M", "--output"]).arg(cluster.file("peak"));
    timed.arg(jobgate().get_program()).arg("why").args(args.split_whitespace());
    timed.arg("--kubeconfig").arg(cluster.file("asker.kubeconfig"));
    let started = Instant::now();
    let ran = run(&mut timed, "");
    let seconds = started.elapsed().as_secs_f64();
    assert!(ran.code == 1 && !ran.stdout.is_empty(), "{ran:#?}");
    let kibibytes: f64 = std::fs::read_to_string(cluster.file("peak")).unwrap().trim().parse().unwrap();
    Asked { output: ran.stdout, seconds, peak_memory: kibibytes / 1024.0 }
}
