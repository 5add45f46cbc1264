//! One write to an Event on a job. It uses the core API, since the newer one cannot change an Event's message.

use serde_json::{Map, Value, json};

use crate::api::{Timestamp, kinds};
use crate::facts::Facts;
use crate::facts::event::{Event, WATCHER};
use crate::facts::stored_job::StoredJob;

#[derive(Debug)]
pub struct EventWrite {
    pub namespace: String,
    pub name: String,
    /// The store has no Event of this name, so it is created, and not patched.
    pub is_new: bool,
    pub body: Value,
}

/// What an Event says.
pub struct Content {
    pub is_warning: bool,
    pub reason: &'static str,
    pub message: String,
    pub count: u64,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    pub annotations: Vec<(&'static str, String)>,
}

/// The few Events that a job can have, each under a name of its own.
#[derive(Clone, Copy)]
pub struct JobEvents<'a> {
    pub facts: &'a Facts<'a>,
    pub namespace: &'a str,
    pub job: &'a StoredJob,
}

impl<'a> JobEvents<'a> {
    fn name(self, suffix: &str) -> String {
        format!("{:.63}.{}.{suffix}", self.job.name, self.job.uid)
    }

    pub fn stored(self, suffix: &str) -> Option<&'a Event> {
        self.facts.get::<Event>(self.namespace, &self.name(suffix)).present()
    }

    pub fn write(self, suffix: &str, content: Content) -> EventWrite {
        let (namespace, name, job) = (self.namespace, self.name(suffix), self.job);
        let annotations: Map<String, Value> =
            content.annotations.into_iter().map(|(key, value)| (key.to_owned(), value.into())).collect();
        let body = json!({
            "apiVersion": kinds::CORE_EVENT.api_version(),
            "kind": kinds::CORE_EVENT.name,
            "metadata": {"name": name, "annotations": annotations},
            "involvedObject": {
                "apiVersion": job.kind.api_version(), "kind": job.kind.name, "namespace": namespace, "name": job.name, "uid": job.uid,
            },
            "type": if content.is_warning { "Warning" } else { "Normal" },
            "reason": content.reason,
            "message": content.message,
            "count": content.count,
            "firstTimestamp": format!("{:.0}", content.first_seen),
            "lastTimestamp": format!("{:.0}", content.last_seen),
            "source": {"component": WATCHER},
            "reportingComponent": WATCHER,
        });
        EventWrite { namespace: namespace.to_owned(), name, is_new: self.stored(suffix).is_none(), body }
    }

    /// Changes one annotation of a stored Event. Any change restarts its time to live.
    pub fn annotate(self, event: &Event, key: &str, value: &str) -> EventWrite {
        let body = json!({"metadata": {"annotations": {key: value}}});
        EventWrite { namespace: self.namespace.to_owned(), name: event.name.clone(), is_new: false, body }
    }
}

/// The writes that are due for one job, and when the next will be.
#[derive(Default)]
pub struct Plan {
    pub writes: Vec<EventWrite>,
    pub next: Option<Timestamp>,
}

impl Plan {
    pub fn come_back_at(&mut self, time: Option<Timestamp>) {
        self.next = self.next.into_iter().chain(time).min();
    }

    /// Whether `time` has come. If not, it is noted.
    pub fn has_reached(&mut self, time: Option<Timestamp>, now: Timestamp) -> bool {
        let is_ahead = time.is_some_and(|time| time > now);
        self.come_back_at(time.filter(|_| is_ahead));
        !is_ahead
    }
}
