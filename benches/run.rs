//! `jobgate run` over 2,000 pods with 64 KiB of output each, behind a real API server and simulated kubelets.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;

use std::collections::HashSet;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use common::rig::cluster::Cluster;
use common::rig::kubelet::exited;
use common::rig::log_server::node_with_logs;
use common::rig::objects::pod;
use common::rig::process::jobgate;
use common::rig::{items, run, text, until};
use serde_json::{Value, json};

const PODS: usize = 2000;
const OUTPUT: usize = 64 << 10;

static IN_FLIGHT: AtomicUsize = AtomicUsize::new(0);
static MOST_IN_FLIGHT: AtomicUsize = AtomicUsize::new(0);
static ALL_DIFFER: AtomicBool = AtomicBool::new(false);

/// Two pods differ from the rest.
fn log_of(pod: &str) -> String {
    MOST_IN_FLIGHT.fetch_max(IN_FLIGHT.fetch_add(1, SeqCst) + 1, SeqCst);
    // A kubelet takes a moment, which lets the requests pile up as far as they may.
    std::thread::sleep(Duration::from_millis(20));
    let is_odd = ALL_DIFFER.load(SeqCst) || pod.ends_with("999");
    IN_FLIGHT.fetch_sub(1, SeqCst);
    format!("{:<63}\n", if is_odd { pod } else { "all_reduce" }).repeat(OUTPUT / 64)
}

/// Ends each container that the job has added, until `is_over`.
fn play_kubelets(cluster: &Cluster, is_over: &AtomicBool) {
    let (api, mut ended) = (cluster.api(), HashSet::new());
    while !is_over.load(SeqCst) {
        let jobs = api.fetch("/apis/apps.kruise.io/v1alpha1/namespaces/default/ephemeraljobs").allowed();
        let job = &jobs["items"][0];
        let container = text(&job["spec"]["template"]["ephemeralContainers"][0]["name"]);
        for name in items(&job["status"]["runs"]).iter().map(|run| text(&run["pod"])) {
            if !ended.contains(name) && api.get(&pod(name)).allowed()["spec"]["ephemeralContainers"].is_array() {
                cluster.report(&pod(name), container, exited(0));
                ended.insert(name.to_owned());
            }
        }
        std::thread::sleep(Duration::from_millis(300));
    }
}

fn measure(cluster: &Cluster, args: &str) -> Value {
    let mut timed = Command::new("/usr/bin/time");
    timed.env_clear().env("KUBECONFIG", cluster.file("kubeconfig")).args(["--quiet", "--format=%M", "--output"]);
    timed.arg(cluster.file("peak")).arg(jobgate().get_program()).args(args.split(' '));
    let started = Instant::now();
    let report: Value = serde_json::from_str(&run(&mut timed, "").ok()).unwrap();
    let kibibytes: f64 = std::fs::read_to_string(cluster.file("peak")).unwrap().trim().parse().unwrap();
    println!(
        "{args}: {} groups in {:.0} s, peak {:.0} MiB, at most {} logs at once",
        items(&report["groups"]).len(),
        started.elapsed().as_secs_f64(),
        kibibytes / 1024.0,
        MOST_IN_FLIGHT.swap(0, SeqCst)
    );
    assert!(items(&report["unreadable"]).is_empty(), "{}", report["unreadable"][0]);
    report
}

fn main() {
    let (cluster, _server) = Cluster::start(json!({"reconciler": {"enabled": true, "installCRD": true}}));
    cluster.api().create(&node_with_logs(log_of)).allowed();
    cluster.api().create_all(&(0..PODS).map(|index| pod(&format!("shop-{index}"))).collect::<Vec<_>>());
    let reconciler = cluster.run_deployment("jobgate-reconciler", &[]);
    until("a leader", || !reconciler.logged("leading").is_empty());

    let is_over = AtomicBool::new(false);
    let report = std::thread::scope(|scope| {
        scope.spawn(|| play_kubelets(&cluster, &is_over));
        let command = "run -l app=shop --image busybox:1 --parallelism 200 --yes -o json -- true";
        let report = scope.spawn(|| measure(&cluster, command)).join();
        is_over.store(true, SeqCst);
        report.unwrap()
    });
    let sizes: Vec<usize> = items(&report["groups"]).iter().map(|group| items(&group["pods"]).len()).collect();
    assert_eq!(sizes, [PODS - 2, 1, 1]);

    ALL_DIFFER.store(true, SeqCst);
    let again = measure(&cluster, &format!("logs ejob/{} -o json", text(&report["name"])));
    assert_eq!(items(&again["groups"]).len(), PODS);
}
