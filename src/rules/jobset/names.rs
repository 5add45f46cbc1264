//! The names that are built from a JobSet's name: its Jobs', its pods' and its Service's.

use crate::api::kinds;
use crate::rules::Check;
use crate::text::format::{self, MAX_LABEL, SERVICE_NAME};
use crate::text::words::{Quoted, counted};
use crate::workload::{JobSet, JobTemplate, Workload};

rules! {
    /// The generated names of Jobs, pods and the Service must be DNS labels of at most 63 characters.
    JOBSET_GENERATED_NAME: "jobset/generated-name", Enforce, needs Nothing, in JobSet {
        fails: "metadata: {name: llama-3.1}",
        at: "metadata.name",
        passes: "metadata: {name: llama-3-1}",
    }
}

/// A dash and five random characters end a pod's name.
const POD_SUFFIX: &str = "-xxxxx";

/// For a job that makes a JobSet of its own name. Its expansion has that JobSet's fields.
pub(in crate::rules) fn check_child(child: Check<'_>, owner: Workload<'_>) {
    if owner.kind.child_kinds().contains(&kinds::JOBSET) {
        let jobset = JobSet::new(owner.metadata.parent());
        let jobs: Vec<JobTemplate<'_>> = jobset.replicated_jobs().collect();
        check(child, jobset, &owner.name(), &jobs);
    }
}

pub(super) fn check(check: Check<'_>, jobset: JobSet<'_>, name: &str, jobs: &[JobTemplate<'_>]) {
    let check = check.under(&JOBSET_GENERATED_NAME);
    check.optional(jobset.spec.get("network").get("subdomain"), &SERVICE_NAME);
    let is_usable_stem = format::is_dns_part(name) && name.starts_with(|c: char| c.is_ascii_lowercase());
    if !name.is_empty() && !is_usable_stem {
        check.about(jobset.workload().name_field().text()).fail(
            jobset.workload().name_field(),
            format_args!(
                "{} is not valid as the start of a Job or Service name",
                Quoted(jobset.workload().name_field().text())
            ),
            "use lowercase letters, digits and '-', and start with a letter",
        );
    }
    for &job in jobs {
        // It is also a label's value, so it cannot start or end with a dash.
        if !job.set.name.is_empty() && !format::is_dns_part(job.set.name) {
            let fix = "use lowercase letters, digits and '-', and start and end with a letter or digit";
            check.about(job.set.name).fail(
                job.set.origin.get("name"),
                format_args!("{} cannot be part of a Job's name", Quoted(job.set.name)),
                fix,
            );
        }
        length(check, name, job);
    }
}

fn length(check: Check<'_>, jobset_name: &str, job: JobTemplate<'_>) {
    // Two indexes of ten digits and their dashes fit, so there is nothing to build.
    if jobset_name.len() + job.set.name.len() + 25 + POD_SUFFIX.len() <= MAX_LABEL {
        return;
    }
    let job_name = job.set.last_replica_name();
    let (what, longest) = match job.spec.get("completions").int() {
        _ if !job.set.is_indexed => ("Job name", job_name),
        Some(completions) => ("pod name", format!("{job_name}-{}{POD_SUFFIX}", completions.saturating_sub(1))),
        None => ("pod host name", format!("{job_name}-0")),
    };
    if longest.len() > MAX_LABEL {
        check.about(&longest).fail(
            job.set.origin.get("name"),
            format_args!(
                "gives the {what} {}, which has {} characters, but the limit is {MAX_LABEL}",
                Quoted(&longest),
                longest.len()
            ),
            format_args!(
                "remove {} from it or from the JobSet's name",
                counted(longest.len() - MAX_LABEL, "character")
            ),
        );
    }
}
