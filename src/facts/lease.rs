//! The Lease that Kruise's manager holds while it runs.

use super::{Fact, Feed, Names, Source};
use crate::api::kinds::Kind;
use crate::api::{SignedDuration, Timestamp, timestamp};
use crate::document::Field;

/// How long Kruise gets to elect its next leader. One that has just started first waits out the whole Lease.
const HANDOVER: SignedDuration = SignedDuration::from_secs(45);

#[derive(PartialEq)]
pub struct KruiseLease {
    holder: String,
    renewed: Option<Timestamp>,
    duration: SignedDuration,
}

impl Fact for KruiseLease {
    const SOURCE: Source = Source::new(
        Kind::namespaced("coordination.k8s.io", "v1", "Lease", "leases"),
        Feed::GetOnRequest,
        "To tell whether Kruise is running",
    )
    .only(Names::KruiseLease);

    fn read(lease: Field<'_>) -> Self {
        let spec = lease.get("spec");
        Self {
            holder: spec.get("holderIdentity").text_or("(between leaders)").to_owned(),
            renewed: timestamp(spec.get("renewTime")).or(timestamp(spec.get("acquireTime"))),
            duration: SignedDuration::from_secs(spec.get("leaseDurationSeconds").int().unwrap_or(15)),
        }
    }
}

impl KruiseLease {
    /// The manager that is running now, or that may be about to hand over to another.
    pub fn recent_holder(&self, now: Timestamp) -> Option<&str> {
        let age = now.duration_since(self.renewed?);
        (age < self.duration.saturating_add(HANDOVER)).then_some(&self.holder)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;

    #[test]
    fn a_manager_counts_as_running_through_its_handover() {
        let holder_at = |holder: &str, renewed: &str, second: i64| {
            let text = json!({"spec": {"holderIdentity": holder, "renewTime": renewed, "leaseDurationSeconds": 15}})
                .to_string();
            let lease = KruiseLease::read(Document::parse(text.as_bytes()).unwrap().root());
            lease.recent_holder(Timestamp::from_second(second).unwrap()).map(str::to_owned)
        };
        assert_eq!(holder_at("kruise-0", "1970-01-01T00:00:00Z", 59).unwrap(), "kruise-0");
        assert_eq!(holder_at("", "1970-01-01T00:00:00Z", 59).unwrap(), "(between leaders)");
        assert_eq!(holder_at("kruise-0", "1970-01-01T00:00:00Z", 60), None);
        assert_eq!(holder_at("kruise-0", "0001-01-01T00:00:00Z", 0), None);
    }
}
