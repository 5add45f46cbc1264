//! Kueue's LocalQueues.

use super::{Fact, Feed, Source};
use crate::api::kueue;
use crate::document::Field;

#[derive(PartialEq)]
pub struct LocalQueue {
    pub cluster_queue: String,
    pub is_stopped: bool,
}

impl Fact for LocalQueue {
    const SOURCE: Source =
        Source::new(kueue::namespaced("LocalQueue", "localqueues"), Feed::Watch, "To check the queue that a job names");

    fn read(queue: Field<'_>) -> Self {
        let spec = queue.get("spec");
        Self { cluster_queue: spec.get("clusterQueue").text().to_owned(), is_stopped: kueue::is_stopped(spec) }
    }
}
