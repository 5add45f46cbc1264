//! Kueue's AdmissionChecks.

use super::{Fact, Feed, Source};
use crate::api::kueue;
use crate::document::Field;

#[derive(PartialEq)]
pub struct AdmissionCheck {
    pub is_active: bool,
    /// MultiKueue sends the job to another cluster.
    pub is_multi_cluster: bool,
    /// It asks an autoscaler for all of the job's nodes.
    pub is_provisioning_request: bool,
}

impl Fact for AdmissionCheck {
    const SOURCE: Source = Source::new(
        kueue::cluster_wide("AdmissionCheck", "admissionchecks"),
        Feed::Watch,
        "To check that a queue's checks exist and are active",
    );

    fn read(check: Field<'_>) -> Self {
        let says_active =
            |condition: Field<'_>| condition.get("type").text() == "Active" && condition.get("status").text() == "True";
        Self {
            is_active: check.get("status").get("conditions").items().any(says_active),
            is_multi_cluster: check.get("spec").get("controllerName").text() == "kueue.x-k8s.io/multikueue",
            is_provisioning_request: check.get("spec").get("controllerName").text()
                == "kueue.x-k8s.io/provisioning-request",
        }
    }
}
