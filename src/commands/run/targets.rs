//! Finding the pods that `jobgate run` is to enter, and fitting its job to them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use kube::Client;
use serde_json::{Value, json};

use crate::api::ephemeral_job::EphemeralJob;
use crate::api::jobset::label;
use crate::api::pod::Pod;
use crate::api::{Selector, Timestamp, kinds};
use crate::cluster::lease;
use crate::cluster::lookup::{self, within};
use crate::document::Document;
use crate::ephemeral::request::{self, Request};
use crate::ephemeral::targets::{self, Selection, TargetInputs};
use crate::policy::Settings;
use crate::text::words::Quoted;
use crate::workload::{self, JobName, Workload};

const BUDGET: Duration = Duration::from_secs(60);

pub enum Pods {
    Selected(Value),
    OfJob(JobName),
}

/// A job that is ready to be created.
pub struct PreparedJob {
    pub manifest: Value,
    job: EphemeralJob,
    inputs: TargetInputs,
}

impl PreparedJob {
    pub fn selection(&self) -> Selection<'_> {
        targets::select(&self.job, &self.inputs)
    }

    fn build_manifest(&mut self, request: &Request, selector: &Value) -> anyhow::Result<()> {
        self.manifest = request.manifest(selector);
        self.job = EphemeralJob::read(Document::parse(self.manifest.to_string().as_bytes())?.root());
        Ok(())
    }
}

/// Fills in the request's target container and its most pods.
pub async fn prepare_job(
    client: &Client,
    pods: &Pods,
    request: &mut Request,
    settings: &Settings,
) -> anyhow::Result<PreparedJob> {
    let namespace = request.namespace.clone();
    let mut selector = match pods {
        Pods::Selected(selector) => selector.clone(),
        Pods::OfJob(job) => selector_for(client, &namespace, job).await?,
    };
    let labels = Selector::read(Document::parse(selector.to_string().as_bytes())?.root()).to_string();
    let listing = lookup::list(client, kinds::POD, Some(&namespace), &labels, |pod| {
        Some((Arc::new(Pod::read(pod)), request::default_container(pod).map(str::to_owned)))
    });
    let found = within(BUDGET, listing).await?;
    if let Pods::OfJob(job) = pods {
        if job.kind == kinds::POD {
            ensure!(
                found.iter().all(|(pod, _)| *pod.name == job.name),
                "other pods have the same labels as {job}, so it cannot be selected alone; use `kubectl debug`"
            );
        } else if let Some(jobset) = selector["matchLabels"][label::NAME].as_str() {
            // Whatever runs as a JobSet may still have pods of an earlier attempt.
            let json = get(client, &namespace, &JobName { kind: kinds::JOBSET, name: jobset.to_owned() }).await?;
            let document = Document::parse(json.as_bytes())?;
            let uid = document.root().get("metadata").get("uid").text();
            let attempt = request::latest_attempt(jobset, uid, found.iter().map(|(pod, _)| pod.as_ref()));
            json_patch::merge(&mut selector, &attempt);
        }
    }
    // Many users may read neither the Lease nor the nodes. Kruise then shows itself by its finalizer.
    if let Ok(Some(_)) = within(BUDGET, lease::kruise_leader(client, &settings.kruise_lease)).await {
        request.suits_kruise()?;
    }
    let inputs = TargetInputs {
        pods: found.iter().map(|(pod, _)| pod.clone()).collect(),
        nodes: within(BUDGET, lookup::nodes(client)).await.ok(),
        now: Timestamp::now(),
        max_heartbeat_age: settings.max_heartbeat_age(),
        ..TargetInputs::default()
    };

    let mut prepared = PreparedJob { manifest: Value::Null, job: EphemeralJob::default(), inputs };
    prepared.build_manifest(request, &selector)?;
    let Selection { chosen, left_out } = prepared.selection();
    ensure!(chosen.len() + left_out.len() > 0, "no pod in the namespace {} matches {labels}", Quoted(&namespace));
    ensure!(!chosen.is_empty(), "the container cannot be added to any pod: {}", prepared.selection().why_left_out());
    if request.target.is_none() {
        let defaults: HashMap<&str, &str> =
            found.iter().filter_map(|(pod, default)| Some((&*pod.name, default.as_deref()?))).collect();
        request.target =
            request::common_target(chosen.iter().map(|pod| (&*pod.name, defaults.get(&*pod.name).copied())))?;
    }
    prepared.build_manifest(request, &selector)?;
    let count = prepared.selection().chosen.len();
    ensure!(count > 0, "the container cannot be added to any pod: {}", prepared.selection().why_left_out());
    // Pods that appear later must not raise the number that the user agreed to. A node may need a second pod, though.
    if !request.per_node {
        request.max_pods = Some(count);
    }
    prepared.build_manifest(request, &selector)?;
    Ok(prepared)
}

async fn get(client: &Client, namespace: &str, job: &JobName) -> anyhow::Result<String> {
    let json = within(BUDGET, lookup::get(client, job.kind, Some(namespace), &job.name)).await?;
    json.with_context(|| job.not_found(Some(namespace)))
}

/// An EphemeralJob selects only by labels, so those of a single pod stand for its name.
async fn selector_for(client: &Client, namespace: &str, job: &JobName) -> anyhow::Result<Value> {
    let kind = workload::kinds::find_in_group(job.kind.group, job.kind.name);
    let kind = kind.with_context(|| format!("{job} has no pods of its own; name another job, or use -l SELECTOR"))?;
    let json = get(client, namespace, job).await?;
    let document = Document::parse(json.as_bytes())?;
    if job.kind == kinds::POD {
        let labels = document.root().get("metadata").get("labels");
        ensure!(!labels.is_empty(), "{job} has no labels, so it cannot be selected; use `kubectl debug`");
        return Ok(json!({"matchLabels": labels}));
    }
    let selector = Workload::new(kind, document.root()).pod_selector();
    selector.with_context(|| format!("{job} has no pods yet; see `jobgate why {job} -n {namespace}`"))
}
