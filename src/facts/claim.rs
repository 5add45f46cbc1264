//! PersistentVolumeClaims. What each asks for is held, and a whole spec is fetched only when a JobSet would reuse the claim.

use super::{Fact, Feed, Source};
use crate::api::kinds::Kind;
use crate::api::{AccessModes, Quantity, controller};
use crate::document::Field;

const KIND: Kind = Kind::namespaced("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims");

#[derive(PartialEq)]
pub struct Claim {
    /// The StorageClass that is yet to make its volume.
    pub awaited_class: Option<Box<str>>,
    /// The cluster has looked for a volume for it, and found none. One that is only in a file may yet find one.
    pub is_pending: bool,
    pub request: VolumeRequest,
}

/// What a claim, or a template for one, asks for.
#[derive(Clone, PartialEq)]
pub struct VolumeRequest {
    pub volume: Option<Box<str>>,
    pub is_bound: bool,
    /// `None` for the default class, and empty for none.
    pub class: Option<Box<str>>,
    pub size: Quantity,
    pub modes: AccessModes,
    pub is_block: bool,
}

impl VolumeRequest {
    pub fn read(claim: Field<'_>) -> Self {
        let spec = claim.get("spec");
        let annotated = claim.get("metadata").get("annotations").get("volume.beta.kubernetes.io/storage-class");
        Self {
            volume: spec.get("volumeName").filled().map(|name| name.text().into()),
            is_bound: claim.get("status").get("phase").text() == "Bound",
            class: annotated.str().or(spec.get("storageClassName").str()).map(Box::from),
            size: Quantity::read_resource(spec.get("resources").get("requests").get("storage")).unwrap_or_default(),
            modes: AccessModes::read(spec),
            is_block: spec.get("volumeMode").text() == "Block",
        }
    }
}

impl Fact for Claim {
    const SOURCE: Source = Source::new(KIND, Feed::Watch, "To check that the pods' claims exist and can get a volume");

    fn read(claim: Field<'_>) -> Self {
        let request = VolumeRequest::read(claim);
        let class = class_to_provision(claim.get("spec")).filter(|_| !request.is_bound);
        Self {
            awaited_class: class.map(|name| name.text().into()),
            is_pending: claim.get("status").get("phase").text() == "Pending",
            request,
        }
    }
}

/// The field of a claim's spec that names its class. A claim that picks its volume needs no class to make one.
pub fn class_to_provision(spec: Field<'_>) -> Option<Field<'_>> {
    let picks_a_volume = !spec.get("volumeName").is_empty() || spec.get("selector").exists();
    spec.get("storageClassName").filled().filter(|_| !picks_a_volume)
}

#[derive(PartialEq)]
pub struct ClaimSpec {
    pub json: String,
    pub controller_uid: Option<String>,
}

impl Fact for ClaimSpec {
    const SOURCE: Source =
        Source::new(KIND, Feed::GetOnRequest, "To compare an existing claim with a JobSet's template");

    fn read(claim: Field<'_>) -> Self {
        Self {
            json: claim.get("spec").to_json().to_string(),
            controller_uid: controller(claim.get("metadata")).map(|owner| owner.get("uid").text().to_owned()),
        }
    }
}
