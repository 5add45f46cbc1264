//! StorageClasses: who makes a claim's volume, when, and where.

use super::{Fact, Feed, Source};
use crate::api::StoredTerms;
use crate::api::kinds::Kind;
use crate::document::Field;

#[derive(PartialEq)]
pub struct StorageClass {
    pub provisioner: Box<str>,
    /// A claim gets its volume only once a pod has been given a node.
    pub waits_for_a_pod: bool,
    pub nodes: StoredTerms,
    pub is_default: bool,
}

impl Fact for StorageClass {
    const SOURCE: Source = Source::new(
        Kind::cluster_wide("storage.k8s.io", "v1", "StorageClass", "storageclasses"),
        Feed::Watch,
        "To check that a new claim's StorageClass exists, and where its volumes can be",
    );

    fn read(class: Field<'_>) -> Self {
        let annotations = class.get("metadata").get("annotations");
        Self {
            provisioner: class.get("provisioner").text().into(),
            waits_for_a_pod: class.get("volumeBindingMode").text() == "WaitForFirstConsumer",
            nodes: StoredTerms::read(class.get("allowedTopologies"), "matchLabelExpressions"),
            is_default: annotations.get("storageclass.kubernetes.io/is-default-class").text() == "true",
        }
    }
}
