//! All that a filter is built from.

use super::assignment::{Assignment, FlavorChoice};
use super::cluster::Cluster;
use crate::api::providers;
use crate::document::Field;
use crate::facts::resource_flavor::ResourceFlavor;
use crate::workload::DefaultedPod;

/// One pod, with what its controllers and Kueue add to it. A filter that needs other objects asks `cluster.facts`.
#[derive(Clone, Copy)]
pub struct PodDemand<'a> {
    pub pod: &'a DefaultedPod<'a>,
    pub assignment: &'a Assignment<'a>,
    /// Which of the assignment's choices is tried.
    pub choice: Option<&'a FlavorChoice<'a>>,
    pub cluster: &'a Cluster<'a>,
    /// Of its rules jobgate knows only those that the kubelet enforces too: the node's labels and its size.
    pub has_another_scheduler: bool,
}

impl<'a> PodDemand<'a> {
    pub fn new(pod: &'a DefaultedPod<'a>, assignment: &'a Assignment<'a>, cluster: &'a Cluster<'a>) -> Self {
        let has_another_scheduler = pod.set.pod.get("schedulerName").text_or("default-scheduler")
            != "default-scheduler"
            || pod.requests.keys().any(|resource| providers::is_counted_by_another_scheduler(resource));
        Self { pod, assignment, choice: None, cluster, has_another_scheduler }
    }

    pub fn spec(self) -> Field<'a> {
        self.pod.set.pod
    }

    pub fn flavors(self) -> impl Iterator<Item = &'a ResourceFlavor> {
        self.choice.into_iter().flat_map(|choice| choice.flavors.iter().copied())
    }

    /// A pod that names its node goes past the scheduler.
    pub fn names_its_node(self) -> bool {
        !self.spec().get("nodeName").is_empty()
    }
}
