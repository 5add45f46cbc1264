//! Keeps connections within the limit on open files, which some container runtimes set to 1,024.

/// `wanted` connections, or as many as one `part`th of the process's files allows.
pub fn fit(wanted: usize, part: usize) -> usize {
    let limits = std::fs::read_to_string("/proc/self/limits").unwrap_or_default();
    let Some(limit) = soft_limit(&limits) else { return wanted };
    wanted.min(limit / part).max(1)
}

fn soft_limit(limits: &str) -> Option<usize> {
    limits.lines().find_map(|line| line.strip_prefix("Max open files"))?.split_whitespace().next()?.parse().ok()
}
