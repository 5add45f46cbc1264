//! Where a pod can be held up, and by what.

use serde::Serialize;

/// In the order in which a pod passes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Queue,
    Creation,
    Scheduling,
    Startup,
    Running,
}

/// In the order in which a pod meets them, so that the root of several comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CauseKind {
    Kueue,
    Held,
    LimitRange,
    PodSecurity,
    Invalid,
    Policy,
    Quota,
    Reference,
    Volume,
    NodeFailure,
    Deadlock,
    Nodes,
    Kubelet,
    Image,
    Startup,
    Crash,
    Lingering,
    Dependency,
    Unknown,
}

impl CauseKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kueue => "kueue",
            Self::Held => "held",
            Self::LimitRange => "limit-range",
            Self::PodSecurity => "pod-security",
            Self::Invalid => "invalid",
            Self::Policy => "policy",
            Self::Quota => "quota",
            Self::Reference => "reference",
            Self::Volume => "volume",
            Self::NodeFailure => "node-failure",
            Self::Deadlock => "deadlock",
            Self::Nodes => "nodes",
            Self::Kubelet => "kubelet",
            Self::Image => "image",
            Self::Startup => "startup",
            Self::Crash => "crash",
            Self::Lingering => "lingering",
            Self::Dependency => "dependency",
            Self::Unknown => "unknown",
        }
    }
}

/// What a finding does to the pods of a job that is stored in spite of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blocker {
    pub cause: CauseKind,
    pub stage: Stage,
}
