//! Kueue's Topologies.

use super::{Fact, Feed, Source};
use crate::api::kueue;
use crate::document::Field;

#[derive(PartialEq)]
pub struct Topology {
    /// Node label keys, the widest first.
    pub levels: Vec<String>,
}

impl Fact for Topology {
    const SOURCE: Source = Source::new(
        kueue::cluster_wide("Topology", "topologies").also_in(&["v1beta1", "v1alpha1"]),
        Feed::Watch,
        "To check the topology level that a job asks for",
    );

    fn read(topology: Field<'_>) -> Self {
        Self { levels: topology.get("spec").get("levels").each("nodeLabel").map(|key| key.text().to_owned()).collect() }
    }
}
