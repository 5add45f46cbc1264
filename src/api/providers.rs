//! What is known of clouds, autoscalers and makers of devices, from their documentation and source.

use super::node_selector::{HOSTNAME, NAME_KEY};

pub const KARPENTER_POOL: &str = "karpenter.sh/nodepool";

/// A managed Kubernetes service. Each turns on the ExtendedResourceToleration plugin.
#[derive(PartialEq)]
pub struct ManagedService {
    /// How the keys of its own node labels begin.
    pub label_prefix: &'static str,
    /// A part of its kubelets' version.
    pub version_mark: Option<&'static str>,
    /// It gives a pod that selects nodes by one of these labels a toleration for the taint of the same key.
    pub tolerated_selectors: &'static [&'static str],
}

pub static SERVICES: [ManagedService; 3] = [
    ManagedService {
        label_prefix: "cloud.google.com/gke-",
        version_mark: Some("-gke."),
        tolerated_selectors: &["cloud.google.com/compute-class", "kubernetes.io/arch"],
    },
    ManagedService { label_prefix: "eks.amazonaws.com/", version_mark: Some("-eks-"), tolerated_selectors: &[] },
    ManagedService { label_prefix: "kubernetes.azure.com/", version_mark: None, tolerated_selectors: &[] },
];

/// How a node's `providerID` begins where machines can be had on demand.
pub const CLOUD_IDS: [&str; 14] = [
    "aws:",
    "azure:",
    "gce:",
    "oci:",
    "ocid1.",
    "ibm:",
    "alicloud:",
    "openstack:",
    "digitalocean:",
    "linode:",
    "hcloud:",
    "scaleway:",
    "nebius:",
    "vultr:",
];

/// Parts of the keys that an autoscaler or a machine API leaves in a node's labels, annotations and taints.
pub const AUTOSCALER_MARKS: [&str; 4] =
    ["cluster-autoscaler", "ClusterAutoscaler", "cluster.x-k8s.io/", "machine.openshift.io/"];

/// A pod with an annotation whose key ends so runs on nodes that were ordered for it.
pub const CONSUMES_PROVISIONING_REQUEST: &str = "/consume-provisioning-request";

/// Karpenter reads the first key of each pair as the second.
const KARPENTER_ALIASES: [(&str, &str); 8] = [
    ("beta.kubernetes.io/arch", "kubernetes.io/arch"),
    ("beta.kubernetes.io/os", "kubernetes.io/os"),
    ("beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
    ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("topology.ebs.csi.aws.com/zone", "topology.kubernetes.io/zone"),
    ("topology.disk.csi.azure.com/zone", "topology.kubernetes.io/zone"),
    ("topology.gke.io/zone", "topology.kubernetes.io/zone"),
];

pub fn unaliased(key: &str) -> &str {
    KARPENTER_ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key, |(_, meant)| meant)
}

/// Labels that a pool at zero nodes may have although no node has them. A slip for one is still a slip.
pub const WELL_KNOWN_LABELS: [&str; 10] = [
    "cloud.google.com/gke-accelerator",
    "cloud.google.com/gke-nodepool",
    "cloud.google.com/gke-tpu-accelerator",
    "cloud.google.com/gke-tpu-topology",
    "eks.amazonaws.com/nodegroup",
    "kubernetes.azure.com/accelerator",
    "kubernetes.azure.com/agentpool",
    "node.kubernetes.io/instance-type",
    "nvidia.com/gpu.product",
    KARPENTER_POOL,
];

/// Whole devices, which a device plugin lists on its node and a queue has quota for.
pub const ACCELERATORS: [&str; 5] =
    ["nvidia.com/gpu", "amd.com/gpu", "google.com/tpu", "aws.amazon.com/neuron", "habana.ai/gaudi"];

/// Those of which a training process takes one.
pub const GPUS: [&str; 2] = ["nvidia.com/gpu", "amd.com/gpu"];

pub const TPU: &str = "google.com/tpu";
/// The node label with the shape of a slice, such as 4x4.
pub const TPU_TOPOLOGY: &str = "cloud.google.com/gke-tpu-topology";
/// The annotation with which a job takes a part of a slice.
pub const TPU_SUBSLICE: &str = "cloud.google.com/gke-tpu-slice-topology";

/// How the resources begin that another scheduler counts itself. Its webhook hands it the pods that request one.
const SCHEDULER_RESOURCES: [&str; 9] = [
    // HAMi
    "nvidia.com/gpumem",
    "nvidia.com/gpucores",
    "nvidia.com/priority",
    "hygon.com/dcu",
    "cambricon.com/mlu.smlu",
    "iluvatar.ai/vcuda",
    // Others that share GPUs
    "volcano.sh/",
    "koordinator.sh/",
    "tencent.com/vcuda",
];

pub fn is_counted_by_another_scheduler(resource: &str) -> bool {
    SCHEDULER_RESOURCES.iter().any(|start| resource.starts_with(start))
}

/// This CSI driver can create Secrets when a pod mounts its volume.
pub const SECRETS_STORE_DRIVER: &str = "secrets-store.csi.k8s.io";

/// What the nodes with one value of a label have in common, from the most to the least.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum LabelScope {
    /// They are one node.
    Node,
    /// They are made from one template, with one size.
    Pool,
    /// They serve one purpose, and so have the same taints. Their sizes may differ.
    Purpose,
    /// Any pool may have such nodes.
    Shared,
}

const SHARED_LABELS: [&str; 13] = [
    "kubernetes.io/os",
    "kubernetes.io/arch",
    "topology.",
    "karpenter.sh/capacity-type",
    "eks.amazonaws.com/capacityType",
    "eks.amazonaws.com/compute-type",
    "cloud.google.com/gke-spot",
    "cloud.google.com/gke-preemptible",
    "cloud.google.com/gke-provisioning",
    "cloud.google.com/machine-family",
    "kubernetes.azure.com/mode",
    "kubernetes.azure.com/scalesetpriority",
    "node-role.kubernetes.io/worker",
];

/// How the keys end that name a pool or a machine type. They cover each cloud's key, and most that admins choose.
const POOL_LABEL_ENDINGS: [&str; 6] =
    ["pool", "pool-name", "nodegroup", "node-group", "nodegroup-name", "instance-type"];

impl LabelScope {
    pub fn for_key(key: &str) -> Self {
        let key = unaliased(key);
        if key == NAME_KEY || key == HOSTNAME {
            Self::Node
        } else if SHARED_LABELS.iter().any(|start| key.starts_with(start)) {
            Self::Shared
        } else if key != KARPENTER_POOL && POOL_LABEL_ENDINGS.iter().any(|end| key.ends_with(end)) {
            Self::Pool
        } else {
            Self::Purpose
        }
    }
}
