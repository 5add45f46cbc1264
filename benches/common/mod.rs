//! What the benchmarks share, including the tests' rig. Each uses only a part.
#![allow(dead_code)]

pub mod fleet;
pub mod floor;
pub mod reviews;
#[path = "../../tests/suite/rig/mod.rs"]
pub mod rig;
pub mod worlds;

use std::time::{Duration, Instant};

pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

/// User and system time of all of a process's threads. Linux counts it in hundredths of a second.
pub fn cpu_time(pid: u32) -> Duration {
    two_times_from_stat(pid, 11)
}

/// The same for the commands that this process has run to their end.
pub fn cpu_time_of_children() -> Duration {
    two_times_from_stat(std::process::id(), 13)
}

/// `first` counts from the field after the command's name.
fn two_times_from_stat(pid: u32, first: usize) -> Duration {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let ticks =
        stat.rsplit_once(") ").unwrap().1.split(' ').skip(first).take(2).map(|ticks| ticks.parse::<u64>().unwrap());
    Duration::from_millis(ticks.sum::<u64>() * 10)
}

pub fn concurrently(indexes: std::ops::Range<usize>, work: impl Fn(usize) + Sync) {
    const THREADS: usize = 16;
    std::thread::scope(|scope| {
        for first in 0..THREADS {
            let (share, work) = (indexes.clone().skip(first).step_by(THREADS), &work);
            scope.spawn(move || share.for_each(work));
        }
    });
}
