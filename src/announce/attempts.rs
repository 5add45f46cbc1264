//! A job's `AttemptFailed` Events.
//!
//! A restart deletes the failed pod within a second, so a failure is taken from the pod's change, and not from the store.

use std::collections::HashMap;

use super::event_write::{Content, EventWrite, JobEvents, Plan};
use super::root_job;
use crate::api::kinds::Kind;
use crate::api::{SignedDuration, Timestamp};
use crate::facts::event::Event;
use crate::facts::job_pod::JobPod;
use crate::facts::{Change, FactId, Facts, Store, Stored};
use crate::why::attempt::{self, Attempt};
use crate::why::{LogSource, error_line, quotable};

/// A further attempt takes the Event of the oldest.
const MAX_RECORDED: u64 = 20;
/// An older failure is from before the watcher's time.
const MAX_AGE: SignedDuration = SignedDuration::from_hours(1);
const RENEWAL: SignedDuration = SignedDuration::from_mins(20);
/// How long a record is kept alive. That covers a long weekend.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(4 * 24);
const RENEWED_KEY: &str = "jobgate.dev/renewed-at";

struct Pending {
    attempt: Attempt,
    /// Until the log has been asked for.
    log_source: Option<LogSource>,
}

struct JobFailures {
    namespace: String,
    kind: Kind,
    name: String,
    pending: Vec<Pending>,
}

/// The failures that no Event in the store shows yet, by the uid of their job.
#[derive(Default)]
pub struct PendingAttempts(HashMap<String, JobFailures>);

/// A failure whose log is still to be read.
pub struct WantedLog<'a> {
    pub namespace: &'a str,
    pub source: LogSource,
    attempt: &'a mut Attempt,
}

impl WantedLog<'_> {
    /// Keeps the line with the error, or else the last.
    pub fn keep_one_line(self, log: &str) {
        let last = || error_line::lines(log).rfind(|line| !line.is_empty());
        self.attempt.log = error_line::find(log).map(|line| line.text).or_else(last).map(quotable);
    }
}

impl PendingAttempts {
    pub fn is_of_use(change: &Change) -> bool {
        match change {
            Change::Object { object, .. } => object.downcast_ref().and_then(Attempt::from_pod).is_some(),
            Change::Listed => true,
        }
    }

    pub fn note(&mut self, changes: &[Change], store: &Store, now: Timestamp) {
        for change in changes {
            if let Change::Object { namespace, object } = change {
                self.add(store, namespace, object, now);
            }
        }
        if changes.iter().any(|change| matches!(change, Change::Listed)) {
            for (namespace, pod) in store.objects(FactId::for_type::<JobPod>()) {
                self.add(store, namespace, pod, now);
            }
        }
    }

    fn add(&mut self, store: &Store, namespace: &str, object: &Stored, now: Timestamp) -> Option<()> {
        let pod: &JobPod = object.downcast_ref()?;
        let attempt = Attempt::from_pod(pod).filter(|attempt| now.duration_since(attempt.failed_at) < MAX_AGE)?;
        let job = root_job::find(store, namespace, object)?;
        let container = pod.status.containers.iter().find(|it| Some(&it.name) == attempt.container.as_ref());
        let log_source = container.map(|container| LogSource::of_last_failure(pod, container));
        let failures = self.0.entry(job.uid.clone()).or_insert_with(|| JobFailures {
            namespace: namespace.to_owned(),
            kind: job.kind,
            name: job.name.clone(),
            pending: Vec::new(),
        });
        failures.pending.push(Pending { attempt, log_source });
        Some(())
    }

    /// Leaves the first failure of each attempt that is not recorded yet, and numbers them.
    pub fn reconcile(&mut self, store: &Store, facts: &Facts<'_>) {
        self.0.retain(|uid, JobFailures { namespace, kind, name, pending }| {
            let mut last = Attempt::recorded(facts, namespace, uid).pop();
            pending.sort_by_key(|failure| failure.attempt.order());
            pending.retain_mut(|Pending { attempt, .. }| {
                let is_new = last.as_ref().is_none_or(|last| attempt.comes_after(last));
                if is_new {
                    attempt.number = last.as_ref().map_or(1, |last| last.number.saturating_add(1));
                    last = Some(attempt.clone());
                }
                is_new
            });
            pending.truncate(MAX_RECORDED as usize);
            !pending.is_empty() && store.job(namespace, kind.name, name).is_some_and(|job| job.uid == *uid)
        });
    }

    /// Each log is wanted once.
    pub fn wanted_logs(&mut self) -> Vec<WantedLog<'_>> {
        let mut wanted = Vec::new();
        for JobFailures { namespace, pending, .. } in self.0.values_mut() {
            for Pending { attempt, log_source } in pending {
                wanted.extend(log_source.take().map(|source| WantedLog { namespace, source, attempt }));
            }
        }
        wanted
    }

    /// The oldest of each job. The next follows once the store shows that one, so that no number is used twice.
    pub fn writes(&self, store: &Store, facts: &Facts<'_>) -> Vec<EventWrite> {
        let write = |JobFailures { namespace, kind, name, pending }: &JobFailures| {
            let (job, attempt) = (store.job(namespace, kind.name, name)?, &pending.first()?.attempt);
            let mut annotations = attempt.event_annotations();
            annotations.push((RENEWED_KEY, facts.now.to_string()));
            let content = Content {
                is_warning: true,
                reason: attempt::REASON,
                message: attempt.event_message(),
                count: 1,
                first_seen: attempt.failed_at,
                last_seen: attempt.failed_at,
                annotations,
            };
            let slot = attempt.number.saturating_sub(1) % MAX_RECORDED + 1;
            Some(JobEvents { facts, namespace, job }.write(&format!("attempt-{slot}"), content))
        };
        self.0.values().filter_map(write).collect()
    }
}

/// Keeps a job's records from expiring.
pub fn plan_renewals(plan: &mut Plan, events: JobEvents<'_>) {
    let now = events.facts.now;
    for event in events.facts.children::<Event>(events.namespace, &events.job.uid) {
        if Attempt::from_event(event).is_none_or(|attempt| now.duration_since(attempt.failed_at) > KEPT_FOR) {
            continue;
        }
        let renewed: Option<Timestamp> = event.annotations.get(RENEWED_KEY).and_then(|time| time.parse().ok());
        if plan.has_reached(renewed.and_then(|time| time.checked_add(RENEWAL).ok()), now) {
            plan.writes.push(events.annotate(event, RENEWED_KEY, &now.to_string()));
        }
    }
}
