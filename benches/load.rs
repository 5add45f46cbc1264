//! Drives jobgate, with a cluster and without, the floor, and any other webhook beside them, with the recorded reviews
//! over HTTP/1.1 TLS keep-alive.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Parser;
use common::rig::cluster::Cluster;
use common::rig::process::{Process, memory};
use common::rig::server::{ON_FREE_PORTS, Server};
use common::rig::text;
use common::rig::tls::{Connection, Pair};
use common::{cpu_time, fleet, floor, median, quantile, reviews};
use serde_json::{Value, json};

/// The floor runs in a copy of this program, and gets jobgate's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FLOOR: &str = "floor";
const DEPLOYED: &str = "deployed";

#[derive(Parser)]
struct Args {
    /// A running webhook to compare with, for one review
    #[arg(long, value_name = "REVIEW,PID,URL", requires = "peer_ca")]
    peer: Vec<String>,
    /// The CA of the peers' certificates
    #[arg(long, value_name = "FILE")]
    peer_ca: Option<PathBuf>,
    /// Another build of jobgate to compare with, which runs with no cluster
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Measure only this review
    #[arg(long, value_name = "REVIEW", value_parser = reviews::ALL)]
    only: Vec<String>,
    /// The size of the cluster
    #[arg(long, default_value_t = 5000)]
    nodes: usize,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// The length of one run
    #[arg(long, default_value_t = 2)]
    seconds: u64,
    #[arg(long, default_value_t = 8)]
    connections: usize,
    /// Instead, load jobgate for this many minutes and print its memory after each
    #[arg(long, value_name = "MINUTES")]
    soak: Option<u32>,
    /// Be the floor, with the certificate in this folder
    #[arg(long, hide = true)]
    floor: Option<PathBuf>,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

struct Target {
    name: &'static str,
    pid: u32,
    url: hyper::Uri,
    /// The name in its certificate.
    host: String,
    authority: String,
}

struct Run {
    cpu_micros: f64,
    per_second: f64,
    p50_millis: f64,
    p99_millis: f64,
}

impl Target {
    fn jobgate(name: &'static str, server: &Process, review: &str, authority: String, host: &str) -> Self {
        let url = format!("https://{}/{}", server.address("address"), review.rsplit('-').next().unwrap());
        Self { name, pid: server.id(), url: url.parse().unwrap(), host: host.to_owned(), authority }
    }

    fn alone(name: &'static str, server: &Server, review: &str) -> Self {
        Self::jobgate(name, &server.process, review, server.authority(), "localhost")
    }

    fn deployed((cluster, server): &(Cluster, Process), review: &str) -> Self {
        let secret = cluster.api().fetch("/api/v1/namespaces/jobgate-system/secrets/jobgate-tls").allowed();
        let authority = String::from_utf8(BASE64_STANDARD.decode(text(&secret["data"]["ca.crt"])).unwrap()).unwrap();
        Self::jobgate(DEPLOYED, server, review, authority, "jobgate.jobgate-system.svc")
    }

    fn peer(args: &Args, review: &str) -> Option<Self> {
        let (pid, url) = args
            .peer
            .iter()
            .find_map(|peer| peer.strip_prefix(review)?.strip_prefix(','))?
            .split_once(',')
            .expect("REVIEW,PID,URL");
        let url: hyper::Uri = url.parse().unwrap();
        Some(Self {
            name: "peer",
            pid: pid.parse().unwrap(),
            host: url.host().unwrap().to_owned(),
            url,
            authority: std::fs::read_to_string(args.peer_ca.as_ref()?).unwrap(),
        })
    }

    /// Each connection's first answer is checked in full, and every later one must be as long.
    fn connect(&self, review: &str, body: &[u8]) -> (Connection, usize) {
        let mut connection =
            Connection::open(self.url.authority().unwrap().as_str(), &self.host, &self.authority, None).unwrap();
        let reply = connection.post(self.url.path(), body).unwrap();
        let [asked, answered] =
            [body, reply.body.as_bytes()].map(|json| serde_json::from_slice::<Value>(json).unwrap());
        let response = &answered["response"];
        assert!(response["allowed"] == true && response["uid"] == asked["request"]["uid"], "{review}: {reply:?}");
        let should_warn = review == reviews::WITH_A_WARNING && self.name == DEPLOYED;
        assert_eq!(response["warnings"].is_array(), should_warn, "{review}: {reply:?}");
        let should_patch = review.ends_with("mutate") && self.name != FLOOR;
        assert_eq!(response["patch"].is_string(), should_patch, "{review}: {reply:?}");
        (connection, reply.body.len())
    }

    fn run(&self, review: &str, connections: usize, length: Duration) -> Run {
        let body = reviews::body(review);
        let connections: Vec<_> = (0..connections).map(|_| self.connect(review, &body)).collect();
        let (cpu_before, started) = (cpu_time(self.pid), Instant::now());
        let drive = |(mut connection, expected): (Connection, usize)| {
            let mut millis = Vec::new();
            while started.elapsed() < length {
                let sent = Instant::now();
                let reply = connection.post(self.url.path(), &body).unwrap();
                millis.push(sent.elapsed().as_secs_f64() * 1e3);
                assert!(reply.status == 200 && reply.body.len() == expected, "{reply:?}");
            }
            millis
        };
        let millis: Vec<f64> = std::thread::scope(|scope| {
            let threads: Vec<_> = connections.into_iter().map(|connection| scope.spawn(|| drive(connection))).collect();
            threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
        });
        let count = millis.len() as f64;
        Run {
            cpu_micros: (cpu_time(self.pid) - cpu_before).as_secs_f64() * 1e6 / count,
            per_second: count / started.elapsed().as_secs_f64(),
            p50_millis: median(millis.iter().copied()),
            p99_millis: quantile(millis, 0.99),
        }
    }
}

fn main() {
    let args = Args::parse();
    if let Some(certs) = &args.floor {
        return be_the_floor(certs);
    }
    let deployed = fleet::start(args.nodes);
    println!("deployed with {} nodes, idle: {:.1} MiB", args.nodes, memory(deployed.1.id(), "VmRSS:"));
    match args.soak {
        Some(minutes) => soak(&args, &deployed, minutes),
        None => compare(&args, &deployed),
    }
}

fn be_the_floor(certs: &Path) {
    let [certificate, key] = ["tls.crt", "tls.key"].map(|name| std::fs::read_to_string(certs.join(name)).unwrap());
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    println!("{}", json!({"message": "listening", "address": socket.local_addr().unwrap()}));
    floor::serve(socket, &Pair { certificate, key }, &[]);
}

/// An EphemeralJob costs look-ups in a cluster, which `benches/cluster.rs` measures.
fn is_measured_deployed(review: &str) -> bool {
    !review.starts_with("ephemeraljob")
}

fn soak(args: &Args, deployed: &(Cluster, Process), minutes: u32) {
    let is_over = AtomicBool::new(false);
    let load = || {
        for minute in 1..=minutes {
            let reviews: Vec<_> = reviews::ALL.into_iter().filter(|review| is_measured_deployed(review)).collect();
            let length = Duration::from_secs(60) / reviews.len() as u32;
            let runs =
                reviews.iter().map(|review| Target::deployed(deployed, review).run(review, args.connections, length));
            let requests: f64 = runs.map(|run| run.per_second * length.as_secs_f64()).sum();
            let [now, peak] = ["VmRSS:", "VmHWM:"].map(|line| memory(deployed.1.id(), line));
            println!("minute {minute}: {requests:.0} requests, {now:.1} MiB, at most {peak:.1} MiB");
        }
    };
    std::thread::scope(|scope| {
        let changes = (0..).take_while(|_| !is_over.load(Relaxed));
        let changes = scope.spawn(|| changes.map(|step| fleet::change(&deployed.0, args.nodes, step)).count());
        let outcome = scope.spawn(load).join();
        is_over.store(true, Relaxed);
        println!("{} nodes were replaced, and as many queues", changes.join().unwrap());
        outcome.unwrap();
    });
}

fn compare(args: &Args, deployed: &(Cluster, Process)) {
    let alone = Server::start(&[]);
    let start_other =
        |binary| Process::spawn(Command::new(binary).args(ON_FREE_PORTS).arg("--cert-dir").arg(alone.certs.path()));
    let floor = Process::spawn(Command::new(std::env::current_exe().unwrap()).arg("--floor").arg(alone.certs.path()));
    let other = args.against.as_ref().map(start_other);
    println!(
        "\n| Review | Server | CPU, µs | Times the floor | Times ours | Requests/s | p50, ms | p99, ms | Peak MiB |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    for review in
        reviews::ALL.into_iter().filter(|review| args.only.is_empty() || args.only.iter().any(|only| only == review))
    {
        let mut targets = vec![Target::jobgate(FLOOR, &floor, review, alone.authority(), "localhost")];
        // The second is "ours", which the last ratio is to.
        targets.extend(is_measured_deployed(review).then(|| Target::deployed(deployed, review)));
        targets.push(Target::alone("no cluster", &alone, review));
        targets.extend(
            other.iter().map(|other| Target::jobgate("other build", other, review, alone.authority(), "localhost")),
        );
        targets.extend(Target::peer(args, review));

        let length = Duration::from_secs(args.seconds);
        let round = |_| targets.iter().map(|target| target.run(review, args.connections, length)).collect();
        let rounds: Vec<Vec<Run>> = (0..args.rounds).map(round).collect();
        for (index, target) in targets.iter().enumerate() {
            let of = |figure: fn(&Run) -> f64| median(rounds.iter().map(|round| figure(&round[index])));
            let ratio = |to: usize| median(rounds.iter().map(|round| round[index].cpu_micros / round[to].cpu_micros));
            let (to_the_floor, to_ours) = (ratio(0), ratio(1));
            println!(
                "| {review} | {} | {:.0} | {to_the_floor:.2} | {to_ours:.2} | {:.0} | {:.2} | {:.2} | {:.0} |",
                target.name,
                of(|run| run.cpu_micros),
                of(|run| run.per_second),
                of(|run| run.p50_millis),
                of(|run| run.p99_millis),
                memory(target.pid, "VmHWM:")
            );
        }
    }
}
