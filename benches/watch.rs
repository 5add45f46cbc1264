//! What `jobgate watch` costs in a large cluster whose pods keep changing, and in one a tenth of the size.
//!
//! No controller runs, so the benchmark writes what the controllers, the scheduler and the kubelets would.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;

use std::ops::Range;
use std::time::{Duration, Instant};

use clap::Parser;
use common::rig::cluster::{Api, Cluster};
use common::rig::objects::jobset;
use common::rig::played::{NO_MATCH, add_running, add_unschedulable, job_of, now, pod_of};
use common::rig::server::recorded_review;
use common::rig::{until, with};
use common::{concurrently, cpu_time, fleet};
use serde_json::{Value, json};

const WATCHER: &str = "system:serviceaccount:jobgate-system:jobgate-watcher";
const PODS_A_JOB: usize = 25;
const NAMESPACES: usize = 50;
const CHANGES_A_SECOND: u32 = 100;
const NO_CPU: [&str; 2] = ["Insufficient cpu", "No preemption victims found for incoming pod"];

#[derive(Parser)]
struct Args {
    /// There are five nodes and fifty pods for every two jobs
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u16).range(100..))]
    jobs: u16,
    /// How long the pods keep changing
    #[arg(long, default_value_t = 70)]
    seconds: u32,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let args = Args::parse();
    let (large, small) = (usize::from(args.jobs), usize::from(args.jobs) / 10);
    let cluster = start();
    println!("| Nodes | Jobs | Pods | Start, CPU s | Changes/s | Cores | Peak, MiB | Stuck | Waiting | Later lists |");
    println!("|---|---|---|---|---|---|---|---|---|---|");
    grow(&cluster, 0..small);
    let before = measure(&cluster, small, args.seconds);
    grow(&cluster, small..large);
    let after = measure(&cluster, large, args.seconds);
    println!("\nTen times the cluster takes {:.1} times the CPU, with the start.", after / before);
}

fn start() -> Cluster {
    let cluster = Cluster::with_flags(|state| {
        let rule =
            json!({"level": "Metadata", "users": [WATCHER], "verbs": ["list"], "omitStages": ["RequestReceived"]});
        let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [rule]});
        std::fs::write(state.join("audit.json"), policy.to_string()).unwrap();
        let audit = format!("--audit-policy-file={0}/audit.json --audit-log-path={0}/audit.log", state.display());
        format!("{audit} --disable-admission-plugins=TaintNodesByCondition,ServiceAccount")
    });
    cluster.install_crds(".yaml");
    cluster.install_chart(json!({}));
    cluster.kubectl("delete mutatingwebhookconfiguration,validatingwebhookconfiguration jobgate", "").ok();
    (0..NAMESPACES).for_each(|index| cluster.add_namespace(&namespace_of(index), json!({})));
    cluster
}

fn namespace_of(job: usize) -> String {
    format!("team-{}", job % NAMESPACES)
}

fn nodes_for(jobs: usize) -> usize {
    jobs * 5 / 2
}

/// The last pod of one job in ten has no node. A tenth of those jobs select a label that no node has.
fn grow(cluster: &Cluster, jobs: Range<usize>) {
    let nodes = nodes_for(jobs.start)..nodes_for(jobs.end);
    cluster.api().create_all(&nodes.clone().map(fleet::node).collect::<Vec<_>>());
    let recorded: Value = serde_json::from_slice(&recorded_review("jobset-create-validate")).unwrap();
    let size = json!({"completions": PODS_A_JOB, "parallelism": PODS_A_JOB});
    let group = with(
        &recorded["request"]["object"]["spec"]["replicatedJobs"][1],
        json!({"replicas": 1, "template": {"spec": size}}),
    );
    concurrently(jobs, |index| {
        let namespace = namespace_of(index);
        let api = cluster.api().within(&namespace);
        let is_stuck = index % 100 == 0;
        let mut group = group.clone();
        let pod = &mut group["template"]["spec"]["template"]["spec"];
        let container =
            json!({"name": "main", "image": "busybox:1", "resources": {"requests": {"cpu": "8", "memory": "64Gi"}}});
        let selector = json!({"kubernetes.io/os": if is_stuck { "plan9" } else { "linux" }});
        *pod = json!({"restartPolicy": "Never", "nodeSelector": selector, "tolerations": [{"operator": "Exists"}], "containers": [container]});
        let job =
            api.create(&job_of(&api.create(&jobset(&format!("train-{index}"), json!([group]))).allowed(), 0)).allowed();
        for rank in 0..PODS_A_JOB {
            let node = nodes.start + (index * PODS_A_JOB + rank) % nodes.len();
            match index % 10 == 0 && rank == PODS_A_JOB - 1 {
                true => {
                    add_unschedulable(api, &pod_of(&job, rank), nodes.end, if is_stuck { NO_MATCH } else { NO_CPU })
                }
                false => {
                    add_running(api, &pod_of(&job, rank), &json!({"metadata": {"name": format!("node-{node:05}")}}))
                }
            }
        }
    });
}

/// Prints a row, and returns all the CPU seconds that the watcher used.
fn measure(cluster: &Cluster, jobs: usize, seconds: u32) -> f64 {
    let mut watcher = cluster.run_deployment("jobgate-watcher", &[]);
    let count = |state: &str| watcher.admin("/metrics").matches(&format!("state=\"{state}\"")).count();
    until("the first verdicts", || {
        std::thread::sleep(Duration::from_secs(1));
        count("Stuck") > 0
    });
    // It keeps asking for a kind that is not installed, and gets no objects.
    let lists = || std::fs::read_to_string(cluster.file("audit.log")).unwrap().matches("\"code\":200").count();
    let (lists_before, start_cpu, started) = (lists(), cpu_time(watcher.id()).as_secs_f64(), Instant::now());

    let changes = (seconds * CHANGES_A_SECOND) as usize;
    concurrently(0..changes, |step| {
        let due = started + Duration::from_secs(1) * step as u32 / CHANGES_A_SECOND;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        change_a_pod(cluster.api(), step % jobs, step / jobs);
    });
    let (elapsed, cpu) = (started.elapsed().as_secs_f64(), cpu_time(watcher.id()).as_secs_f64());
    println!(
        "| {} | {jobs} | {} | {start_cpu:.1} | {:.0} | {:.3} | {:.0} | {} | {} | {} |",
        nodes_for(jobs),
        jobs * PODS_A_JOB,
        changes as f64 / elapsed,
        (cpu - start_cpu) / elapsed,
        watcher.peak_memory(),
        count("Stuck"),
        count("Waiting"),
        lists() - lists_before,
    );
    watcher.signal("TERM");
    watcher.exit_code();
    cpu
}

/// Flips the readiness of a job's first pod, which the watcher keeps.
fn change_a_pod(api: Api<'_>, job: usize, round: usize) {
    let metadata = json!({"namespace": namespace_of(job), "name": format!("train-{job}-worker-0-0-x7k2p")});
    let ready = json!({"type": "Ready", "status": if round.is_multiple_of(2) { "False" } else { "True" }, "lastTransitionTime": now()});
    api.set_status(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}), json!({"conditions": [ready]}))
        .allowed();
}
