//! What is known about the cluster when a request is judged. Any of it may be unknown.

use std::sync::Arc;

use crate::api::KubeVersion;
use crate::api::ephemeral_job::EphemeralJob;
use crate::api::kueue::Queues;
use crate::ephemeral::targets::Scene;

#[derive(Default)]
pub struct Facts {
    pub kubernetes: Option<KubeVersion>,
    /// No CRD schema has seen the object, so unknown fields are ours to report.
    pub no_api_server: bool,
    /// The EphemeralJobs of the request's namespace.
    pub jobs: Vec<Arc<EphemeralJob>>,
    /// They come from a watch, because they could not be listed.
    pub jobs_may_be_stale: bool,
    /// The pods that a new EphemeralJob selects.
    pub scene: Lookup<Scene>,
    /// Whether the requester may patch `pods/ephemeralcontainers`.
    pub may_debug: Lookup<bool>,
    pub kruise_is_running: bool,
    pub queues: Queues,
    pub references: Vec<(Reference, Found)>,
}

#[derive(Default)]
pub enum Lookup<T> {
    #[default]
    NotMade,
    Failed(String),
    Made(T),
}

impl<T, E: ToString> From<Result<T, E>> for Lookup<T> {
    fn from(result: Result<T, E>) -> Self {
        result.map_or_else(|error| Self::Failed(error.to_string()), Self::Made)
    }
}

/// An object that a JobSet's pods need.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub kind: ReferenceKind,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReferenceKind {
    ServiceAccount,
    PriorityClass,
    RuntimeClass,
    PersistentVolumeClaim,
}

/// The object as JSON, or `None` if it is known not to exist.
pub type Found = Option<String>;
