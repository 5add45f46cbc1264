//! PriorityClasses, by name alone.

use super::{Fact, Feed, Source};
use crate::api::kinds::Kind;
use crate::document::Field;

#[derive(Debug, PartialEq)]
pub struct PriorityClass;

impl Fact for PriorityClass {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide("scheduling.k8s.io", "v1", "PriorityClass", "priorityclasses"),
        Feed::WatchMetadata,
        "To check that the pods' class exists",
    );

    fn read(_: Field<'_>) -> Self {
        Self
    }
}
