//! Records warnings as Events, for those who never see kubectl's output. No request waits for any of this.

use std::sync::{Arc, Once};
use std::time::Duration;

use hyper::Request;
use kube::Client;
use kube::api::GetParams;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;
use tokio::sync::{Mutex, Semaphore};
use tokio::time::{Interval, MissedTickBehavior, interval, sleep};

use super::warned_job::WarnedJob;
use crate::cluster::event::{Event, Reporter};
use crate::cluster::lookup::{Error, within};
use crate::document::Document;
use crate::facts::event::ADMISSION_WARNING;
use crate::runtime::Labels;

const MAX_WAITING: usize = 500;
const TIME_BETWEEN_CALLS: Duration = Duration::from_millis(100);
const BUDGET: Duration = Duration::from_secs(10);
/// Before each look for the object. Together they outlast the 30 s that another webhook may take.
const PAUSES: [Duration; 4] =
    [Duration::from_millis(500), Duration::from_secs(2), Duration::from_secs(8), Duration::from_secs(22)];
const REPORTER: Reporter =
    Reporter { controller: "jobgate.dev/webhook", instance: "webhook", action: "Admit", field_manager: "jobgate" };

pub struct Recorder {
    client: Client,
    queue_slots: Arc<Semaphore>,
    rate_limit: Mutex<Interval>,
    outcomes: Family<Labels<1>, Counter>,
    missing_right: Once,
}

impl Recorder {
    pub fn register(registry: &mut Registry, client: Client) -> Arc<Self> {
        let outcomes = Family::<Labels<1>, Counter>::default();
        registry.register(
            "warned_jobs",
            "Jobs admitted with warnings, by what happened to their Events",
            outcomes.clone(),
        );
        let mut rate_limit = interval(TIME_BETWEEN_CALLS);
        rate_limit.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let queue_slots = Arc::new(Semaphore::new(MAX_WAITING));
        Arc::new(Self { client, queue_slots, rate_limit: Mutex::new(rate_limit), outcomes, missing_right: Once::new() })
    }

    /// Each job waits by itself, so one that is never stored holds up no other.
    pub(super) fn enqueue(self: &Arc<Self>, job: WarnedJob) {
        let Ok(slot) = Arc::clone(&self.queue_slots).try_acquire_owned() else { return self.count("dropped") };
        let recorder = Arc::clone(self);
        tokio::spawn(async move {
            let outcome = recorder.record(&job).await.unwrap_or_else(|error| {
                recorder.log_failure(&job, &error);
                "failed"
            });
            recorder.count(outcome);
            drop(slot);
        });
    }

    async fn record(&self, job: &WarnedJob) -> Result<&'static str, Error> {
        if !self.await_storage(job).await? {
            return Ok("not-stored");
        }
        for note in &job.notes {
            let request = REPORTER.request(&Event {
                kind: job.kind,
                namespace: job.namespace.as_deref(),
                name: &job.name,
                uid: Some(&job.uid),
                is_warning: true,
                reason: ADMISSION_WARNING,
                note,
                key: Some(job.key(note)),
            })?;
            match self.send(request).await {
                Ok(_) | Err(Error::Refused { code: 409, .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok("recorded")
    }

    /// Another webhook, a quota or a name that is taken may still stop what jobgate has admitted.
    async fn await_storage(&self, job: &WarnedJob) -> Result<bool, Error> {
        let mut answer = Ok(false);
        for pause in PAUSES {
            sleep(pause).await;
            answer = self.is_stored(job).await;
            if matches!(answer, Ok(true) | Err(Error::Refused { code: 403, .. })) {
                break;
            }
        }
        answer
    }

    async fn is_stored(&self, job: &WarnedJob) -> Result<bool, Error> {
        let request = job.kind.requests(job.namespace.as_deref()).get_metadata(&job.name, &GetParams::default())?;
        let json = match self.send(request).await {
            Err(Error::Refused { code: 404, .. }) => return Ok(false),
            answer => answer?,
        };
        let stored = Document::parse(json.as_bytes()).map_err(|error| Error::Other(error.to_string()))?;
        Ok(job.is_stored_in(stored.root().get("metadata")))
    }

    async fn send(&self, request: Request<Vec<u8>>) -> Result<String, Error> {
        self.rate_limit.lock().await.tick().await;
        within(BUDGET, self.client.request_text(request)).await
    }

    fn count(&self, outcome: &'static str) {
        self.outcomes.get_or_create(&[("outcome", outcome)]).inc();
    }

    fn log_failure(&self, job: &WarnedJob, error: &Error) {
        // A full quota and a namespace that is being deleted answer 403 too.
        if matches!(error, Error::Refused { code: 403, message } if message.contains(" cannot ")) {
            self.missing_right.call_once(
                || tracing::warn!(%error, "a permission is missing, so warnings are not recorded as Events"),
            );
        } else {
            tracing::warn!(namespace = job.namespace, name = job.name, %error, "cannot record an event");
        }
    }
}
