//! The volumes that a pod gets through claims, and who can use each at the same time.

use std::borrow::Cow;

use super::model::PodSet;
use crate::api::pod_spec;
use crate::api::storage_drivers::{DISK_DRIVERS, NETWORK_DRIVER_MARKS, NODE_LOCAL_DRIVERS};
use crate::document::Field;
use crate::facts::claim::{Claim, VolumeRequest};
use crate::facts::storage_class::StorageClass;
use crate::facts::volume::{CsiDriver, Volume};
use crate::facts::{Completeness, Facts};

pub struct ClaimedVolume<'a> {
    /// The field that names the claim, or its template.
    pub at: Field<'a>,
    /// For a claim that each pod has of its own, the name of the pod's volume.
    pub name: Cow<'a, str>,
    pub is_shared: bool,
    pub request: Cow<'a, VolumeRequest>,
    pub binding: Binding<'a>,
}

#[derive(Clone, Copy)]
pub enum Binding<'a> {
    Volume(&'a Volume),
    /// It has no volume yet, and this class finds or makes one.
    Class(&'a str, &'a StorageClass),
    /// It has no volume yet, and takes only one that has no class.
    NoClass,
    Unknown,
}

/// Who can use a volume at the same time.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    OnePod,
    /// It is on one node, and the scheduler knows.
    LocalToANode,
    /// It attaches to one node at a time, and the scheduler does not know.
    AttachedToANode,
    Anyone,
}

/// Those whose claim is known, or is made from the job itself.
pub(super) fn claimed_volumes<'a>(set: PodSet<'a>, namespace: &str, facts: &Facts<'a>) -> Vec<ClaimedVolume<'a>> {
    let existing =
        |name: &str| facts.get::<Claim>(namespace, name).present().map(|claim| Cow::Borrowed(&claim.request));
    let mut all = Vec::new();
    let mut add = |at: Field<'a>, name: Cow<'a, str>, is_shared: bool, request: Cow<'a, VolumeRequest>| {
        all.push(ClaimedVolume { at, name, is_shared, binding: binding(&request, facts), request });
    };
    for volume in set.pod.get("volumes").items() {
        if let Some(name) = volume.get("persistentVolumeClaim").get("claimName").filled() {
            if let Some(request) = existing(name.text()) {
                add(name, name.text().into(), true, request);
            }
        } else if let Some(template) = volume.get("ephemeral").get("volumeClaimTemplate").present() {
            add(template, volume.get("name").text().into(), false, Cow::Owned(VolumeRequest::read(template)));
        }
    }
    for own in set.workload.claims() {
        let volume_name = own.template.get("metadata").get("name").text();
        if pod_spec::mounted_volumes(set.pod).any(|mounted| mounted == volume_name) {
            let request = existing(&own.name).unwrap_or_else(|| Cow::Owned(VolumeRequest::read(own.template)));
            add(own.template, own.name.into(), true, request);
        }
    }
    all
}

fn binding<'a>(request: &VolumeRequest, facts: &Facts<'a>) -> Binding<'a> {
    if let Some(volume) = &request.volume {
        return facts.get::<Volume>("", volume).present().map_or(Binding::Unknown, Binding::Volume);
    }
    if request.is_bound {
        return Binding::Unknown;
    }
    if request.class.as_deref() == Some("") {
        return Binding::NoClass;
    }
    let is_its_class =
        |name: &str, class: &StorageClass| request.class.as_deref().map_or(class.is_default, |own| own == name);
    let mut classes = facts.known::<StorageClass>("").filter(|(name, class)| is_its_class(name, class));
    match (classes.next(), classes.next()) {
        (Some((name, class)), None) => Binding::Class(name, class),
        _ => Binding::Unknown,
    }
}

impl<'a> ClaimedVolume<'a> {
    pub fn driver(&self) -> Option<&'a str> {
        match self.binding {
            Binding::Volume(volume) => volume.csi_driver.as_deref(),
            Binding::Class(_, class) => Some(&class.provisioner),
            Binding::NoClass | Binding::Unknown => None,
        }
    }

    pub fn sharing(&self, facts: &Facts<'_>) -> Sharing {
        let is_attached = match self.binding {
            _ if !self.is_shared => false,
            _ if self.request.modes.is_for_one_pod() => return Sharing::OnePod,
            Binding::Class(_, class) if NODE_LOCAL_DRIVERS.contains(&&*class.provisioner) => {
                return if self.request.modes.is_for_one_node() { Sharing::LocalToANode } else { Sharing::Anyone };
            }
            Binding::Class(_, class) => {
                self.request.modes.is_for_one_node() && attaches(&class.provisioner, facts).unwrap_or(false)
            }
            // The attach controller goes by the volume's modes, and attaches a CSI volume unless it is told not to.
            Binding::Volume(volume) => {
                let by_default = || facts.completeness::<CsiDriver>("") == Completeness::Known;
                let by_driver = |driver: &str| attaches(driver, facts).unwrap_or_else(by_default);
                volume.modes.is_for_one_node()
                    && (volume.is_built_in_disk || volume.csi_driver.as_deref().is_some_and(by_driver))
            }
            Binding::NoClass | Binding::Unknown => false,
        };
        if is_attached { Sharing::AttachedToANode } else { Sharing::Anyone }
    }
}

/// `None` if neither the cluster nor the driver's name says.
fn attaches(driver: &str, facts: &Facts<'_>) -> Option<bool> {
    if let Some(known) = facts.known_named::<CsiDriver>("", driver) {
        return Some(known.attaches);
    }
    if DISK_DRIVERS.contains(&driver) {
        return Some(true);
    }
    NETWORK_DRIVER_MARKS.iter().any(|mark| driver.contains(mark)).then_some(false)
}
