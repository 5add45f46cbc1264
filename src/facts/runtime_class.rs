//! RuntimeClasses, by name alone.

use super::{Fact, Feed, Source};
use crate::api::kinds::Kind;
use crate::document::Field;

#[derive(Debug, PartialEq)]
pub struct RuntimeClass;

impl Fact for RuntimeClass {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide("node.k8s.io", "v1", "RuntimeClass", "runtimeclasses"),
        Feed::WatchMetadata,
        "To check that the pods' class exists",
    );

    fn read(_: Field<'_>) -> Self {
        Self
    }
}
