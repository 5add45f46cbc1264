use crate::api::{Timestamp, timestamp};
use crate::document::Field;
use crate::inspect::why::Evidence;
use crate::text::words::clipped;

pub struct Event {
    name: String,
    pub reason: String,
    pub message: String,
    pub count: i64,
    pub last_seen: Option<Timestamp>,
}

impl Event {
    /// The only Events of type Normal that are kept: the Cluster Autoscaler's and Karpenter's word that a node is coming.
    pub const SCALE_UP: [&str; 2] = ["TriggeredScaleUp", "Nominated"];

    /// With the uid of what it is about. It reads both of the APIs for Events.
    pub fn read(object: Field<'_>) -> Option<(&str, Self)> {
        let first = |keys: &[&'static str]| keys.iter().find_map(|key| object.get(key).present());
        let reason = object.get("reason").text();
        if object.get("type").text() != "Warning" && !Self::SCALE_UP.contains(&reason) {
            return None;
        }
        let (series, metadata) = (object.get("series"), object.get("metadata"));
        let times = [
            series.get("lastObservedTime"),
            object.get("lastTimestamp"),
            object.get("deprecatedLastTimestamp"),
            object.get("eventTime"),
            metadata.get("creationTimestamp"),
        ];
        let event = Self {
            name: metadata.get("name").text().to_owned(),
            reason: reason.to_owned(),
            message: clipped(first(&["message", "note"]).map_or("", Field::text), 1024).to_owned(),
            count: series
                .get("count")
                .present()
                .or(first(&["count", "deprecatedCount"]))
                .and_then(Field::int)
                .unwrap_or(1),
            last_seen: times.into_iter().find_map(timestamp),
        };
        Some((first(&["involvedObject", "regarding"])?.get("uid").text(), event))
    }

    pub fn evidence(&self) -> Evidence {
        let times = if self.count > 1 { format!(", {} times", self.count) } else { String::new() };
        Evidence::new("Event", &self.name, &format!("{}{times}: {}", self.reason, self.message))
    }
}
