//! What a finding may tell of the cluster. Whoever applies a job reads its findings, and may have no right to read
//! nodes, or anything outside the job's namespace.

use crate::api::taints::Taint;
use crate::facts::{Fact, Facts};
use crate::text::spelling::{misspelt, one_edit_away};
use crate::text::words::Plain;

/// How the keys begin whose values describe a machine. Any other label or taint may name a team or its job.
const HARDWARE_KEYS: [&str; 24] = [
    // Kubernetes and Node Feature Discovery
    "kubernetes.io/arch",
    "kubernetes.io/os",
    "node.kubernetes.io/instance-type",
    "beta.kubernetes.io/",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
    "feature.node.kubernetes.io/",
    // Makers of devices
    "nvidia.com/",
    "amd.com/",
    "gpu.intel.com/",
    "habana.ai/",
    // Google
    "google.com/tpu",
    "cloud.google.com/gke-accelerator",
    "cloud.google.com/gke-tpu-accelerator",
    "cloud.google.com/gke-tpu-topology",
    "cloud.google.com/machine-family",
    // Amazon
    "aws.amazon.com/neuron",
    "k8s.amazonaws.com/accelerator",
    "eks.amazonaws.com/instance-",
    "karpenter.k8s.aws/instance-",
    // Azure
    "kubernetes.azure.com/accelerator",
    "kubernetes.azure.com/scalesetpriority",
    "karpenter.azure.com/sku-",
    // Karpenter on any cloud
    "karpenter.sh/capacity-type",
];

pub fn describes_hardware(key: &str) -> bool {
    HARDWARE_KEYS.iter().any(|start| key.starts_with(start))
}

pub fn hides_value(taint: &Taint) -> bool {
    !describes_hardware(&taint.key) && !matches!(taint.value.as_str(), "" | "true" | "present")
}

/// A node's taint, without a value that may say whose node it is.
pub fn shown_taint(taint: &Taint) -> String {
    if hides_value(taint) { format!("{}=...:{}", Plain(&taint.key), Plain(&taint.effect)) } else { taint.to_string() }
}

/// The object that a missing one's name is a slip for.
pub fn name_meant<'f, T: Fact>(name: &str, namespace: &str, facts: &Facts<'f>) -> Option<&'f str> {
    let others = facts.some::<T>(namespace).map(|(other, _)| other).filter(|other| *other != name);
    if T::SOURCE.kind.is_namespaced { misspelt(name, others) } else { one_edit_away(name, others) }
}
