//! Saying at apply time that Kueue will refuse a JobSet, or leave it waiting for ever. Updates are Kueue's.

mod queues;
mod quota;
mod topology;

use super::catalogue::{KUEUE_DEPENDS_ON, KUEUE_LABELS, KUEUE_MISPLACED, KUEUE_POD_SETS, KUEUE_QUEUE_REQUIRED};
use super::{Check, Report};
use crate::api::jobset::JobSet;
use crate::api::kueue::{QUEUE_LABEL, queue_label};
use crate::facts::Facts;
use crate::field::Node;
use crate::field::format::OBJECT_NAME;
use crate::field::words::Quoted;

const PREFIX: &str = "kueue.x-k8s.io/";

pub(super) fn check(report: &Report<'_>, jobset: JobSet<'_>, facts: &Facts) {
    let queue = queue_label(jobset);
    let time_limit = jobset.metadata.get("labels").get("kueue.x-k8s.io/max-exec-time-seconds");
    let check = report.check(&KUEUE_LABELS);
    check.format(queue, &OBJECT_NAME);
    if time_limit.str().is_some_and(|text| !text.parse::<i64>().is_ok_and(|seconds| seconds > 0)) {
        check.fail(
            time_limit,
            format_args!("{} is not a positive number", Quoted(time_limit.text())),
            "give whole seconds",
        );
    }
    misplaced(check.under(&KUEUE_MISPLACED), jobset);
    topology::check(check, jobset);

    if queue.is_empty() {
        return check.under(&KUEUE_QUEUE_REQUIRED).fail(
            queue,
            "names no queue",
            format_args!("set the label {QUEUE_LABEL}"),
        );
    }
    let list = jobset.spec.get("replicatedJobs");
    if let Some(dependencies) = list.each("dependsOn").find(|dependencies| !dependencies.is_empty()) {
        check.under(&KUEUE_DEPENDS_ON).fail(
            dependencies,
            "holds Jobs back, so under Kueue's waitForPodsReady the JobSet may time out and be requeued again and again",
            "make sure that timeout covers the Jobs it waits for",
        );
    }
    if let Some(most) = facts.queues.max_pod_sets.filter(|most| list.len() > *most) {
        let problem =
            format_args!("has {} entries, but a Kueue Workload holds {most}, so none would be made", list.len());
        check.under(&KUEUE_POD_SETS).fail(list, problem, "merge entries by using replicas");
    }
    queues::check(check, jobset, queue, &facts.queues);
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    JobSetLabels,
    PodAnnotations,
    Elsewhere,
}

fn misplaced(check: Check<'_>, jobset: JobSet<'_>) {
    let inspect = |map: Node<'_>, place: Place| {
        for entry in map.fields() {
            let (home, path) = match entry.key().strip_prefix(PREFIX) {
                Some("queue-name" | "priority-class" | "max-exec-time-seconds") => {
                    (Place::JobSetLabels, "the JobSet's own metadata.labels")
                }
                Some(name) if name.starts_with("podset-") => {
                    (Place::PodAnnotations, "the pod template's metadata.annotations")
                }
                _ => continue,
            };
            // Tools copy a JobSet's labels to its children, which does no harm.
            let is_copy =
                jobset.metadata.get("labels").get(entry.key()).str() == entry.str() && home == Place::JobSetLabels;
            if place != home && !is_copy {
                check.fail(entry, "has no effect here", format_args!("move it to {path}"));
            }
        }
    };
    inspect(jobset.metadata.get("labels"), Place::JobSetLabels);
    inspect(jobset.metadata.get("annotations"), Place::Elsewhere);
    for job in jobset.replicated_jobs() {
        inspect(job.job_metadata.get("labels"), Place::Elsewhere);
        inspect(job.job_metadata.get("annotations"), Place::Elsewhere);
        inspect(job.pod_metadata.get("labels"), Place::Elsewhere);
        inspect(job.pod_metadata.get("annotations"), Place::PodAnnotations);
    }
}
