//! StorageClasses, by name alone.

use super::{Fact, Feed, Source};
use crate::api::kinds::Kind;
use crate::document::Field;

#[derive(PartialEq)]
pub struct StorageClass;

impl Fact for StorageClass {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide("storage.k8s.io", "v1", "StorageClass", "storageclasses"),
        Feed::WatchMetadata,
        "To check that a new claim's StorageClass exists",
    );

    fn read(_: Field<'_>) -> Self {
        Self
    }
}
