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
    Choices {
        by_set: Vec<FlavorChoices<'f>>,
        provisioning: Provisioning,
    },
}

/// Those of one pod set.
pub struct FlavorChoices<'f> {
    pub all: Vec<FlavorChoice<'f>>,
    /// Kueue has taken the first, or will in an idle queue. Otherwise it may take any.
    pub takes_the_first: bool,
}

/// Whether Kueue orders nodes for a job before it admits it, which it does through an admission check.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Provisioning {
    No,
    Maybe,
    Yes,
}

impl<'f> Assignment<'f> {
    pub fn choices(&self, set: usize) -> Option<&FlavorChoices<'f>> {
        if let Self::Choices { by_set, .. } = self { by_set.get(set) } else { None }
    }

    pub fn provisioning(&self) -> Provisioning {
        if let Self::Choices { provisioning, .. } = self { *provisioning } else { Provisioning::No }
    }
}
