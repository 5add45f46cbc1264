//! The queue that a job names, and the objects that Kueue needs before it looks at the job at all.

use std::fmt::{self, Display};

use crate::document::Field;
use crate::facts::admission_check::AdmissionCheck;
use crate::facts::cluster_queue::ClusterQueue;
use crate::facts::local_queue::LocalQueue;
use crate::facts::namespace::Namespace;
use crate::facts::resource_flavor::ResourceFlavor;
use crate::facts::topology::Topology;
use crate::facts::workload_priority_class::WorkloadPriorityClass;
use crate::facts::{Fact, Facts};
use crate::rules::{Check, disclosure};
use crate::text::words::{Quoted, some_of};
use crate::workload::Workload;

rules! {
    /// The LocalQueue and its ClusterQueue exist and are not stopped, and the ClusterQueue's flavors, topologies and
    /// admission checks exist.
    KUEUE_QUEUE: "kueue/queue", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}]",
        fails: "metadata: {labels: {kueue.x-k8s.io/queue-name: teem}}",
        at: "queue-name]",
        passes: "metadata: {labels: {kueue.x-k8s.io/queue-name: team}}",
    }

    /// The ClusterQueue's namespaceSelector selects the job's namespace. A queue that has none selects no namespace.
    KUEUE_NAMESPACE: "kueue/namespace", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: Namespace, metadata: {name: ns}}, {kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: LocalQueue, metadata: {name: open}, spec: {clusterQueue: all}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {namespaceSelector: {matchLabels: {team: vision}}}}, {kind: ClusterQueue, metadata: {name: all}, spec: {namespaceSelector: {}}}]",
        fails: "metadata: {labels: {kueue.x-k8s.io/queue-name: team}}",
        at: "queue-name]",
        passes: "metadata: {labels: {kueue.x-k8s.io/queue-name: open}}",
    }

    /// The WorkloadPriorityClass that a queued job names exists. Otherwise no Workload is made.
    KUEUE_PRIORITY_CLASS: "kueue/priority-class", Warn, needs Cluster, blocks Queue by Kueue, in JobSet {
        given: "[{kind: WorkloadPriorityClass, metadata: {name: high}}]",
        fails: "metadata: {labels: {kueue.x-k8s.io/queue-name: team, kueue.x-k8s.io/priority-class: hihg}}",
        at: "priority-class]",
        passes: "metadata: {labels: {kueue.x-k8s.io/queue-name: team, kueue.x-k8s.io/priority-class: high}}",
    }
}

pub(super) fn cluster_queue<'f>(
    check: Check<'_>,
    workload: Workload<'_>,
    facts: &Facts<'f>,
) -> Option<&'f ClusterQueue> {
    let (check, label) = (check.under(&KUEUE_QUEUE), workload.queue_label());
    if let Some(class) = workload.queued_label("kueue.x-k8s.io/priority-class").filled() {
        require::<WorkloadPriorityClass>(
            check.under(&KUEUE_PRIORITY_CLASS),
            class,
            "the WorkloadPriorityClass",
            class.text(),
            facts,
        );
    }
    let stopped = |kind: &str, name: &str| {
        let problem = format_args!("the {kind} {} is stopped, so the job will wait", Quoted(name));
        check.fail(label, problem, "use another, or lift its stopPolicy");
    };
    let local: &LocalQueue = require(check, label, "the namespace's LocalQueue", label.text(), facts)?;
    if local.is_stopped {
        stopped("LocalQueue", label.text());
    }
    let queue: &ClusterQueue = require(check, label, "the ClusterQueue", &local.cluster_queue, facts)?;
    if queue.is_stopped {
        stopped("ClusterQueue", &local.cluster_queue);
    }
    is_active(check, label, queue, facts);
    selects_the_namespace(check.under(&KUEUE_NAMESPACE), label, queue, facts);
    Some(queue)
}

/// One missing part stops the whole queue, whichever flavor a job would get.
fn is_active(check: Check<'_>, label: Field<'_>, queue: &ClusterQueue, facts: &Facts<'_>) {
    let name = Quoted(&queue.holder.name);
    for flavor in queue.flavor_names() {
        let found = require::<ResourceFlavor>(
            check,
            label,
            format_args!("the ClusterQueue {name} is inactive: its flavor"),
            flavor,
            facts,
        );
        if let Some(topology) = found.and_then(|flavor| flavor.topology.as_ref()) {
            require::<Topology>(
                check,
                label,
                format_args!("the ClusterQueue {name} is inactive: the Topology"),
                topology,
                facts,
            );
        }
    }
    for wanted in &queue.checks {
        let found = require::<AdmissionCheck>(
            check,
            label,
            format_args!("the ClusterQueue {name} is inactive: its AdmissionCheck"),
            wanted,
            facts,
        );
        // One that is only in a manifest has no status yet.
        if found.is_some_and(|found| !found.is_active) && facts.is_complete::<AdmissionCheck>("") {
            let problem =
                format_args!("the ClusterQueue {name} is inactive, because its AdmissionCheck {} is", Quoted(wanted));
            check.fail(label, problem, "see to the check's controller, or use another queue");
        }
    }
}

fn selects_the_namespace(check: Check<'_>, label: Field<'_>, queue: &ClusterQueue, facts: &Facts<'_>) {
    let Some(namespace) = facts.get::<Namespace>("", check.namespace()).present() else { return };
    let name = Quoted(&queue.holder.name);
    match &queue.namespace_selector {
        Some(selector) if selector.selects(&namespace.labels) => {}
        Some(selector) => {
            // The selector's values are other teams' names.
            let requirements = selector.requirements().iter();
            let unmet = requirements.filter(|wanted| !wanted.is_met_by(namespace.labels.get(&wanted.key)));
            let keys = some_of(unmet.map(|wanted| &*wanted.key));
            let problem = format_args!(
                "the ClusterQueue {name} does not admit from this namespace, going by its label {keys}, so the job will wait"
            );
            check.fail(label, problem, "use another queue, or ask the queue's owner to admit the namespace");
        }
        None => check.fail(
            label,
            format_args!("the ClusterQueue {name} has no namespaceSelector, so it admits from no namespace"),
            "give it one, which may be {}",
        ),
    }
}

fn require<'f, T: Fact>(
    check: Check<'_>,
    at: Field<'_>,
    what: impl Display,
    name: &str,
    facts: &Facts<'f>,
) -> Option<&'f T> {
    let answer = facts.require::<T>(check.namespace(), name);
    if answer.is_absent() {
        let known = || facts.some::<T>(check.namespace()).map(|(name, _)| name);
        let fix = fmt::from_fn(|f| match disclosure::name_meant::<T>(name, check.namespace(), facts) {
            Some(meant) => write!(f, "create it, or did you mean {}?", Quoted(meant)),
            None if T::SOURCE.kind.is_namespaced && known().next().is_some() => {
                write!(f, "create it, or use one that the namespace has: {}", some_of(known()))
            }
            None => f.write_str("create it, or correct the name"),
        });
        check.fail(at, format_args!("{what} {} does not exist, so the job will wait", Quoted(name)), fix);
    }
    answer.present()
}
