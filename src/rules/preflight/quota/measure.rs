//! What a key of a quota's `hard` counts.

use crate::api::Quantity;
use crate::api::pod_spec::{is_extended, is_hugepages};
use crate::text::words::{amount_of, counted};

#[derive(Clone, Copy, PartialEq)]
pub enum Measure<'a> {
    Requests(&'a str),
    Limits(&'a str),
    RunningPods,
    /// Finished ones too.
    StoredPods,
    Jobs,
    Services,
    /// Of one StorageClass, or of any.
    Claims(Option<&'a str>),
    Storage(Option<&'a str>),
    /// Of one DeviceClass.
    Devices(&'a str),
    DeviceClaims,
}

impl<'a> Measure<'a> {
    /// `None` for a key that nothing of a job is charged to.
    pub fn from_key(key: &'a str) -> Option<Self> {
        let is_compute = |resource: &str| matches!(resource, "cpu" | "memory" | "ephemeral-storage");
        if let Some(class) = key.strip_suffix(".storageclass.storage.k8s.io/persistentvolumeclaims") {
            return Some(Self::Claims(Some(class)));
        }
        if let Some(class) = key.strip_suffix(".storageclass.storage.k8s.io/requests.storage") {
            return Some(Self::Storage(Some(class)));
        }
        if let Some(class) = key.strip_suffix(".deviceclass.resource.k8s.io/devices") {
            return Some(Self::Devices(class));
        }
        match (key, key.split_once('.')) {
            ("pods", _) => Some(Self::RunningPods),
            ("count/pods", _) => Some(Self::StoredPods),
            ("count/jobs.batch", _) => Some(Self::Jobs),
            ("services" | "count/services", _) => Some(Self::Services),
            ("persistentvolumeclaims" | "count/persistentvolumeclaims", _) => Some(Self::Claims(None)),
            ("count/resourceclaims.resource.k8s.io", _) => Some(Self::DeviceClaims),
            ("requests.storage", _) => Some(Self::Storage(None)),
            (_, Some(("requests", name))) if is_compute(name) || is_hugepages(name) || is_extended(name) => {
                Some(Self::Requests(name))
            }
            (_, Some(("limits", name))) if is_compute(name) => Some(Self::Limits(name)),
            _ if is_compute(key) || is_hugepages(key) => Some(Self::Requests(key)),
            _ => None,
        }
    }

    /// Such as "2Gi of memory" or "4 pods".
    pub fn amount(self, amount: Quantity) -> String {
        let count = |noun| counted(amount.holds(Quantity::ONE).try_into().unwrap_or(0), noun);
        match self {
            Self::Requests(resource) => amount_of(amount, resource),
            Self::Limits(resource) => format!("a limit of {}", amount_of(amount, resource)),
            Self::Storage(_) => format!("{amount} of storage"),
            Self::RunningPods | Self::StoredPods => count("pod"),
            Self::Jobs => count("Job"),
            Self::Services => count("Service"),
            Self::Claims(_) | Self::DeviceClaims => count("claim"),
            Self::Devices(_) => count("device"),
        }
    }

    /// Whether a pod is charged for it until the pod is deleted, and not only while it runs.
    pub fn outlasts_the_run(self) -> bool {
        matches!(self, Self::StoredPods | Self::Claims(_) | Self::Storage(_))
    }
}
