//! Events, by the object that each is about.

use super::declaration::{Fact, Source};
use crate::api::{Labels, Timestamp, kinds, timestamp};
use crate::document::Field;
use crate::text::words::clipped;

const MAX_MESSAGE: usize = 1024;

/// The reporter of the Events that `jobgate watch` writes.
pub const WATCHER: &str = "jobgate-watcher";
/// The reason of the Events in which the webhook repeats its warnings.
pub const ADMISSION_WARNING: &str = "AdmissionWarning";
/// The reason of the scheduler's Event about a pod that it preempts.
pub const PREEMPTED: &str = "Preempted";

#[derive(PartialEq)]
pub struct Event {
    pub name: String,
    /// The uid of the object that it is about.
    pub regarding: String,
    /// That object, as `Kind/name`.
    pub regarding_title: String,
    /// The part of that object, such as `spec.containers{main}`. Empty for all of it.
    pub field_path: String,
    /// The component that wrote it.
    pub reporter: String,
    pub is_warning: bool,
    pub reason: String,
    pub message: String,
    pub count: i64,
    pub first_seen: Option<Timestamp>,
    pub last_seen: Option<Timestamp>,
    /// Only for an Event from `jobgate watch`, which keeps there what it will read back.
    pub annotations: Labels,
}

impl Fact for Event {
    const SOURCE: Source = Source::for_diagnosis(kinds::CORE_EVENT, "To quote what controllers say about a job")
        .also_in_group(kinds::EVENT.group)
        .only_where(&[
            "type=Warning",
            "reason=TriggeredScaleUp",
            "reason=NotTriggerScaleUp",
            "reason=Nominated",
            "reason=Preempted",
            "reason=Killing",
            "reason=SuccessfulAttachVolume",
            "reason=Recovered",
        ]);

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
        let starts = [
            either("firstTimestamp", "deprecatedFirstTimestamp"),
            event.get("eventTime"),
            metadata.get("creationTimestamp"),
        ];
        let regarding = either("involvedObject", "regarding");
        let reporter =
            either("reportingComponent", "reportingController").text_or(event.get("source").get("component").text());
        Self {
            name: metadata.get("name").text().to_owned(),
            regarding: regarding.get("uid").text().to_owned(),
            regarding_title: format!("{}/{}", regarding.get("kind").text(), regarding.get("name").text()),
            field_path: regarding.get("fieldPath").text().to_owned(),
            reporter: reporter.to_owned(),
            annotations: if reporter == WATCHER {
                Labels::read(metadata.get("annotations"))
            } else {
                Labels::default()
            },
            is_warning: event.get("type").text() == "Warning",
            reason: event.get("reason").text().to_owned(),
            message: clipped(either("message", "note").text(), MAX_MESSAGE).to_owned(),
            count: series.get("count").int().or(either("count", "deprecatedCount").int()).unwrap_or(1),
            first_seen: starts.into_iter().find_map(timestamp),
            last_seen: times.into_iter().find_map(timestamp),
        }
    }

    fn parent_uid(&self) -> Option<&str> {
        Some(&self.regarding)
    }
}

impl Event {
    pub fn is_from_jobgate(&self) -> bool {
        self.reporter == WATCHER || self.reason == ADMISSION_WARNING
    }

    pub fn is_about_container(&self, name: &str) -> bool {
        self.field_path.split_once('{').is_none_or(|(_, rest)| rest.strip_suffix('}') == Some(name))
    }
}
