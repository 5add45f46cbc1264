//! Everything that the reconciler writes. Each write names the version that it was decided on.

use std::time::Duration;

use hyper::Request;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use serde::Deserialize;
use serde_json::{Value, json};

use super::job::Context;
use crate::api::Timestamp;
use crate::api::job_status::Status;
use crate::api::pod::Pod;
use crate::cluster::lookup::{self, Error, within};
use crate::cluster::{Raw, kinds};
use crate::ephemeral::plan::Event;

pub(super) const BUDGET: Duration = Duration::from_secs(20);
/// Nothing can be cleaned up, so with Kruise gone this would only block deletion.
const KRUISE_FINALIZER: &str = "apps.kruise.io/ephemeralcontainers-cleanup";
const MAX_EVENT_BYTES: usize = 1024;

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

    /// Returns what the API server kept.
    pub async fn store(&self, status: &Status) -> Result<Stored, Error> {
        let kind = kinds::EPHEMERAL_JOB;
        // A write to the status ignores the spec.
        let job = json!({"apiVersion": kind.api_version(), "kind": kind.name, "metadata": self.job.metadata, "status": status});
        let request = kind.requests(self.namespace).replace_subresource(
            "status",
            self.name,
            &PostParams::default(),
            job.to_string().into(),
        )?;
        serde_json::from_str(&self.send("status", request).await?).map_err(|error| Error::Other(error.to_string()))
    }

    /// The version makes this happen at most once, and never to another pod of the same name. If the pod has
    /// changed or gone this does nothing, and its watch event brings the next pass.
    pub async fn inject(&self, pod: &Pod, containers: &[Value]) -> Result<(), Error> {
        let patch =
            json!({"metadata": {"resourceVersion": pod.resource_version}, "spec": {"ephemeralContainers": containers}});
        let request = kinds::POD.requests(self.namespace).patch_subresource(
            "ephemeralcontainers",
            &pod.name,
            &PatchParams::default(),
            &Patch::Strategic(patch),
        )?;
        match self.send("pod", request).await {
            Ok(_) => {
                tracing::info!(namespace = self.namespace, job = self.name, pod = &*pod.name, "added the containers")
            }
            Err(Error::Refused { code: 404 | 409, .. }) => {}
            // Admission comes before the version is compared, so a refusal may be about a pod that has the containers already.
            Err(error) => {
                let stored = within(BUDGET, lookup::pod(&self.context.client, &pod.namespace, &pod.name)).await?;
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
            self.send(
                "job",
                kinds::EPHEMERAL_JOB.requests(self.namespace).patch(self.name, &PatchParams::default(), &patch)?,
            )
            .await?;
        }
        Ok(!kruises.is_empty())
    }

    /// The status already says all of this, so an event that cannot be written is only logged.
    pub async fn publish(&self, events: &[Event]) {
        let kind = kinds::EPHEMERAL_JOB;
        for Event { is_warning, reason, message } in events {
            tracing::info!(namespace = self.namespace, job = self.name, reason, "event");
            let event = json!({
                "apiVersion": kinds::EVENT.api_version(),
                "kind": kinds::EVENT.name,
                "metadata": {"generateName": format!("{:.50}-", self.name.replace('.', "-"))},
                "regarding": {"apiVersion": kind.api_version(), "kind": kind.name, "namespace": self.namespace, "name": self.name, "uid": self.job.metadata.uid},
                "type": if *is_warning { "Warning" } else { "Normal" },
                "action": "Reconcile",
                "reason": reason,
                "note": message.get(..message.floor_char_boundary(MAX_EVENT_BYTES)),
                "eventTime": format!("{:.6}", Timestamp::now()),
                "reportingController": "jobgate.dev/reconciler",
                "reportingInstance": "leader",
            });
            let sent = async {
                self.send(
                    "event",
                    kinds::EVENT.requests(self.namespace).create(&PostParams::default(), event.to_string().into())?,
                )
                .await
            };
            if let Err(error) = sent.await {
                tracing::warn!(%error, "cannot record an event");
            }
        }
    }
}
