//! What decides which pods a node can take. Its conditions are left out, so a heartbeat changes nothing here.

use super::{Fact, Feed, Source};
use crate::api::providers::{AUTOSCALER_MARKS, CLOUD_IDS, KARPENTER_POOL, ManagedService, SERVICES};
use crate::api::taints::Taint;
use crate::api::{Amounts, Labels, Timestamp, kinds, timestamp};
use crate::document::Field;

#[derive(PartialEq)]
pub struct Node {
    pub name: Box<str>,
    pub created: Option<Timestamp>,
    pub labels: Labels,
    /// A cordon is one of them.
    pub taints: Vec<Taint>,
    /// Empty until its kubelet has reported.
    pub allocatable: Amounts,
    pub provider_hints: ProviderHints,
}

/// What a node gives away about the cluster around it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ProviderHints {
    pub service: Option<&'static ManagedService>,
    pub is_in_a_cloud: bool,
    /// Something other than Karpenter made the node, and could make more.
    pub has_an_autoscaler: bool,
    pub has_karpenter: bool,
}

impl Fact for Node {
    const SOURCE: Source = Source::new(kinds::NODE, Feed::Watch, "To check that the pods can be scheduled");

    fn read(node: Field<'_>) -> Self {
        let (metadata, spec) = (node.get("metadata"), node.get("spec"));
        let mut taints = Taint::lasting(spec.get("taints"));
        taints.extend(spec.get("unschedulable").is_true().then(Taint::cordon));
        Self {
            name: metadata.get("name").text().into(),
            created: timestamp(metadata.get("creationTimestamp")),
            labels: Labels::read(metadata.get("labels")),
            taints,
            allocatable: Amounts::read(node.get("status").get("allocatable")),
            provider_hints: ProviderHints::read(node),
        }
    }
}

impl ProviderHints {
    fn read(node: Field<'_>) -> Self {
        let (metadata, spec) = (node.get("metadata"), node.get("spec"));
        let labels = metadata.get("labels").fields().map(Field::key);
        let version = node.get("status").get("nodeInfo").get("kubeletVersion").text();
        let service = SERVICES.iter().find(|service| {
            service.version_mark.is_some_and(|mark| version.contains(mark))
                || labels.clone().any(|key| key.starts_with(service.label_prefix))
        });
        let provider_id = spec.get("providerID").text();
        let is_in_a_cloud = service.is_some() || CLOUD_IDS.iter().any(|start| provider_id.starts_with(start));
        let has_karpenter = metadata.get("labels").get(KARPENTER_POOL).exists();

        let annotations = metadata.get("annotations").fields().map(Field::key);
        let mut keys = labels.chain(annotations).chain(spec.get("taints").each("key").map(Field::text));
        let is_marked = keys.any(|key| AUTOSCALER_MARKS.iter().any(|mark| key.contains(mark)));
        Self {
            service,
            is_in_a_cloud,
            has_an_autoscaler: is_marked || (is_in_a_cloud && !has_karpenter),
            has_karpenter,
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            service: self.service.or(other.service),
            is_in_a_cloud: self.is_in_a_cloud || other.is_in_a_cloud,
            has_an_autoscaler: self.has_an_autoscaler || other.has_an_autoscaler,
            has_karpenter: self.has_karpenter || other.has_karpenter,
        }
    }
}
