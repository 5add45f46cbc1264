//! Kueue's ResourceFlavors, each of which stands for some nodes.

use super::{Fact, Feed, Source};
use crate::api::taints::{Taint, Toleration};
use crate::api::{Labels, kueue};
use crate::document::Field;

#[derive(PartialEq)]
pub struct ResourceFlavor {
    pub name: String,
    /// Kueue adds these to the pods' node selector, and the tolerations to theirs.
    pub node_labels: Labels,
    pub tolerations: Vec<Toleration<'static>>,
    pub node_taints: Vec<Taint>,
    pub topology: Option<String>,
}

impl Fact for ResourceFlavor {
    const SOURCE: Source = Source::new(
        kueue::cluster_wide("ResourceFlavor", "resourceflavors"),
        Feed::Watch,
        "To see which nodes a queue sends pods to",
    );

    fn read(flavor: Field<'_>) -> Self {
        let spec = flavor.get("spec");
        Self {
            name: flavor.get("metadata").get("name").text().to_owned(),
            node_labels: Labels::read(spec.get("nodeLabels")),
            tolerations: Toleration::read_all(spec.get("tolerations")),
            node_taints: Taint::lasting(spec.get("nodeTaints")),
            topology: spec.get("topologyName").filled().map(|name| name.text().to_owned()),
        }
    }
}
