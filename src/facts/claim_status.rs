//! What `why` needs to follow a pod to a claim that holds it up.

use super::claim::Claim;
use super::declaration::{Fact, Source};
use crate::api::{AccessModes, Timestamp, timestamp};
use crate::document::Field;

#[derive(PartialEq)]
pub struct ClaimStatus {
    pub uid: String,
    pub created: Option<Timestamp>,
    pub is_bound: bool,
    /// Its only access mode is ReadWriteOnce.
    pub is_for_one_node: bool,
}

impl Fact for ClaimStatus {
    const SOURCE: Source = Source::for_diagnosis(Claim::SOURCE.kind, "To find the Events about a claim");

    fn read(claim: Field<'_>) -> Self {
        let metadata = claim.get("metadata");
        Self {
            uid: metadata.get("uid").text().to_owned(),
            created: timestamp(metadata.get("creationTimestamp")),
            is_bound: claim.get("status").get("phase").text() == "Bound",
            is_for_one_node: AccessModes::read(claim.get("spec")).is_for_one_node(),
        }
    }
}
