//! RuntimeClasses, which add to a pod's requests, node selector and tolerations.

use super::{Fact, Feed, Source};
use crate::api::kinds::Kind;
use crate::api::taints::Toleration;
use crate::api::{Amounts, Labels};
use crate::document::Field;

#[derive(PartialEq)]
pub struct RuntimeClass {
    pub overhead: Amounts,
    pub node_selector: Labels,
    pub tolerations: Vec<Toleration<'static>>,
}

impl Fact for RuntimeClass {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide("node.k8s.io", "v1", "RuntimeClass", "runtimeclasses"),
        Feed::Watch,
        "To check that the pods' RuntimeClass exists, and add its overhead and node selection",
    );

    fn read(class: Field<'_>) -> Self {
        Self {
            overhead: Amounts::read(class.get("overhead").get("podFixed")),
            node_selector: Labels::read(class.get("scheduling").get("nodeSelector")),
            tolerations: Toleration::read_all(class.get("scheduling").get("tolerations")),
        }
    }
}
