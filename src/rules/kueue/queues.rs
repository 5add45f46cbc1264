//! A JobSet against the queue that it names.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::quota::Tree;
use crate::api::Quantity;
use crate::api::jobset::JobSet;
use crate::api::kueue::{self, PodSet, Queues, QuotaHolder};
use crate::document::Field;
use crate::rules::Check;
use crate::text::words::{Plain, Quoted, nearest};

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

pub(super) fn check(check: Check<'_>, jobset: JobSet<'_>, label: Field<'_>, queues: &Queues) {
    if let Some(queue) = cluster_queue(check.under(&KUEUE_QUEUE), label, queues) {
        let pod_sets = kueue::pod_sets(jobset);
        let tree =
            LazyCell::new(|| Tree::new(queues.cluster.as_deref().unwrap_or_default(), queues.cohorts.as_deref()));
        for (resource, needs) in needs(&pod_sets, queue) {
            let total = needs.iter().fold(Quantity::ZERO, |sum, (_, amount)| sum + *amount);
            let fits_unaided = queue.quotas.iter().any(|quota| quota.resource == resource && quota.nominal >= total);
            if !fits_unaided {
                fits(check, jobset, resource, &needs, queue, &tree);
            }
        }
    }
}

fn cluster_queue<'q>(check: Check<'_>, label: Field<'_>, queues: &'q Queues) -> Option<&'q QuotaHolder> {
    let missing = |kind: &str, name: &str, known: &mut dyn Iterator<Item = &str>| {
        let fix = nearest(name, known)
            .map_or("create it".to_owned(), |(near, _)| format!("create it, or did you mean {}?", Quoted(near)));
        check.fail(label, format_args!("the {kind} {} does not exist, so the JobSet will wait", Quoted(name)), fix);
    };
    let stopped = |kind: &str, name: &str| {
        check.fail(
            label,
            format_args!("the {kind} {} is stopped, so the JobSet will wait", Quoted(name)),
            "use another, or lift its stopPolicy",
        );
    };

    let locals = queues.local.as_ref()?;
    let Some(local) = locals.iter().find(|queue| queue.name == label.text()) else {
        missing("namespace's LocalQueue", label.text(), &mut locals.iter().map(|queue| queue.name.as_str()));
        return None;
    };
    if local.is_stopped {
        stopped("LocalQueue", &local.name);
    }
    let all = queues.cluster.as_ref()?;
    let found = all.iter().find(|queue| queue.name == local.cluster_queue);
    match found {
        None => missing("ClusterQueue", &local.cluster_queue, &mut all.iter().map(|queue| queue.name.as_str())),
        Some(queue) if queue.is_stopped => stopped("ClusterQueue", &queue.name),
        Some(_) => {}
    }
    found.map(AsRef::as_ref)
}

/// For each resource, what each pod set needs of it in all.
fn needs<'a>(pod_sets: &[PodSet<'a>], queue: &QuotaHolder) -> BTreeMap<&'a str, Vec<(Field<'a>, Quantity)>> {
    // A queue that has quota for `pods` charges one for each.
    let one_pod = Quantity::parse("1").filter(|_| queue.quotas.iter().any(|quota| quota.resource == "pods"));
    let mut needs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for set in pod_sets {
        let requests =
            set.requests.iter().map(|(resource, amount)| (*resource, *amount)).chain(one_pod.map(|one| ("pods", one)));
        for (resource, amount) in requests.filter(|(_, amount)| amount.times(set.count) > Quantity::ZERO) {
            needs.entry(resource).or_default().push((set.job.node, amount.times(set.count)));
        }
    }
    needs
}

fn fits(
    check: Check<'_>,
    jobset: JobSet<'_>,
    resource: &str,
    needs: &[(Field<'_>, Quantity)],
    queue: &QuotaHolder,
    tree: &Tree<'_>,
) {
    let (list, name, shown) = (jobset.spec.get("replicatedJobs"), Quoted(&queue.name), Plain(resource));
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
