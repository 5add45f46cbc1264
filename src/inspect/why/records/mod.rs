//! The little that is kept of each job, pod, Event and Workload. Lists and dumps fill it alike.

mod event;
mod job;
mod pod;
mod queue;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub use event::Event;
pub use job::{BatchJob, StoredJob};
pub use pod::{Ending, Pod, Wait};
pub use queue::{Condition, QueueEntry};

use crate::api::{self, Amounts, Timestamp, controller, ephemeral_job, group_of, jobset, timestamp};
use crate::document::Field;
use crate::facts::Unread;

/// A ResourceQuota's status.
pub struct QuotaUse {
    pub name: String,
    pub hard: Amounts,
    pub used: Amounts,
}

#[derive(Default)]
pub struct Namespace {
    /// Those that a person would ask about: JobSets, EphemeralJobs, and Jobs that are no JobSet's.
    pub jobs: Vec<StoredJob>,
    /// By the uid of their JobSet, or their own if they have none.
    pub batch_jobs: HashMap<String, Vec<BatchJob>>,
    /// By the uid of their controller, which is empty if they have none.
    pub pods: HashMap<String, Vec<Pod>>,
    /// By the uid of the object that they are about.
    pub events: HashMap<String, Vec<Event>>,
    /// By the uid of their owner.
    pub queue_entries: HashMap<String, QueueEntry>,
    pub quotas: Vec<QuotaUse>,
    /// The pods as an EphemeralJob sees them. They are kept only where there is one.
    pub debug_targets: Vec<Arc<api::pod::Pod>>,
    has_an_ephemeral_job: bool,
    pub has_failed_to_provision: bool,
}

impl Namespace {
    /// From the newest to the oldest.
    pub fn events_of(&self, uid: &str) -> Vec<&Event> {
        let mut events: Vec<&Event> = self.events.get(uid).into_iter().flatten().collect();
        events.sort_by_key(|event| std::cmp::Reverse(event.last_seen));
        events
    }
}

#[derive(Default)]
pub struct Records {
    pub namespaces: BTreeMap<String, Namespace>,
    /// The newest time in any object.
    pub newest: Option<Timestamp>,
    pub unread: Unread,
}

impl Records {
    pub fn wants(api_version: &str, kind: &str) -> bool {
        matches!(
            (group_of(api_version), kind),
            ("", "Pod" | "Event" | "ResourceQuota")
                | ("events.k8s.io", "Event")
                | ("batch", "Job")
                | ("kueue.x-k8s.io", "Workload")
        ) || [(jobset::GROUP, jobset::KIND), (ephemeral_job::GROUP, ephemeral_job::KIND)]
            .contains(&(group_of(api_version), kind))
    }

    /// Takes in an object of a kind that it wants, jobs before pods. A job of which only the children matter is not `is_asked_about`.
    pub fn add(&mut self, kind: &str, object: Field<'_>, is_asked_about: bool) {
        let metadata = object.get("metadata");
        let namespace = self.namespaces.entry(metadata.get("namespace").text_or("default").to_owned()).or_default();
        let (uid, owner) = (metadata.get("uid").text(), controller(metadata));
        let owner_uid = owner.map_or("", |owner| owner.get("uid").text());
        match kind {
            "Pod" => {
                namespace.pods.entry(owner_uid.to_owned()).or_default().push(Pod::read(object));
                if namespace.has_an_ephemeral_job {
                    namespace.debug_targets.push(Arc::new(api::pod::Pod::read(object)));
                }
            }
            "Event" => {
                if let Some((about, event)) = Event::read(object) {
                    namespace.has_failed_to_provision |= event.reason == "ProvisioningFailed";
                    namespace.events.entry(about.to_owned()).or_default().push(event);
                }
            }
            "Workload" => {
                let entry = QueueEntry::read(object);
                let key = owner.map_or(uid, |owner| owner.get("uid").text()).to_owned();
                // A job that is resized has a new Workload beside its old one.
                if namespace.queue_entries.get(&key).is_none_or(|other| other.created <= entry.created) {
                    namespace.queue_entries.insert(key, entry);
                }
            }
            "ResourceQuota" => namespace.quotas.push(QuotaUse {
                name: metadata.get("name").text().to_owned(),
                hard: Amounts::read(object.get("status").get("hard")),
                used: Amounts::read(object.get("status").get("used")),
            }),
            _ => {
                let is_of_a_jobset =
                    owner.is_some_and(|owner| owner.get("kind").text() == jobset::KIND) && kind == "Job";
                if kind == "Job" {
                    let key = if is_of_a_jobset { owner_uid } else { uid };
                    namespace.batch_jobs.entry(key.to_owned()).or_default().push(BatchJob::read(object));
                }
                namespace.has_an_ephemeral_job |= kind == ephemeral_job::KIND;
                if is_asked_about {
                    namespace.jobs.push(StoredJob::read(kind, object, is_of_a_jobset));
                }
            }
        }
    }

    /// Moves `newest` on to the latest thing that the object says has happened.
    pub fn note_times_in(&mut self, object: Field<'_>) {
        let status = object.get("status");
        let of_object = [
            object.get("metadata").get("creationTimestamp"),
            object.get("lastTimestamp"),
            object.get("eventTime"),
            object.get("series").get("lastObservedTime"),
        ];
        let conditions = status
            .get("conditions")
            .items()
            .flat_map(|condition| [condition.get("lastTransitionTime"), condition.get("lastHeartbeatTime")]);
        let states = status.get("containerStatuses").each("state").flat_map(Field::fields);
        let runs = states.flat_map(|state| [state.get("startedAt"), state.get("finishedAt")]);
        self.newest = of_object.into_iter().chain(conditions).chain(runs).filter_map(timestamp).max().max(self.newest);
    }
}
