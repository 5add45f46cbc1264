//! Loops with a steady pace.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// Ticks at once, and then `interval` after each tick, or later if the work takes longer. It ends when the sender is
/// dropped, so a panic in one thread does not leave the others running.
pub fn until_dropped(interval: Duration) -> (Sender<()>, impl Iterator<Item = Instant> + Send) {
    let (sender, receiver) = mpsc::channel();
    let mut next = Instant::now();
    let ticks = std::iter::from_fn(move || {
        let is_due = receiver.recv_timeout(next.saturating_duration_since(Instant::now()));
        let now = Instant::now();
        next = now + interval;
        (is_due == Err(RecvTimeoutError::Timeout)).then_some(now)
    });
    (sender, ticks)
}

pub fn every(interval: Duration) -> impl Iterator<Item = Instant> {
    let (running, ticks) = until_dropped(interval);
    ticks.inspect(move |_| _ = &running)
}
