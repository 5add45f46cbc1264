//! Pods. The webhook keeps none.

use super::{Fact, Feed, Source};
use crate::api::kinds;
pub use crate::api::pod::Pod;
use crate::document::Field;

impl Fact for Pod {
    const SOURCE: Source =
        Source::new(kinds::POD, Feed::ListOnRequest, "To check a new EphemeralJob against the pods that it selects")
            .complete_in_manifests();

    fn read(object: Field<'_>) -> Self {
        Self::read(object)
    }

    fn read_in(namespace: &str, object: Field<'_>) -> Self {
        Self::read_in(namespace, object)
    }
}
