//! The flavors that Kueue could give each pod set.

use super::flavors::{self, KUEUE_FLAVOR};
use super::needs::{KUEUE_NEVER_FITS, Needs};
use super::queues;
use super::quota::Reaches;
use crate::api::kueue;
use crate::facts::Facts;
use crate::facts::admission_check::AdmissionCheck;
use crate::facts::cluster_queue::ClusterQueue;
use crate::facts::local_queue::LocalQueue;
use crate::facts::resource_flavor::ResourceFlavor;
use crate::facts::topology::Topology;
use crate::rules::{Check, not_judged};
use crate::workload::{DefaultedPod, Workload};

/// With more ways than this to combine the flavors of a queue's resource groups, the nodes are judged without them.
const MAX_CHOICES: usize = 256;

/// One flavor from each resource group that a pod set draws on.
#[derive(Clone, Default)]
pub struct Choice<'f> {
    pub flavors: Vec<&'f ResourceFlavor>,
    /// The flavor that has a topology, by name, and that topology.
    pub topology: Option<(&'f str, &'f Topology)>,
}

pub enum Assignment<'f> {
    Unqueued,
    /// Kueue may add any node selector and any toleration.
    Unknown,
    AnotherCluster,
    /// For each pod set, its choices.
    Choices {
        by_set: Vec<Vec<Choice<'f>>>,
        has_checks: bool,
    },
}

impl<'f> Assignment<'f> {
    pub fn choices(&self, set: usize) -> Option<&[Choice<'f>]> {
        if let Self::Choices { by_set, .. } = self { by_set.get(set).map(Vec::as_slice) } else { None }
    }

    /// An admission check is how Kueue asks an autoscaler for nodes.
    pub fn may_provision_nodes(&self) -> bool {
        matches!(self, Self::Choices { has_checks: true, .. })
    }
}

/// Reports what would keep Kueue from admitting the job, and says what it could do otherwise.
pub fn assign<'f>(
    check: Check<'_>,
    workload: Workload<'_>,
    pods: &[DefaultedPod<'_>],
    facts: &Facts<'f>,
) -> Assignment<'f> {
    if workload.is_queued_by_its_owner() {
        return Assignment::Unknown;
    }
    if workload.queue_label().is_empty() {
        let has_a_default = facts.get::<LocalQueue>(check.namespace(), kueue::DEFAULT_QUEUE).present().is_some();
        return if has_a_default { Assignment::Unknown } else { Assignment::Unqueued };
    }
    let Some(queue) = queues::cluster_queue(check, workload, facts) else { return Assignment::Unknown };
    let reaches = Reaches::new(queue, facts);
    let needs: Vec<Needs<'_>> = pods.iter().map(|pod| Needs::of(pod, queue)).collect();
    let is_within_quota = super::needs::within_quota(check, workload, &needs, &reaches);

    let mut by_set = Vec::new();
    let mut usable_by_set = Vec::new();
    for (pod, needs) in pods.iter().zip(&needs) {
        let usable = flavors::usable(check.under(&KUEUE_FLAVOR), pod, needs, queue, facts);
        let affordable = usable.as_ref().and_then(|usable| needs.affordable(check, usable, &reaches, is_within_quota));
        let ways = affordable.iter().flatten().map(Vec::len).fold(1, usize::saturating_mul);
        if ways > MAX_CHOICES {
            let problem = format_args!(
                "the queue's flavors combine in more than {MAX_CHOICES} ways, so the nodes were checked without their labels and taints"
            );
            let fix = "narrow the flavors down with a nodeSelector, or run `jobgate why` if the job does not start";
            not_judged::report(check.under(&KUEUE_FLAVOR), workload.queue_label(), problem, fix);
        }
        by_set.push(affordable.as_deref().filter(|_| ways <= MAX_CHOICES).and_then(|groups| combine(groups, facts)));
        usable_by_set.push(affordable);
    }
    if is_within_quota {
        super::needs::within_usable_flavors(check, workload, &needs, &usable_by_set, &reaches);
    }
    if reaches.has_met_a_cycle() {
        let problem = "the job has to borrow, and that was not checked, because the queue's Cohorts form a cycle";
        let fix = "ask the queue's owner to correct the Cohorts' parentName";
        not_judged::report(check.under(&KUEUE_NEVER_FITS), workload.queue_label(), problem, fix);
    }
    if sends_jobs_away(queue, facts) {
        return Assignment::AnotherCluster;
    }
    match by_set.into_iter().collect() {
        Some(by_set) => Assignment::Choices { by_set, has_checks: !queue.checks.is_empty() },
        None => Assignment::Unknown,
    }
}

fn sends_jobs_away(queue: &ClusterQueue, facts: &Facts<'_>) -> bool {
    queue
        .checks
        .iter()
        .filter_map(|name| facts.get::<AdmissionCheck>("", name).present())
        .any(|check| check.is_multi_cluster)
}

/// Every way to take one flavor from each group. `None` if a topology is unknown.
fn combine<'f>(groups: &[Vec<&'f ResourceFlavor>], facts: &Facts<'f>) -> Option<Vec<Choice<'f>>> {
    let mut choices = vec![Choice::default()];
    for flavors in groups {
        let mut longer = Vec::new();
        for (choice, flavor) in choices.iter().flat_map(|choice| flavors.iter().map(move |flavor| (choice, *flavor))) {
            let mut choice = choice.clone();
            choice.flavors.push(flavor);
            if let Some(name) = &flavor.topology {
                choice.topology = Some((&flavor.name, facts.get("", name).present()?));
            }
            longer.push(choice);
        }
        choices = longer;
    }
    Some(choices)
}
