//! Events, by the object that each is about.

use super::declaration::{Fact, Source};
use crate::api::{Timestamp, kinds, timestamp};
use crate::document::Field;
use crate::text::words::clipped;

const MAX_MESSAGE: usize = 1024;

#[derive(PartialEq)]
pub struct Event {
    pub name: String,
    /// The uid of the object that it is about.
    pub regarding: String,
    pub is_warning: bool,
    pub reason: String,
    pub message: String,
    pub count: i64,
    pub last_seen: Option<Timestamp>,
}

impl Fact for Event {
    const SOURCE: Source = Source::for_diagnosis(kinds::CORE_EVENT, "To quote what controllers say about a job")
        .also_in_group(kinds::EVENT.group)
        .only_where(&["type=Warning", "reason=TriggeredScaleUp", "reason=Nominated"]);

    /// It reads both of the APIs for Events.
    fn read(event: Field<'_>) -> Self {
        let either = |core: &'static str, newer: &'static str| event.get(core).present().unwrap_or(event.get(newer));
        let (series, metadata) = (event.get("series"), event.get("metadata"));
        let times = [
            series.get("lastObservedTime"),
            either("lastTimestamp", "deprecatedLastTimestamp"),
            event.get("eventTime"),
            metadata.get("creationTimestamp"),
        ];
        Self {
            name: metadata.get("name").text().to_owned(),
            regarding: either("involvedObject", "regarding").get("uid").text().to_owned(),
            is_warning: event.get("type").text() == "Warning",
            reason: event.get("reason").text().to_owned(),
            message: clipped(either("message", "note").text(), MAX_MESSAGE).to_owned(),
            count: series.get("count").int().or(either("count", "deprecatedCount").int()).unwrap_or(1),
            last_seen: times.into_iter().find_map(timestamp),
        }
    }

    fn parent_uid(&self) -> Option<&str> {
        Some(&self.regarding)
    }
}
