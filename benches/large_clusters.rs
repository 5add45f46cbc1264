//! What a review, `check` and `why` cost in clusters with many queues, claims or waiting jobs.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Parser;
use common::rig::answer::review;
use common::rig::cluster::Cluster;
use common::rig::process::{Process, jobgate};
use common::rig::tls::Connection;
use common::rig::{items, run, text};
use common::{cpu_time, cpu_time_of_children, median, seconds, worlds};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

const REVIEWS: u32 = 50;
const MISSING_CLAIMS: usize = 30;
/// CPU time is counted in hundredths of a second, so a command is repeated until it has used this many seconds.
const LEAST_CPU: f64 = 2.0;

#[derive(Parser)]
struct Args {
    /// The number of queues and of jobs, at least 100. There are ten times as many claims.
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u16).range(100..))]
    size: u16,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let large = usize::from(Args::parse().size);
    let small = large / 10;
    println!("| Work | Result |\n|---|---|");
    let growth = growth_of(check, small, large);
    println!("| `check`, from {small} queues and JobSets to {large} of each | {growth} |");
    let growth = growth_of(why, small, large);
    println!("| `why -A`, from {small} waiting jobs to {large}, with 50 pods each | {growth} |");

    let cluster = Cluster::bare();
    cluster.install_crds(".yaml");
    cluster.api().create_all(&worlds::queues(large));
    cluster.api().create_all(&worlds::claims(10 * large));
    cluster.install_chart(json!({}));
    let server = cluster.serve(&[]);
    server.await_watches();
    let cost = cost_of_review(&cluster, &server, &worlds::borrower(large - 1, 8), true);
    println!("| A review of 8 sets, with {large} ClusterQueues of 60 flavors in cohorts | {cost} |");
    let cost = cost_of_review(&cluster, &server, &worlds::with_missing_claims(MISSING_CLAIMS), false);
    println!("| A review with {MISSING_CLAIMS} missing claims among {} | {cost} |", 10 * large);
}

fn growth_of(cpu_seconds: fn(usize) -> f64, small: usize, large: usize) -> String {
    let (before, after) = (cpu_seconds(small), cpu_seconds(large));
    format!("{:.1} times the CPU: {before:.2} s, then {after:.2} s", after / before)
}

fn file_of(objects: Vec<Value>) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(".json").unwrap();
    std::fs::write(&file, json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()).unwrap();
    file
}

fn cpu_seconds_of(command: impl Fn()) -> f64 {
    let (before, mut runs) = (cpu_time_of_children(), 0.0);
    loop {
        command();
        runs += 1.0;
        let used = (cpu_time_of_children() - before).as_secs_f64();
        if used >= LEAST_CPU {
            return used / runs;
        }
    }
}

fn check(size: usize) -> f64 {
    let facts = file_of(worlds::queues(size));
    let jobs = file_of((0..size).map(|queue| worlds::borrower(queue, 1)).collect());
    cpu_seconds_of(|| {
        let said = run(jobgate().args(["check", "-o", "json", "--facts"]).arg(facts.path()).arg(jobs.path()), "").ok();
        let report: Value = serde_json::from_str(&said).unwrap();
        assert!(report["summary"]["checked"] == size && items(&report["diagnostics"]).is_empty(), "{said}");
    })
}

fn why(size: usize) -> f64 {
    let dump = file_of(worlds::waiting(size));
    cpu_seconds_of(|| {
        let ran = run(jobgate().args(["why", "-A", "-f"]).arg(dump.path()), "");
        assert!(ran.stdout.contains(&format!("j{}", size - 1)), "{ran:?}");
    })
}

/// The first review is given apart, because it works out what the later ones share.
fn cost_of_review(cluster: &Cluster, server: &Process, job: &Value, is_healthy: bool) -> String {
    let secret = cluster.api().fetch("/api/v1/namespaces/jobgate-system/secrets/jobgate-tls").allowed();
    let authority = String::from_utf8(BASE64_STANDARD.decode(text(&secret["data"]["ca.crt"])).unwrap()).unwrap();
    let mut connection =
        Connection::open(&server.address("address"), "jobgate.jobgate-system.svc", &authority, None).unwrap();
    let body = review(job, None, "researcher").to_string();
    let mut millis = || {
        1e3 * seconds(|| {
            let reply = connection.post("/validate", body.as_bytes()).unwrap();
            let response = &serde_json::from_str::<Value>(&reply.body).unwrap()["response"];
            assert!(response["allowed"] == true && items(&response["warnings"]).is_empty() == is_healthy, "{reply:?}");
        })
    };
    let first = millis();
    let before = cpu_time(server.id());
    let later = median((0..REVIEWS).map(|_| millis()));
    let cpu = 1e3 * (cpu_time(server.id()) - before).as_secs_f64() / f64::from(REVIEWS);
    format!("{cpu:.1} ms of CPU, and an answer in {later:.1} ms; the first in {first:.1} ms")
}
