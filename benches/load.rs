//! Drives jobgate, and any other webhook beside it, with the recorded reviews over HTTP/1.1 TLS keep-alive.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;
use common::rig::process::memory;
use common::rig::server::{Server, recorded_review};
use common::rig::tls::Connection;
use common::{REVIEWS, cpu_time, median, quantile};
use serde_json::Value;

#[derive(Parser)]
struct Args {
    /// A running webhook to compare with, for one review
    #[arg(long, value_name = "REVIEW,PID,URL", requires = "peer_ca")]
    peer: Vec<String>,
    /// The CA of the peers' certificates
    #[arg(long, value_name = "FILE")]
    peer_ca: Option<PathBuf>,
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
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

struct Target {
    pid: u32,
    url: hyper::Uri,
    authority: String,
}

struct Run {
    cpu_micros: f64,
    per_second: f64,
    p50_millis: f64,
    p99_millis: f64,
}

impl Target {
    fn jobgate(server: &Server, review: &str) -> Self {
        let url = format!("https://{}/{}", server.process.address("address"), review.rsplit('-').next().unwrap());
        Self { pid: server.process.id(), url: url.parse().unwrap(), authority: server.authority() }
    }

    fn peer(args: &Args, review: &str) -> Option<Self> {
        let (pid, url) = args
            .peer
            .iter()
            .find_map(|peer| peer.strip_prefix(review)?.strip_prefix(','))?
            .split_once(',')
            .expect("REVIEW,PID,URL");
        Some(Self {
            pid: pid.parse().unwrap(),
            url: url.parse().unwrap(),
            authority: std::fs::read_to_string(args.peer_ca.as_ref()?).unwrap(),
        })
    }

    /// Each connection's first answer is checked in full, and every later one must be as long.
    fn connect(&self, review: &str, body: &[u8]) -> (Connection, usize) {
        let mut connection =
            Connection::open(self.url.authority().unwrap().as_str(), self.url.host().unwrap(), &self.authority, None)
                .unwrap();
        let reply = connection.post(self.url.path(), body).unwrap();
        let [asked, answered] =
            [body, reply.body.as_bytes()].map(|json| serde_json::from_slice::<Value>(json).unwrap());
        let response = &answered["response"];
        assert!(response["allowed"] == true && response["uid"] == asked["request"]["uid"], "{review}: {reply:?}");
        assert_eq!(response["patch"].is_string(), review.ends_with("mutate"), "{review}: {reply:?}");
        (connection, reply.body.len())
    }

    fn run(&self, review: &str, connections: usize, length: Duration) -> Run {
        let body = recorded_review(review);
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
    let (args, server) = (Args::parse(), Server::start(&[]));
    println!("jobgate idle: {:.1} MiB", memory(server.process.id(), "VmRSS:"));
    match args.soak {
        Some(minutes) => soak(&args, &server, minutes),
        None => compare(&args, &server),
    }
}

fn soak(args: &Args, server: &Server, minutes: u32) {
    for minute in 1..=minutes {
        let runs = REVIEWS
            .map(|(review, _)| Target::jobgate(server, review).run(review, args.connections, Duration::from_secs(10)));
        let requests: f64 = runs.iter().map(|run| run.per_second * 10.0).sum();
        println!("minute {minute}: {requests:.0} requests, {:.1} MiB", memory(server.process.id(), "VmRSS:"));
    }
}

fn compare(args: &Args, server: &Server) {
    println!(
        "\n| Review | Server | CPU, µs | Requests/s | p50, ms | p99, ms | Peak MiB | CPU ratio (goal) | p99 ratio |\n|---|---|---|---|---|---|---|---|---|"
    );
    for (review, goal) in REVIEWS {
        let targets: Vec<Target> =
            [Target::jobgate(server, review)].into_iter().chain(Target::peer(args, review)).collect();
        let round = |_| {
            targets
                .iter()
                .map(|target| target.run(review, args.connections, Duration::from_secs(args.seconds)))
                .collect()
        };
        let rounds: Vec<Vec<Run>> = (0..args.rounds).map(round).collect();
        for (index, target) in targets.iter().enumerate() {
            let of = |figure: fn(&Run) -> f64, index: usize| median(rounds.iter().map(|round| figure(&round[index])));
            let ratio = |figure| of(figure, index) / of(figure, 0);
            let (name, ratios) = match index {
                0 => ("jobgate", "| |".to_owned()),
                _ => (
                    "peer",
                    format!("{:.1} ({goal}) | {:.1} |", ratio(|run| run.cpu_micros), ratio(|run| run.p99_millis)),
                ),
            };
            let [cpu, rate, p50, p99] = [
                |run: &Run| run.cpu_micros,
                |run: &Run| run.per_second,
                |run: &Run| run.p50_millis,
                |run: &Run| run.p99_millis,
            ]
            .map(|figure| of(figure, index));
            println!(
                "| {review} | {name} | {cpu:.0} | {rate:.0} | {p50:.2} | {p99:.2} | {:.0} | {ratios}",
                memory(target.pid, "VmHWM:")
            );
        }
    }
}
