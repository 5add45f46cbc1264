//! PersistentVolumeClaims. Every name is held, and a spec is fetched only when a JobSet would reuse the claim.

use super::{Fact, Feed, Source};
use crate::api::controller;
use crate::api::kinds::Kind;
use crate::document::Field;

const KIND: Kind = Kind::namespaced("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims");

#[derive(PartialEq)]
pub struct Claim;

impl Fact for Claim {
    const SOURCE: Source =
        Source::new(KIND, Feed::WatchMetadata, "To check that the pods' claims exist").complete_in_manifests();

    fn read(_: Field<'_>) -> Self {
        Self
    }
}

#[derive(PartialEq)]
pub struct ClaimSpec {
    pub json: String,
    pub controller_uid: Option<String>,
}

impl Fact for ClaimSpec {
    const SOURCE: Source =
        Source::new(KIND, Feed::GetOnRequest, "To compare an existing claim with a JobSet's template")
            .complete_in_manifests();

    fn read(claim: Field<'_>) -> Self {
        Self {
            json: claim.get("spec").to_json().to_string(),
            controller_uid: controller(claim.get("metadata")).map(|owner| owner.get("uid").text().to_owned()),
        }
    }
}
