//! Finding the pods that `jobgate run` is to enter, and fitting its job to them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use kube::Client;
use serde_json::Value;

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
use crate::workload::JobName;

const BUDGET: Duration = Duration::from_secs(60);

pub enum Pods {
    Selected(Value),
    OfJobSet(JobName),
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
    let labels = match pods {
        Pods::Selected(selector) => {
            Selector::read(Document::parse(selector.to_string().as_bytes())?.root()).to_string()
        }
        Pods::OfJobSet(jobset) => format!("{}={}", label::NAME, jobset.name),
    };
    let listing = lookup::list(client, kinds::POD, Some(&namespace), &labels, |pod| {
        Some((Arc::new(Pod::read(pod)), request::default_container(pod).map(str::to_owned)))
    });
    let found = within(BUDGET, listing).await?;
    let selector = match pods {
        Pods::Selected(selector) => selector.clone(),
        Pods::OfJobSet(jobset) => {
            let json = within(BUDGET, lookup::get(client, jobset.kind, Some(&namespace), &jobset.name)).await?;
            let json = json.with_context(|| jobset.not_found(Some(&namespace)))?;
            let document = Document::parse(json.as_bytes())?;
            let uid = document.root().get("metadata").get("uid").text();
            request::latest_attempt(&jobset.name, uid, found.iter().map(|(pod, _)| pod.as_ref()))
        }
    };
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
    // Pods that appear later must not raise the number that the user agreed to. A node may need a second pod, though.
    if !request.per_node {
        request.max_pods = Some(chosen.len());
    }
    prepared.build_manifest(request, &selector)?;
    Ok(prepared)
}
