//! Noticing that files have changed. Polling follows the kubelet's symlink swap, which a watch on the files' inodes
//! would miss.
//!
//! A file that is written in place is cut short until its writer is done, and may be valid like that. Nothing says when
//! that is, so content counts once it stops changing, and content that has lost a part must stay the same for longer.

use std::thread;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_secs(1);
const SETTLE: Duration = Duration::from_millis(200);
const SETTLE_AFTER_A_LOSS: Duration = Duration::from_secs(10);

/// Files that a running process follows.
pub trait Followed: Send + 'static {
    type Content: PartialEq + Send;

    fn read(&self) -> anyhow::Result<Self::Content>;

    /// Whether this is usable, but lacks a part of what is in use.
    fn may_be_cut_short(&self, content: &Self::Content) -> bool;

    /// Called once each time that `read` gives something else, or starts to fail.
    fn take(&mut self, content: anyhow::Result<Self::Content>);
}

/// Follows the files on a thread of this name.
pub fn follow<F: Followed>(name: &'static str, mut files: F, first: F::Content) -> std::io::Result<()> {
    let mut last = Some(first);
    thread::Builder::new().name(name.to_owned()).spawn(move || {
        loop {
            thread::sleep(POLL);
            let seen = files.read().ok();
            if seen == last {
                continue;
            }
            let mut wait = SETTLE;
            if seen.as_ref().is_some_and(|content| files.may_be_cut_short(content)) {
                wait = SETTLE_AFTER_A_LOSS;
                tracing::info!(
                    file = name,
                    ?wait,
                    "part of the file was removed; waiting, in case it is only half written"
                );
            }
            if let Some(content) = unchanged_for(wait, &files, seen.as_ref()) {
                last = seen;
                files.take(content);
            }
        }
    })?;
    Ok(())
}

/// The last reading, unless one differs from `seen` before the time is up.
fn unchanged_for<F: Followed>(
    wait: Duration,
    files: &F,
    seen: Option<&F::Content>,
) -> Option<anyhow::Result<F::Content>> {
    let started = Instant::now();
    loop {
        thread::sleep(SETTLE);
        let content = files.read();
        if content.as_ref().ok() != seen {
            return None;
        }
        if started.elapsed() >= wait {
            return Some(content);
        }
    }
}
