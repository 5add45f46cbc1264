//! A job against the queue that it names.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fmt;

use super::quota::Tree;
use crate::api::Quantity;
use crate::document::Field;
use crate::facts::cluster_queue::{ClusterQueue, QuotaHolder};
use crate::facts::local_queue::LocalQueue;
use crate::facts::{Answer, Fact, Facts};
use crate::rules::Check;
use crate::text::words::{Plain, Quoted, nearest};
use crate::workload::Workload;

rules! {
    /// The LocalQueue and its ClusterQueue exist and are not stopped.
    KUEUE_QUEUE: "kueue/queue", Warn, needs Cluster, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}]",
        fails: "metadata: {labels: {kueue.x-k8s.io/queue-name: teem}}",
        at: "queue-name]",
        passes: "metadata: {labels: {kueue.x-k8s.io/queue-name: team}}",
    }

    /// The ClusterQueue has quota for every resource that the pods request.
    KUEUE_UNCOVERED: "kueue/uncovered-resource", Warn, needs Cluster, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {resourceGroups: [{flavors: [{name: f, resources: [{name: cpu, nominalQuota: 8}]}]}]}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {memory: 1Gi}}}]}}}}}]}}",
        at: "replicatedJobs",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}}}}]}}",
    }

    /// The JobSet needs no more than its queue could ever get, with every flavor and all that it may borrow.
    KUEUE_NEVER_FITS: "kueue/never-fits", Warn, needs Cluster, in JobSet {
        given: "[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {resourceGroups: [{flavors: [{name: f, resources: [{name: cpu, nominalQuota: 8}]}]}]}}]",
        fails: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, replicas: 3, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 4}}}]}}}}}]}}",
        at: "replicatedJobs",
        passes: "{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, replicas: 2, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 4}}}]}}}}}]}}",
    }
}

/// What each pod set needs of one resource, in all.
type Needs<'a> = Vec<(Field<'a>, Quantity)>;

pub(super) fn check(check: Check<'_>, workload: Workload<'_>, facts: &Facts<'_>) {
    let Some(queue) = cluster_queue(check.under(&KUEUE_QUEUE), workload.queue_label(), facts) else { return };
    let tree = LazyCell::new(|| Tree::of(facts));
    for (resource, needs) in needs(workload, &queue.holder) {
        let total = needs.iter().fold(Quantity::ZERO, |sum, (_, amount)| sum + *amount);
        let fits_unaided = queue.holder.quotas.iter().any(|quota| quota.resource == resource && quota.nominal >= total);
        if !fits_unaided {
            fits(check, workload, resource, &needs, &queue.holder, &tree);
        }
    }
}

fn cluster_queue<'f>(check: Check<'_>, label: Field<'_>, facts: &Facts<'f>) -> Option<&'f ClusterQueue> {
    let stopped = |kind: &str, name: &str| {
        let problem = format_args!("the {kind} {} is stopped, so the JobSet will wait", Quoted(name));
        check.fail(label, problem, "use another, or lift its stopPolicy");
    };
    let local: &LocalQueue = require(check, label, "namespace's LocalQueue", label.text(), facts)?;
    if local.is_stopped {
        stopped("LocalQueue", label.text());
    }
    let queue: &ClusterQueue = require(check, label, "ClusterQueue", &local.cluster_queue, facts)?;
    if queue.is_stopped {
        stopped("ClusterQueue", &local.cluster_queue);
    }
    Some(queue)
}

fn require<'f, T: Fact>(check: Check<'_>, at: Field<'_>, noun: &str, name: &str, facts: &Facts<'f>) -> Option<&'f T> {
    let answer = facts.require::<T>(check.namespace(), name);
    if let Answer::Absent = answer {
        let fix = fmt::from_fn(|f| match nearest(name, facts.some::<T>(check.namespace()).map(|(name, _)| name)) {
            Some((near, _)) => write!(f, "create it, or did you mean {}?", Quoted(near)),
            None => f.write_str("create it"),
        });
        check.fail(at, format_args!("the {noun} {} does not exist, so the JobSet will wait", Quoted(name)), fix);
    }
    answer.present()
}

fn needs<'a>(workload: Workload<'a>, queue: &QuotaHolder) -> BTreeMap<&'a str, Needs<'a>> {
    // A queue that has quota for `pods` charges one for each.
    let one_pod = Quantity::parse("1").filter(|_| queue.quotas.iter().any(|quota| quota.resource == "pods"));
    let mut needs: BTreeMap<&str, Needs<'_>> = BTreeMap::new();
    for set in workload.pod_sets() {
        for (resource, amount) in set.requests().into_iter().chain(one_pod.map(|one| ("pods", one))) {
            let total = amount.times(set.pod_count());
            if total > Quantity::ZERO {
                needs.entry(resource).or_default().push((set.origin, total));
            }
        }
    }
    needs
}

fn fits(
    check: Check<'_>,
    workload: Workload<'_>,
    resource: &str,
    needs: &[(Field<'_>, Quantity)],
    queue: &QuotaHolder,
    tree: &Tree<'_>,
) {
    let (list, name, shown) = (workload.sets_field(), Quoted(&queue.name), Plain(resource));
    let flavors = queue.quotas.iter().filter(|quota| quota.resource == resource);
    let Some(reaches) = flavors.map(|quota| tree.reach(queue, quota)).collect::<Option<Vec<Quantity>>>() else {
        return;
    };
    let Some(largest) = reaches.iter().max() else {
        let problem =
            format_args!("requests {shown}, which the ClusterQueue {name} has no quota for, so the JobSet will wait");
        return check.under(&KUEUE_UNCOVERED).fail(
            list,
            problem,
            "drop the request, or add it to the queue's coveredResources",
        );
    };

    let check = check.under(&KUEUE_NEVER_FITS);
    let fix = "ask for less, use another queue, or raise its quota";
    let total = needs.iter().fold(Quantity::ZERO, |sum, (_, amount)| sum + *amount);
    let most = reaches.iter().fold(Quantity::ZERO, |sum, amount| sum + *amount);
    if total > most {
        return check.fail(
            list,
            format_args!("can never fit: it needs {total} {shown}, and the ClusterQueue {name} can reach {most}"),
            fix,
        );
    }
    for (job, amount) in needs.iter().filter(|(_, amount)| amount > largest) {
        let problem = format_args!(
            "can never fit: it needs {amount} {shown} of one flavor, and the ClusterQueue {name} can reach {largest}"
        );
        check.fail(*job, problem, fix);
    }
}
