//! The stored EphemeralJobs.

use std::sync::Arc;

use super::{Fact, Facts, Feed, Source};
pub use crate::api::ephemeral_job::EphemeralJob;
use crate::api::kinds;
use crate::document::Field;

impl Fact for EphemeralJob {
    const SOURCE: Source = Source::new(
        kinds::EPHEMERAL_JOB,
        Feed::Watch,
        "To find which job owns a container, and which names jobs have reserved",
    )
    .complete_in_manifests();

    fn read(object: Field<'_>) -> Self {
        Self::read(object)
    }

    fn read_in(namespace: &str, object: Field<'_>) -> Self {
        Self::read_in(namespace, object)
    }
}

/// The jobs of one namespace.
pub struct StoredJobs {
    pub all: Vec<Arc<EphemeralJob>>,
    /// They come from the watch, which may be behind, and so are no reason to deny.
    pub may_be_stale: bool,
}

impl StoredJobs {
    pub fn last_seen(facts: &Facts<'_>, namespace: &str) -> Self {
        Self { all: facts.last_seen(namespace), may_be_stale: true }
    }

    pub fn afresh(facts: &Facts<'_>, namespace: &str) -> Self {
        match facts.list_afresh(namespace, "").present() {
            Some(all) => Self { all, may_be_stale: false },
            None => Self::last_seen(facts, namespace),
        }
    }
}
