//! All that a filter is built from.

use super::assignment::{Assignment, FlavorChoice};
use super::cluster::Cluster;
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
}

impl<'a> PodDemand<'a> {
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
