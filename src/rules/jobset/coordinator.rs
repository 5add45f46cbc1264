//! The pod that the others are told to contact.

use super::policies::{Jobs, named_job};
use crate::rules::Check;
use crate::text::format::MAX_LABEL;
use crate::text::words::{Quoted, counted};
use crate::workload::JobSet;

rules! {
    /// The coordinator must be a pod that will exist. Its address must fit in a label.
    JOBSET_COORDINATOR: "jobset/coordinator", Enforce, needs Nothing, in JobSet {
        fails: "spec: {coordinator: {replicatedJob: leader}}",
        at: "coordinator.replicatedJob",
        passes: "spec: {coordinator: {replicatedJob: w}, replicatedJobs: [{name: w, template: {spec: {completions: 1, template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}",
    }
}

pub(super) fn check<'a>(check: Check<'_>, jobset: JobSet<'a>, name: &str, jobs: &Jobs<'a>) {
    let Some(coordinator) = jobset.spec.get("coordinator").present() else { return };
    let check = check.under(&JOBSET_COORDINATOR);
    let reference = coordinator.get("replicatedJob");
    let Some(job) = named_job(check, reference, jobs).map(|origin| jobset.replicated_job(origin)) else {
        return;
    };

    let index_below = |key: &'static str, count: i64, noun: &str| {
        let index = coordinator.get(key).int().unwrap_or(0);
        if !(0..count).contains(&index) {
            let problem = format_args!("is {index}, but {} has {count} {noun}", Quoted(job.set.name));
            check.about(job.set.name).fail(coordinator.get(key), problem, "use an index that exists; the first is 0");
        }
        index
    };
    let job_index = index_below("jobIndex", job.set.replicas.value, "replicas");
    let Some(completions) = job.spec.get("completions").int().filter(|_| job.set.is_indexed) else {
        return check.fail(
            reference,
            "names a Job whose pods do not have fixed host names",
            "set completionMode: Indexed and completions on that Job",
        );
    };
    let pod_index = index_below("podIndex", completions, "completions");

    let address = format!(
        "{name}-{}-{job_index}-{pod_index}.{}",
        job.set.name,
        jobset.spec.get("network").get("subdomain").text_or(name)
    );
    if address.len() > MAX_LABEL {
        check.about(&address).fail(
            coordinator,
            format_args!("has the address {}, which is too long to store in a label", Quoted(&address)),
            format_args!("remove {} from the names or the subdomain", counted(address.len() - MAX_LABEL, "character")),
        );
    }
}
