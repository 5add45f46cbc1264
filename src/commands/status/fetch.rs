//! Looking up a job and its pods, to see what became of it.

use std::time::Duration;

use anyhow::Context;
use kube::Client;

use crate::api::ephemeral_job::EphemeralJob;
use crate::api::jobset::label;
use crate::api::window::Window;
use crate::api::{Timestamp, kinds};
use crate::cluster::lookup::{self, within};
use crate::document::{Document, Field};
use crate::ephemeral::outcome::{EphemeralJobOutcome, StoredStatus};
use crate::ephemeral::targets::TargetInputs;
use crate::policy::Settings;
use crate::status::Outcome;
use crate::status::jobset::{JobSetOutcome, PodRun};
use crate::status::nodes::FleetResults;
use crate::workload::{JobName, JobSet};

/// For each look-up.
const BUDGET: Duration = Duration::from_secs(60);

pub async fn outcome(
    client: &Client,
    namespace: &str,
    job: &JobName,
    settings: &Settings,
    window: &Window,
) -> anyhow::Result<Outcome> {
    let JobName { kind, name } = job;
    anyhow::ensure!(
        *kind != kinds::JOB,
        "status works only for ejob/NAME or jobset/NAME; for a Job, use `jobgate why`"
    );
    let Some(json) = within(BUDGET, lookup::get(client, *kind, Some(namespace), name)).await? else {
        anyhow::bail!(job.not_found(Some(namespace)));
    };
    let document = Document::parse(json.as_bytes()).context("the job cannot be read")?;
    if *kind == kinds::JOBSET {
        jobset_outcome(client, JobSet::new(document.root()), window).await
    } else {
        ephemeral_job_outcome(client, document.root(), settings, window).await.map(Outcome::EphemeralJob)
    }
}

async fn jobset_outcome(client: &Client, jobset: JobSet<'_>, window: &Window) -> anyhow::Result<Outcome> {
    let namespace = jobset.metadata.get("namespace").str();
    let selector = format!("{}={}", label::NAME, jobset.workload().name());
    let listing = lookup::list(client, kinds::POD, namespace, &selector, |pod| PodRun::read(pod, jobset));
    let runs = within(BUDGET, listing).await?;
    Ok(Outcome::JobSet(JobSetOutcome::new(jobset, runs, window)))
}

pub async fn ephemeral_job_outcome(
    client: &Client,
    object: Field<'_>,
    settings: &Settings,
    window: &Window,
) -> anyhow::Result<EphemeralJobOutcome> {
    let job = EphemeralJob::read(object);
    let mut inputs = TargetInputs {
        now: Timestamp::now(),
        max_heartbeat_age: settings.max_heartbeat_age(),
        ..TargetInputs::default()
    };
    // A pod that has the job's containers is a target whatever its labels have become.
    inputs.pods = within(BUDGET, lookup::pods(client, &job.namespace, "")).await?;
    // Many users may not read these, and the report is only less exact without them.
    inputs.nodes = within(BUDGET, lookup::nodes(client)).await.ok();
    inputs.revisions = within(BUDGET, lookup::revisions(client, &job)).await.unwrap_or_default();
    Ok(EphemeralJobOutcome::new(&job, StoredStatus::read(object), &inputs, window))
}

pub async fn node_results(client: &Client, settings: &Settings) -> anyhow::Result<FleetResults> {
    let nodes = within(BUDGET, lookup::nodes(client)).await.context("cannot list nodes")?;
    Ok(FleetResults::new(&nodes, Timestamp::now(), settings.max_heartbeat_age()))
}
