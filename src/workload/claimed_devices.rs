//! The devices that a pod asks for through claims, or through a resource that a DeviceClass provides.

use super::model::PodSet;
use crate::api::pod_spec;
use crate::document::Field;
use crate::facts::Facts;
use crate::facts::device_claim::{DeviceClaim, DeviceClaimTemplate, DeviceRequests};
use crate::facts::device_class::DeviceClass;

/// Every class provides a resource of its own name with this prefix.
const IMPLICIT_RESOURCE: &str = "deviceclass.resource.kubernetes.io/";

#[derive(Clone, Copy)]
pub struct ClaimedDevices<'a> {
    /// The field that names the claim or its template.
    pub at: Field<'a>,
    /// All the pods use the same devices.
    pub is_shared: bool,
    pub requests: &'a DeviceRequests,
}

/// Those whose claim or template is known.
pub fn claimed_devices<'a>(set: PodSet<'a>, namespace: &str, facts: &Facts<'a>) -> Vec<ClaimedDevices<'a>> {
    let claimed = |entry: Field<'a>| {
        if let Some(at) = entry.get("resourceClaimName").filled() {
            let claim = facts.get::<DeviceClaim>(namespace, at.text()).present()?;
            return Some(ClaimedDevices { at, is_shared: true, requests: &claim.0 });
        }
        let at = entry.get("resourceClaimTemplateName").filled()?;
        let template = facts.get::<DeviceClaimTemplate>(namespace, at.text()).present()?;
        Some(ClaimedDevices { at, is_shared: false, requests: &template.0 })
    };
    set.pod.get("resourceClaims").items().filter_map(claimed).collect()
}

/// The names of the classes that stand in for a resource. A node then need not list it.
pub fn classes_providing<'a>(resource: &'a str, facts: &Facts<'a>) -> Vec<&'a str> {
    if let Some(class) = resource.strip_prefix(IMPLICIT_RESOURCE) {
        return vec![class];
    }
    if !pod_spec::is_extended(resource) {
        return Vec::new();
    }
    let provides = |class: &DeviceClass| class.extended_resource.as_deref() == Some(resource);
    facts.known::<DeviceClass>("").filter(|(_, class)| provides(class)).map(|(name, _)| name).collect()
}
