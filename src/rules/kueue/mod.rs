//! Saying at apply time that Kueue will refuse a job, or leave it waiting for ever. Updates to a job are Kueue's.

pub mod admission;
mod boolean;
mod misplaced;
mod partial;
pub mod topology;

use super::Check;
use crate::api::controller;
use crate::api::kueue::{self, QUEUE_LABEL};
use crate::facts::Facts;
use crate::facts::local_queue::LocalQueue;
use crate::facts::workload_crd::{self, WorkloadCrd};
use crate::text::format::OBJECT_NAME;
use crate::text::words::Quoted;
use crate::workload::{JobTemplate, PodSet, Workload};

rules! {
    /// The queue name, max-exec-time and a batch Job's partial admission are values that Kueue's webhook accepts.
    KUEUE_LABELS: "kueue/labels", Warn, needs Nothing, blocks Queue by Kueue, in JobSet {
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

    /// With waitForPodsReady, Kueue evicts a JobSet whose later Jobs wait too long for earlier ones. jobgate cannot see that setting, so this is a note.
    KUEUE_DEPENDS_ON: "kueue/depends-on", Warn, needs Nothing, blocks Queue by Kueue, in JobSet {
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: fetch, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}, {name: w, dependsOn: [{name: fetch, status: Complete}], template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}}",
        at: "dependsOn",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: fetch, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}, {name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}}",
    }

    /// A queued JobSet has no more replicatedJobs than Kueue allows in a Workload. With more, Kueue never creates the Workload.
    KUEUE_POD_SETS: "kueue/pod-sets", Enforce, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: CustomResourceDefinition, metadata: {name: workloads.kueue.x-k8s.io}, spec: {versions: [{storage: true, schema: {openAPIV3Schema: {properties: {spec: {properties: {podSets: {maxItems: 1}}}}}}}]}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: a, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}, {name: b, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}}",
        at: "replicatedJobs",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: a, replicas: 2, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}}",
    }

    /// Every new JobSet names a queue, and so does every batch Job and CronJob that jobgate checks.
    KUEUE_QUEUE_REQUIRED: "kueue/queue-required", Off, needs Nothing, in JobSet {
        config: "rules: {kueue/queue-required: enforce}",
        fails: "metadata: {labels: {team: a}}",
        at: "queue-name]",
        passes: "metadata: {labels: {kueue.x-k8s.io/queue-name: team}}",
    }
}

pub(super) fn check(check: Check<'_>, workload: Workload<'_>, sets: &[PodSet<'_>], facts: &Facts<'_>) {
    let queue = workload.queue_label();
    let time_limit = workload.queued_label("kueue.x-k8s.io/max-exec-time-seconds");
    let check = check.under(&KUEUE_LABELS);
    check.format(queue, &OBJECT_NAME);
    if time_limit.str().is_some_and(|text| !text.parse::<i64>().is_ok_and(|seconds| seconds > 0)) {
        check.about(time_limit.text()).fail(
            time_limit,
            format_args!("the time limit {} is not a positive number", Quoted(time_limit.text())),
            "use a whole number of seconds",
        );
    }
    if workload.queues_a_batch_job() {
        sets.iter().copied().filter_map(JobTemplate::for_set).for_each(|job| partial::check(check, job));
    }
    misplaced::check(check.under(&KUEUE_MISPLACED), workload, sets);
    topology::check(check, sets);

    if workload.is_queued_by_its_owner() {
        return;
    }
    if queue.is_empty() {
        return queue_required(check.under(&KUEUE_QUEUE_REQUIRED), workload, facts);
    }
    if !workload.queues_a_batch_job() {
        depends_on(check.under(&KUEUE_DEPENDS_ON), workload);
        pod_sets(check.under(&KUEUE_POD_SETS), workload, sets.len(), facts);
    }
}

fn depends_on(check: Check<'_>, workload: Workload<'_>) {
    let Some(field) = workload.kind.start_order_field() else { return };
    if let Some(dependencies) = workload.sets_field().each(field).find(|dependencies| !dependencies.is_empty()) {
        check.note("if Kueue has waitForPodsReady").fail(dependencies,
            "some pods start later than others, so Kueue may evict the job again and again before all its pods are ready",
            "check that Kueue's waitForPodsReady timeout is longer than the earlier pods take",
        );
    }
}

/// Kueue can be taught any kind of owner, and then queues that instead.
fn doubting_an_owner<'r>(check: Check<'r>, workload: Workload<'_>) -> Check<'r> {
    if controller(workload.metadata).is_some() { check.note("unless Kueue queues its owner") } else { check }
}

fn queue_required(check: Check<'_>, workload: Workload<'_>, facts: &Facts<'_>) {
    if facts.get::<LocalQueue>(check.namespace(), kueue::DEFAULT_QUEUE).present().is_none() {
        let fix = format_args!("set the label {QUEUE_LABEL}");
        doubting_an_owner(check, workload).fail(workload.queue_label(), "the job names no queue", fix);
    }
}

fn pod_sets(check: Check<'_>, workload: Workload<'_>, count: usize, facts: &Facts<'_>) {
    let limit = facts.get::<WorkloadCrd>("", workload_crd::NAME).present().and_then(|crd| crd.max_pod_sets);
    let Some(most) = limit.filter(|most| count > *most) else {
        return;
    };
    // Kueue's webhook has suspended every JobSet that it manages by the time that this one is asked.
    let is_managed = workload.is_suspended()
        && facts.get::<LocalQueue>(check.namespace(), workload.queue_label().text()).present().is_some();
    let check = if is_managed { doubting_an_owner(check, workload) } else { check.warning("if Kueue manages it") };
    let problem =
        format_args!("the job has {count} pod sets, and Kueue allows at most {most}, so it will not create a Workload");
    check.fail(workload.sets_field(), problem, "merge entries by using replicas");
}
