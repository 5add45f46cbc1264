//! A resource that the ClusterQueue has no quota for.
//!
//! Kueue then never admits the job, unless its own configuration excludes or transforms the resource. jobgate cannot
//! read that, and goes by what Kueue has done with other jobs.

use crate::api::pod_spec;
use crate::api::providers::ACCELERATORS;
use crate::document::Field;
use crate::facts::Facts;
use crate::facts::cluster_queue::ClusterQueue;
use crate::facts::kueue_workload::KueueWorkload;
use crate::scheduling::Obstacle;
use crate::text::words::{Plain, Quoted};

/// `None` if Kueue is known to leave the resource out.
pub(super) fn uncovered<'a>(
    at: Field<'a>,
    resource: &str,
    queue: &ClusterQueue,
    facts: &Facts<'_>,
) -> Option<Obstacle<'a>> {
    let others = || facts.everywhere::<KueueWorkload>().map(|(_, workload)| workload);
    let is_charged = others().any(|other| other.quota.contains_key(resource));
    if !is_charged && others().any(|other| other.uncharged.contains(resource)) {
        return None;
    }
    let (name, queue_name) = (Plain(resource), Quoted(&queue.holder.name));
    let problem = format!(
        "the pods request {name}, and the ClusterQueue {queue_name} has no quota for it, so Kueue will not admit the job"
    );
    let fix = "use another queue, or ask an admin to give this queue quota for it (in coveredResources)";
    let obstacle = Obstacle::new(at, problem, fix);
    if is_charged || is_usually_charged(resource, queue) {
        return Some(obstacle);
    }
    Some(obstacle.doubting("unless Kueue is configured to ignore this resource"))
}

fn is_usually_charged(resource: &str, queue: &ClusterQueue) -> bool {
    let is_compute = |resource: &str| matches!(resource, "cpu" | "memory");
    let mut covered = queue.holder.quotas.iter().map(|quota| quota.resource.as_str());
    if is_compute(resource) {
        // Nearly every job requests these, so a queue that admits jobs with no quota for either ignores them.
        return !queue.has_admitted_jobs || covered.any(is_compute);
    }
    // Quota for a resource that is no device, such as credits, is what devices are transformed into.
    ACCELERATORS.contains(&resource)
        && covered.all(|other| !pod_spec::is_extended(other) || ACCELERATORS.contains(&other))
}
