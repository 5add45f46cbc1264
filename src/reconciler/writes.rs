//! Everything that the reconciler writes. Each write names the version that it was decided on.

use std::collections::BTreeMap;
use std::time::Duration;

use hyper::Request;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::ObjectList;
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::attempts::is_about_rights;
use super::context::{Context, FIELD_MANAGER};
use crate::api::ephemeral_job_status::Status;
use crate::api::kinds;
use crate::api::pod::Pod;
use crate::cluster::Raw;
use crate::cluster::event::{self, Reporter};
use crate::cluster::lookup::{self, Error, within};
use crate::ephemeral::ledger;
use crate::ephemeral::outcome::KRUISE_FINALIZER;
use crate::ephemeral::plan::Event;

pub(super) const BUDGET: Duration = Duration::from_secs(20);
/// Nothing can be cleaned up, so with Kruise gone this would only block deletion.
const REPORTER: Reporter = Reporter {
    controller: "jobgate.dev/reconciler",
    instance: "leader",
    action: "Reconcile",
    field_manager: FIELD_MANAGER,
};

/// The parts of a job that can be read however broken its spec is.
#[derive(Deserialize)]
pub(super) struct Stored {
    pub metadata: Metadata,
    #[serde(default)]
    pub status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Metadata {
    pub resource_version: String,
    pub deletion_timestamp: Option<String>,
    #[serde(default)]
    finalizers: Vec<String>,
}

/// What the API server made of a status.
pub(super) struct Written {
    pub version: String,
    pub has_runs: bool,
}

pub(super) struct Writer<'a> {
    context: &'a Context,
    job: &'a Raw,
    namespace: Option<&'a str>,
    name: &'a str,
}

impl<'a> Writer<'a> {
    pub fn new(context: &'a Context, job: &'a Raw) -> Self {
        Self {
            context,
            job,
            namespace: job.metadata.namespace.as_deref(),
            name: job.metadata.name.as_deref().unwrap_or_default(),
        }
    }

    async fn send(&self, what: &'static str, request: Request<Vec<u8>>) -> Result<String, Error> {
        self.context.metrics.writes.get_or_create(&[("target", what)]).inc();
        within(BUDGET, self.context.client.request_text(request)).await
    }

    /// Replaces the status of this version of the job.
    pub async fn store(&self, status: &Status, version: &str, is_pruned: bool) -> Result<Written, Error> {
        #[derive(Deserialize)]
        struct Answer {
            metadata: Metadata,
            status: BTreeMap<String, serde::de::IgnoredAny>,
        }
        let unreadable = |error: serde_json::Error| Error::Other(error.to_string());
        let job = self.job_with(status, version, is_pruned).map_err(unreadable)?;
        let request = kinds::EPHEMERAL_JOB.requests(self.namespace).replace_subresource(
            "status",
            self.name,
            &post_params(),
            job,
        )?;
        let answer: Answer = serde_json::from_str(&self.send("status", request).await?).map_err(unreadable)?;
        Ok(Written { version: answer.metadata.resource_version, has_runs: answer.status.contains_key("runs") })
    }

    /// The whole job, as it was sent to us. Only the status is stored, but a field that is left out loses its owners.
    fn job_with(&self, status: &Status, version: &str, is_pruned: bool) -> serde_json::Result<Vec<u8>> {
        type Fields = BTreeMap<String, Box<RawValue>>;
        let mut job: Fields = self.job.decode()?;
        if let Some(stored) = job.get_mut("metadata") {
            let mut metadata: Fields = serde_json::from_str(stored.get())?;
            metadata.insert("resourceVersion".to_owned(), to_raw_value(version)?);
            *stored = to_raw_value(&metadata)?;
        }
        let status = if is_pruned {
            let mut packed = serde_json::to_value(ledger::packed(status)?)?;
            // If this comes back, the CRD has been replaced by one that keeps records.
            json_patch::merge(&mut packed, &json!({"runs": []}));
            to_raw_value(&packed)?
        } else {
            to_raw_value(status)?
        };
        job.insert("status".to_owned(), status);
        serde_json::to_vec(&job)
    }

    /// Whether the job still exists, at this version. It asks the API server, because a watch may lag.
    pub async fn is_unchanged(&self, version: &str) -> Result<bool, Error> {
        // The reconciler's role has `list` and no `get`.
        let params = ListParams::default().fields(&format!("metadata.name={}", self.name));
        let request = kinds::EPHEMERAL_JOB.requests(self.namespace).list_metadata(&params)?;
        let found: ObjectList<Raw> = within(BUDGET, self.context.client.request(request)).await?;
        Ok(found.items.iter().any(|job| job.metadata.resource_version.as_deref() == Some(version)))
    }

    /// The version makes this happen at most once, and never to another pod of the same name. If the pod has
    /// changed or gone this does nothing, and its watch event brings the next pass.
    pub async fn inject(&self, pod: &Pod, containers: &[Value]) -> Result<(), Error> {
        let patch =
            json!({"metadata": {"resourceVersion": pod.resource_version}, "spec": {"ephemeralContainers": containers}});
        let request = kinds::POD.requests(self.namespace).patch_subresource(
            "ephemeralcontainers",
            &pod.name,
            &patch_params(),
            &Patch::Strategic(patch),
        )?;
        match self.send("pod", request).await {
            Ok(_) => {
                tracing::info!(namespace = self.namespace, job = self.name, pod = &*pod.name, "added the containers")
            }
            Err(Error::Refused { code: 404 | 409, .. }) => {}
            Err(error) if is_about_rights(&error, pod) => return Err(error),
            // Admission comes before the version is compared, so a refusal may be about a pod that has the containers already.
            Err(error) => {
                let stored = within(BUDGET, lookup::pod(&self.context.client, &pod.namespace, &pod.name)).await;
                // A refusal of this look-up is not the pod's refusal of the containers.
                let stored = stored.map_err(|failure| Error::Other(format!("{error}; and then: {failure}")))?;
                if stored.is_some_and(|stored| stored.resource_version == pod.resource_version) {
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    pub async fn delete(&self) -> Result<(), Error> {
        let preconditions = Preconditions {
            uid: self.job.metadata.uid.clone(),
            resource_version: self.job.metadata.resource_version.clone(),
        };
        let request = kinds::EPHEMERAL_JOB
            .requests(self.namespace)
            .delete(self.name, &DeleteParams::default().preconditions(preconditions))?;
        match self.send("job", request).await {
            Err(error) if error.code() != Some(404) => Err(error),
            _ => Ok(()),
        }
    }

    /// Returns whether there was one.
    pub async fn drop_kruise_finalizer(&self, stored: &Stored) -> Result<bool, Error> {
        let (kruises, others): (Vec<&String>, Vec<&String>) =
            stored.metadata.finalizers.iter().partition(|name| *name == KRUISE_FINALIZER);
        if !kruises.is_empty() {
            let patch = Patch::Merge(
                json!({"metadata": {"resourceVersion": stored.metadata.resource_version, "finalizers": others}}),
            );
            self.send("job", kinds::EPHEMERAL_JOB.requests(self.namespace).patch(self.name, &patch_params(), &patch)?)
                .await?;
        }
        Ok(!kruises.is_empty())
    }

    /// The status already says all of this, so an event that cannot be written is only logged.
    pub async fn publish(&self, events: &[Event]) {
        for event in events {
            tracing::info!(namespace = self.namespace, job = self.name, reason = event.reason, "event");
            if let Err(error) = self.create_event(event).await {
                tracing::warn!(%error, "cannot record an event");
            }
        }
    }

    async fn create_event(&self, event: &Event) -> Result<String, Error> {
        let request = REPORTER.request(&event::Event {
            kind: kinds::EPHEMERAL_JOB,
            namespace: self.namespace,
            name: self.name,
            uid: self.job.metadata.uid.as_deref(),
            is_warning: event.is_warning,
            reason: &event.reason,
            note: &event.message,
            key: None,
        })?;
        self.send("event", request).await
    }
}

fn post_params() -> PostParams {
    PostParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PostParams::default() }
}

pub(super) fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() }
}
