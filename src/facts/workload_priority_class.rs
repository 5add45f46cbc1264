//! Kueue's WorkloadPriorityClasses, by name alone.

use super::{Fact, Feed, Source};
use crate::api::kueue;
use crate::document::Field;

#[derive(PartialEq)]
pub struct WorkloadPriorityClass;

impl Fact for WorkloadPriorityClass {
    const SOURCE: Source = Source::new(
        kueue::cluster_wide("WorkloadPriorityClass", "workloadpriorityclasses"),
        Feed::WatchMetadata,
        "To check that a job's WorkloadPriorityClass exists",
    );

    fn read(_: Field<'_>) -> Self {
        Self
    }
}
