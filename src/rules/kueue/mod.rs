//! Saying at apply time that Kueue will refuse a JobSet, or leave it waiting for ever. Updates are Kueue's.

mod assignment;
pub mod flavors;
pub mod needs;
pub mod queues;
mod quota;
pub mod topology;

pub use assignment::{Assignment, Choice, assign};

use super::Check;
use crate::api::controller;
use crate::api::kueue::{self, QUEUE_LABEL};
use crate::document::Field;
use crate::facts::Facts;
use crate::facts::local_queue::LocalQueue;
use crate::facts::workload_crd::{self, WorkloadCrd};
use crate::text::format::OBJECT_NAME;
use crate::text::words::Quoted;
use crate::workload::Workload;

rules! {
    /// The queue name and max-exec-time are values that Kueue's webhook accepts.
    KUEUE_LABELS: "kueue/labels", Warn, needs Nothing, in JobSet {
        fails: "metadata: {labels: {kueue.x-k8s.io/queue-name: Team_A}}",
        at: "queue-name]",
        passes: "metadata: {labels: {kueue.x-k8s.io/queue-name: team-a}}",
    }

    /// Each of Kueue's labels and annotations is on the level where Kueue reads it.
    KUEUE_MISPLACED: "kueue/misplaced", Warn, needs Nothing, in JobSet {
        fails: "metadata: {annotations: {kueue.x-k8s.io/queue-name: team}}",
        at: "queue-name]",
        passes: "metadata: {labels: {kueue.x-k8s.io/queue-name: team}}",
    }

    /// Under waitForPodsReady, Kueue evicts a JobSet whose later Jobs are still waiting for earlier ones to complete.
    KUEUE_DEPENDS_ON: "kueue/depends-on", Warn, needs Nothing, in JobSet {
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: fetch, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}, {name: w, dependsOn: [{name: fetch, status: Complete}], template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}}",
        at: "dependsOn",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: fetch, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}, {name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}}",
    }

    /// A queued JobSet has no more replicatedJobs than a Workload holds. Otherwise no Workload is ever made.
    KUEUE_POD_SETS: "kueue/pod-sets", Enforce, needs Cluster, in JobSet {
        given: "[{kind: CustomResourceDefinition, metadata: {name: workloads.kueue.x-k8s.io}, spec: {versions: [{storage: true, schema: {openAPIV3Schema: {properties: {spec: {properties: {podSets: {maxItems: 1}}}}}}}]}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: a, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}, {name: b, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}}",
        at: "replicatedJobs",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: a, replicas: 2, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}}",
    }

    /// Every new JobSet names a queue.
    KUEUE_QUEUE_REQUIRED: "kueue/queue-required", Off, needs Nothing, in JobSet {
        config: "rules: {kueue/queue-required: enforce}",
        fails: "metadata: {labels: {team: a}}",
        at: "queue-name]",
        passes: "metadata: {labels: {kueue.x-k8s.io/queue-name: team}}",
    }
}

const PREFIX: &str = "kueue.x-k8s.io/";

pub(super) fn check(check: Check<'_>, workload: Workload<'_>, facts: &Facts<'_>) {
    let queue = workload.queue_label();
    let time_limit = workload.queued_object().0.get("labels").get("kueue.x-k8s.io/max-exec-time-seconds");
    let check = check.under(&KUEUE_LABELS);
    check.format(queue, &OBJECT_NAME);
    if time_limit.str().is_some_and(|text| !text.parse::<i64>().is_ok_and(|seconds| seconds > 0)) {
        check.fail(
            time_limit,
            format_args!("{} is not a positive number", Quoted(time_limit.text())),
            "give whole seconds",
        );
    }
    misplaced(check.under(&KUEUE_MISPLACED), workload);
    topology::check(check, workload);

    if workload.is_queued_by_its_owner() {
        return;
    }
    if queue.is_empty() {
        return queue_required(check.under(&KUEUE_QUEUE_REQUIRED), workload, facts);
    }
    let list = workload.sets_field();
    if let Some(dependencies) = list.each("dependsOn").find(|dependencies| !dependencies.is_empty()) {
        check.under(&KUEUE_DEPENDS_ON).fail(
            dependencies,
            "holds Jobs back, so under Kueue's waitForPodsReady the JobSet may time out and be requeued again and again",
            "make sure that timeout covers the Jobs it waits for",
        );
    }
    pod_sets(check.under(&KUEUE_POD_SETS), workload, facts);
}

/// Kueue can be taught any kind of owner, and then queues that instead.
fn doubting_an_owner<'r>(check: Check<'r>, workload: Workload<'_>) -> Check<'r> {
    if controller(workload.metadata).is_some() { check.warning("unless Kueue queues its owner") } else { check }
}

fn queue_required(check: Check<'_>, workload: Workload<'_>, facts: &Facts<'_>) {
    if facts.get::<LocalQueue>(check.namespace(), kueue::DEFAULT_QUEUE).present().is_none() {
        let fix = format_args!("set the label {QUEUE_LABEL}");
        doubting_an_owner(check, workload).fail(workload.queue_label(), "names no queue", fix);
    }
}

fn pod_sets(check: Check<'_>, workload: Workload<'_>, facts: &Facts<'_>) {
    let list = workload.sets_field();
    let limit = facts.get::<WorkloadCrd>("", workload_crd::NAME).present().and_then(|crd| crd.max_pod_sets);
    let Some(most) = limit.filter(|most| list.len() > *most) else { return };
    // Kueue's webhook has suspended every JobSet that it manages by the time that this one is asked.
    let is_managed = workload.is_suspended()
        && facts.get::<LocalQueue>(check.namespace(), workload.queue_label().text()).present().is_some();
    let check = if is_managed { doubting_an_owner(check, workload) } else { check.warning("if Kueue manages it") };
    let problem = format_args!("has {} entries, but a Kueue Workload holds {most}, so none would be made", list.len());
    check.fail(list, problem, "merge entries by using replicas");
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    JobSetLabels,
    PodAnnotations,
    Elsewhere,
}

fn misplaced(check: Check<'_>, workload: Workload<'_>) {
    let inspect = |map: Field<'_>, place: Place| {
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
            let is_copy = workload.queued_object().0.get("labels").get(entry.key()).str() == entry.str()
                && home == Place::JobSetLabels;
            if place != home && !is_copy {
                check.fail(entry, "has no effect here", format_args!("move it to {path}"));
            }
        }
    };
    inspect(workload.queued_object().0.get("labels"), Place::JobSetLabels);
    inspect(workload.queued_object().0.get("annotations"), Place::Elsewhere);
    for job in workload.pod_sets() {
        inspect(job.job_metadata.get("labels"), Place::Elsewhere);
        inspect(job.job_metadata.get("annotations"), Place::Elsewhere);
        inspect(job.pod_metadata.get("labels"), Place::Elsewhere);
        inspect(job.pod_metadata.get("annotations"), Place::PodAnnotations);
    }
}
