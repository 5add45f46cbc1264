//! What this cluster would do to a new job's pods. These rules need facts, and say nothing while those are unknown.

pub mod references;

use super::Check;
use crate::facts::Facts;
use crate::workload::Workload;

pub(super) fn check(check: Check<'_>, workload: Workload<'_>, facts: &Facts<'_>) {
    references::check(check, workload, facts);
}
