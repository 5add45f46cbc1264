//! The server and the reconciler among many pods, behind a real API server.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;

use common::rig::cluster::Cluster;
use common::rig::kubelet::{exited, running};
use common::rig::objects::{ephemeral_job, ready_node, realistic_pods};
use common::rig::process::Process;
use common::rig::{eventually, until, with};
use common::{median, seconds};
use serde_json::{Value, json};

/// 20,000 realistic pods, of which 3,000 match a job and 2,000 are entered.
fn main() {
    let (cluster, server) = Cluster::start(json!({"reconciler": {"enabled": true}}));
    let mut pods = realistic_pods(20_000);
    cluster.add_namespace("other", json!({}));
    pods[3000..].iter_mut().for_each(|pod| pod["metadata"]["namespace"] = json!("other"));
    cluster.api().create_all(&[pods.as_slice(), &[ready_node()]].concat());

    let job = with(&ephemeral_job("probe", json!({})), json!({"spec": {"parallelism": 50, "replicas": 2000}}));
    let preview = || {
        assert!(
            cluster
                .api()
                .dry_run()
                .create(&job)
                .warned("ephemeraljob/preview", "spec.selector")
                .contains("1000 over the replicas limit")
        )
    };
    println!(
        "a job over 3,000 pods: answered in {:.2} s, server peak {:.0} MiB",
        median((0..5).map(|_| seconds(preview))),
        server.peak_memory()
    );

    let reconciler = cluster.run_deployment("jobgate-reconciler", &[]);
    println!("the reconciler read 20,000 pods in {:.0} s", seconds(|| until("its watches", || reconciler.is_ready())));
    let took = seconds(|| run_job(&cluster, &job, &pods[..3000]));
    let writes = ["pod", "status", "event"].map(|target| writes(&reconciler, target));
    let each = writes.iter().sum::<u64>() as f64 / 2000.0;
    println!(
        "2,000 pods at parallelism 50 in {took:.0} s: {writes:?} pod, status and event writes, {each:.2} a pod; peak {:.0} MiB",
        reconciler.peak_memory()
    );
}

fn writes(reconciler: &Process, target: &str) -> u64 {
    reconciler.metric(&format!("jobgate_reconciler_writes_total{{target=\"{target}\"}}"))
}

/// Plays the kubelets: each container starts, and then exits, as a report of its own.
fn run_job(cluster: &Cluster, job: &Value, pods: &[Value]) {
    let api = cluster.api();
    api.create(job).allowed();
    let mut runs = Value::Null;
    for index in 0..2000 {
        if runs[index].is_null() {
            runs = eventually("more targets", || {
                Some(api.get(job).allowed()["status"]["runs"].take()).filter(|runs| runs[index].is_object())
            });
        }
        let pod = pods.iter().find(|pod| pod["metadata"]["name"] == runs[index]["pod"]).unwrap();
        until("its container", || api.get(pod).allowed()["spec"]["ephemeralContainers"].is_array());
        cluster.report(pod, "probe", running());
        cluster.report(pod, "probe", exited(0));
    }
    until("the job to end", || api.get(job).allowed()["status"]["phase"] == "Succeeded");
    assert_eq!(api.get(job).allowed()["status"]["succeeded"], 2000);
}
