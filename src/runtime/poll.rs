//! Noticing that files have changed. Polling follows the kubelet's symlink swap, which a watch on the files' inodes
//! would miss.

use std::thread;
use std::time::Duration;

const POLL: Duration = Duration::from_secs(1);
/// A file that is written in place is empty or cut short for a moment, and may be valid like that.
const SETTLE: Duration = Duration::from_millis(200);

/// On a thread of this name, calls `take` once each time that `read` gives something else, or starts to fail.
pub fn on_change<T: PartialEq + Clone + Send + 'static>(
    name: &str,
    first: T,
    read: impl Fn() -> anyhow::Result<T> + Send + 'static,
    mut take: impl FnMut(anyhow::Result<T>) + Send + 'static,
) -> std::io::Result<()> {
    let mut last = Some(first);
    thread::Builder::new().name(name.to_owned()).spawn(move || {
        loop {
            thread::sleep(POLL);
            let seen = read().ok();
            if seen == last {
                continue;
            }
            thread::sleep(SETTLE);
            let content = read();
            if content.as_ref().ok() == seen.as_ref() {
                last = seen;
                take(content);
            }
        }
    })?;
    Ok(())
}
