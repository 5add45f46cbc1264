//! The queue that a job names, and the objects that Kueue needs before it looks at the job at all.

use std::fmt::Display;

use super::obstacles::{Obstacles, Reason};
use crate::document::{Edit, Field};
use crate::facts::admission_check::AdmissionCheck;
use crate::facts::cluster_queue::ClusterQueue;
use crate::facts::local_queue::LocalQueue;
use crate::facts::namespace::Namespace;
use crate::facts::resource_flavor::ResourceFlavor;
use crate::facts::topology::Topology;
use crate::facts::workload_priority_class::WorkloadPriorityClass;
use crate::facts::{Fact, Facts};
use crate::finding::{Fix, ObjectName};
use crate::policy::disclosure;
use crate::scheduling::Obstacle;
use crate::text::spelling::is_only_near_miss;
use crate::text::words::{Quoted, some_of};
use crate::workload::Workload;

/// The job's ClusterQueue, if it is known.
pub(super) fn find<'a>(
    workload: Workload<'a>,
    local_queue: &str,
    namespace: &str,
    facts: &Facts<'a>,
    obstacles: &mut Obstacles<'a>,
) -> Option<&'a ClusterQueue> {
    if let Some(class) = workload.queued_label("kueue.x-k8s.io/priority-class").filled() {
        let mut search = Search { reason: Reason::PriorityClass, at: class, namespace, facts, obstacles };
        search.require::<WorkloadPriorityClass>("the WorkloadPriorityClass", class.text());
    }
    let label = workload.queue_label();
    let mut search = Search { reason: Reason::Queue, at: label, namespace, facts, obstacles };
    let local: &LocalQueue = search.require("the namespace's LocalQueue", local_queue)?;
    if local.is_stopped {
        search.stopped("LocalQueue", local_queue);
    }
    let queue: &ClusterQueue = search.require("the ClusterQueue", &local.cluster_queue)?;
    if queue.is_stopped {
        search.stopped("ClusterQueue", &local.cluster_queue);
    }
    search.require_parts(queue);
    obstacles.extend(excludes_the_namespace(label, queue, namespace, facts).map(|found| (Reason::Namespace, found)));
    Some(queue)
}

/// Follows one of the job's labels to the objects behind it.
struct Search<'a, 's> {
    reason: Reason,
    at: Field<'a>,
    namespace: &'s str,
    facts: &'s Facts<'a>,
    obstacles: &'s mut Obstacles<'a>,
}

impl<'a> Search<'a, '_> {
    fn add(&mut self, problem: String, fix: impl Into<Fix>) {
        self.obstacles.push((self.reason, Obstacle::new(self.at, problem, fix)));
    }

    fn stopped(&mut self, kind: &str, name: &str) {
        let problem = format!("the {kind} {} is stopped, so Kueue will not admit the job", Quoted(name));
        self.add(problem, "use another queue, or ask an admin to start this one again (stopPolicy: None)");
    }

    /// One missing part stops the whole queue, whichever flavor a job would get.
    fn require_parts(&mut self, queue: &ClusterQueue) {
        let name = Quoted(&queue.holder.name);
        for flavor in queue.flavor_names() {
            let found =
                self.require::<ResourceFlavor>(format_args!("the ClusterQueue {name} is inactive: its flavor"), flavor);
            if let Some(topology) = found.and_then(|flavor| flavor.topology.as_ref()) {
                self.require::<Topology>(format_args!("the ClusterQueue {name} is inactive: the Topology"), topology);
            }
        }
        for check in &queue.checks {
            let found = self.require::<AdmissionCheck>(
                format_args!("the ClusterQueue {name} is inactive: its AdmissionCheck"),
                check,
            );
            // One that is only in a manifest has no status yet.
            if found.is_some_and(|found| !found.is_active) && self.facts.is_complete::<AdmissionCheck>("") {
                let problem = format!(
                    "the ClusterQueue {name} is inactive, because its AdmissionCheck {} is not active",
                    Quoted(check)
                );
                self.add(problem, "use another queue, or ask the cluster's admin to fix the check's controller");
            }
        }
    }

    fn require<T: Fact>(&mut self, what: impl Display, name: &str) -> Option<&'a T> {
        let answer = self.facts.require::<T>(self.namespace, name);
        if answer.is_absent() {
            let problem = format!("{what} {} does not exist, so Kueue will not admit the job", Quoted(name));
            let obstacle = Obstacle::new(self.at, problem, self.other_name::<T>(name));
            let missing = Some(Box::new(ObjectName { kind: T::SOURCE.kind.name, name: name.to_owned() }));
            self.obstacles.push((self.reason, Obstacle { missing, ..obstacle }));
        }
        answer.present()
    }

    fn other_name<T: Fact>(&self, name: &str) -> Fix {
        if let Some(meant) = disclosure::name_meant::<T>(name, self.namespace, self.facts) {
            let is_the_only_one =
                is_only_near_miss(name, meant, self.facts.some::<T>(self.namespace).map(|(other, _)| other));
            let is_the_jobs_own =
                self.at.text() == name && (T::SOURCE.kind.is_namespaced || !matches!(self.reason, Reason::Queue));
            let fix = Fix::from(format!("create it, or did you mean {}?", Quoted(meant)));
            return fix.with_near_miss(is_the_jobs_own.then(|| Edit::set(self.at, meant)), is_the_only_one);
        }
        // The job names only its LocalQueue and its priority class. The rest is the queue's own setup.
        if matches!(self.reason, Reason::Queue) && !T::SOURCE.kind.is_namespaced {
            return "the job is not at fault; use another queue, or show this to an admin".into();
        }
        let mut known = self.facts.some::<T>(self.namespace).map(|(name, _)| name).peekable();
        if T::SOURCE.kind.is_namespaced && known.peek().is_some() {
            return format!("create it, or use one that the namespace has: {}", some_of(known)).into();
        }
        "create it, or correct the name".into()
    }
}

fn excludes_the_namespace<'a>(
    at: Field<'a>,
    queue: &ClusterQueue,
    namespace: &str,
    facts: &Facts<'_>,
) -> Option<Obstacle<'a>> {
    let labels = &facts.get::<Namespace>("", namespace).present()?.labels;
    let name = Quoted(&queue.holder.name);
    let Some(selector) = &queue.namespace_selector else {
        let problem = format!("the ClusterQueue {name} has no namespaceSelector, so it admits no jobs");
        return Some(Obstacle::new(at, problem, "ask its owner to add one ({} selects every namespace)"));
    };
    if selector.selects(labels) {
        return None;
    }
    // The selector's values are other teams' names.
    let unmet = selector.requirements().iter().filter(|wanted| !wanted.is_met_by(labels.get(&wanted.key)));
    let keys = some_of(unmet.map(|wanted| &*wanted.key));
    let problem = format!(
        "the ClusterQueue {name} does not admit jobs from this namespace, because of the namespace's label {keys}"
    );
    Some(Obstacle::new(at, problem, "use another queue, or ask the queue's owner to admit the namespace"))
}
