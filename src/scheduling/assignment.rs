//! What a queue adds to the pods before the scheduler sees them.

use crate::facts::resource_flavor::ResourceFlavor;
use crate::facts::topology::Topology;

/// One flavor from each resource group that a pod set draws on.
#[derive(Clone, Default)]
pub struct FlavorChoice<'f> {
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
        by_set: Vec<Vec<FlavorChoice<'f>>>,
        has_checks: bool,
    },
}

impl<'f> Assignment<'f> {
    pub fn choices(&self, set: usize) -> Option<&[FlavorChoice<'f>]> {
        if let Self::Choices { by_set, .. } = self { by_set.get(set).map(Vec::as_slice) } else { None }
    }

    /// An admission check is how Kueue asks an autoscaler for nodes.
    pub fn may_provision_nodes(&self) -> bool {
        matches!(self, Self::Choices { has_checks: true, .. })
    }
}
