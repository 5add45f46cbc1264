//! Nodes' conditions. Their heartbeats change too often to be worth a watch.

use super::{Fact, Feed, Source};
use crate::api::kinds;
pub use crate::api::node::NodeHealth;
use crate::document::Field;

impl Fact for NodeHealth {
    const SOURCE: Source =
        Source::new(kinds::NODE, Feed::ListOnRequest, "To say on a dry run which pods an EphemeralJob leaves out")
            .complete_in_manifests();

    fn read(object: Field<'_>) -> Self {
        Self::read(object)
    }
}
