//! The names that are built from a Job's or a CronJob's own. A JobSet's have a rule of their own.

use crate::api::kinds;
use crate::rules::Check;
use crate::text::format::MAX_LABEL;
use crate::text::words::{Quoted, counted};
use crate::workload::JobTemplate;

/// Kubernetes keeps 11 characters for the time in each Job's name.
const MAX_CRON_JOB_NAME: usize = 52;

pub(super) fn check(check: Check<'_>, job: JobTemplate<'_>) {
    let workload = job.set.workload;
    let longest = if workload.is_kind(kinds::CRON_JOB) {
        MAX_CRON_JOB_NAME
    } else if !workload.is_kind(kinds::JOB) {
        return;
    } else if job.spec.get("manualSelector").is_true() {
        // Only a generated selector puts the name into a label.
        usize::MAX
    } else {
        MAX_LABEL
    };
    let (field, name) = (job.set.workload.name_field(), job.set.workload.name());
    if name.len() > longest {
        let problem = format_args!("gives a name of {} characters, but the limit is {longest}", name.len());
        return check.fail(field, problem, format_args!("remove {}", counted(name.len() - longest, "character")));
    }

    let Some(completions) = job.completions().filter(|completions| job.set.is_indexed && *completions > 0) else {
        return;
    };
    let host_name = format!("{}-{}", job.set.last_replica_name(), completions - 1);
    if name.contains('.') {
        check.fail(
            field,
            "has a dot, which is not allowed in the host names of an Indexed Job's pods",
            "use '-' instead",
        );
    } else if host_name.len() > MAX_LABEL {
        let (shown, length) = (Quoted(&host_name), host_name.len());
        let problem = format_args!(
            "gives the pod host name {shown}, which has {length} characters, but the limit is {MAX_LABEL}"
        );
        check.about(&host_name).fail(
            field,
            problem,
            format_args!("remove {}", counted(length - MAX_LABEL, "character")),
        );
    }
}
