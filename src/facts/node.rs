//! What decides which pods a node can take. Its conditions are left out, so a heartbeat changes nothing here.

use super::{Fact, Feed, Source};
use crate::api::taints::Taint;
use crate::api::{Amounts, Labels, kinds};
use crate::document::Field;

/// GKE, EKS and AKS. Each has its own autoscaler, and turns on the ExtendedResourceToleration plugin.
const MANAGED_POOL_LABELS: [&str; 3] =
    ["cloud.google.com/gke-nodepool", "eks.amazonaws.com/nodegroup", "kubernetes.azure.com/agentpool"];

#[derive(PartialEq)]
pub struct Node {
    pub name: Box<str>,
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
    pub is_managed: bool,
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
            labels: Labels::read(metadata.get("labels")),
            taints,
            allocatable: Amounts::read(node.get("status").get("allocatable")),
            provider_hints: ProviderHints::read(node),
        }
    }
}

impl ProviderHints {
    fn read(node: Field<'_>) -> Self {
        let (labels, annotations) = (node.get("metadata").get("labels"), node.get("metadata").get("annotations"));
        let taints = node.get("spec").get("taints").each("key").map(Field::text);
        let mut keys = labels.fields().chain(annotations.fields()).map(Field::key).chain(taints);
        let is_managed = MANAGED_POOL_LABELS.into_iter().any(|key| labels.get(key).exists());
        let is_an_autoscalers = |key: &str| {
            key.contains("cluster-autoscaler")
                || key.contains("ClusterAutoscaler")
                || key.starts_with("cluster.x-k8s.io/")
        };
        Self {
            is_managed,
            has_karpenter: labels.get("karpenter.sh/nodepool").exists(),
            has_an_autoscaler: is_managed || keys.any(is_an_autoscalers),
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            is_managed: self.is_managed || other.is_managed,
            has_an_autoscaler: self.has_an_autoscaler || other.has_an_autoscaler,
            has_karpenter: self.has_karpenter || other.has_karpenter,
        }
    }
}
