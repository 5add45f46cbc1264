//! jobgate's verdicts on healthy and broken jobs while real controllers run them. See `docs/development.md`.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;
#[path = "../tests/suite/why/over_time/mod.rs"]
mod over_time;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use common::rig;
use over_time::plan::Plan;

#[derive(Parser)]
struct Args {
    /// A new cluster on loopback, with JobSet, Kueue and one real node. The run leaves its objects there.
    #[arg(long)]
    kubeconfig: PathBuf,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value_t = 200)]
    healthy: usize,
    #[arg(long, default_value_t = 50)]
    broken: usize,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let cluster = rig::cluster::Cluster::already_running(&args.kubeconfig);
    let plan = Plan { seed: args.seed, healthy_jobs: args.healthy, broken_jobs: args.broken, is_full: true };
    let figures = over_time::run(&cluster, plan);
    println!("{figures}");
    let faults = figures.faults();
    for fault in &faults {
        eprintln!("WRONG: {fault}");
    }
    if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
