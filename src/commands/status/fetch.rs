//! Looking up a job and its pods, to see what became of it.

use std::time::Duration;

use anyhow::Context;
use kube::Client;

use crate::api::ephemeral_job::EphemeralJob;
use crate::api::window::Window;
use crate::api::{Selector, Timestamp, kinds};
use crate::cluster::Asker;
use crate::cluster::lookup::{self, within};
use crate::document::{Document, Field};
use crate::ephemeral::outcome::{EphemeralJobOutcome, StoredStatus};
use crate::ephemeral::targets::TargetInputs;
use crate::facts::{Facts, LookUpMode, Replies, Store};
use crate::policy::Settings;
use crate::status::Outcome;
use crate::status::nodes::FleetResults;
use crate::status::workload::{PodRun, WorkloadOutcome};
use crate::workload::{self, Expansion, JobName, Workload, WorkloadKind};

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
    let Some(json) = within(BUDGET, lookup::get(client, *kind, Some(namespace), name)).await? else {
        anyhow::bail!(job.not_found(Some(namespace)));
    };
    let document = Document::parse(json.as_bytes()).context("the job cannot be read")?;
    let object = document.root();
    match workload::kinds::find_in_group(kind.group, kind.name) {
        Some(adapter) => {
            let expansion = expand(client, adapter, object, namespace).await;
            let runs = pod_runs(client, Workload::new(adapter, object), namespace).await?;
            Ok(Outcome::Workload(expansion.with_workload(|workload| WorkloadOutcome::new(workload, runs, window))))
        }
        None => ephemeral_job_outcome(client, object, settings, window).await.map(Outcome::EphemeralJob),
    }
}

/// Looks up only what the kind asks for, such as a TrainJob's runtime.
async fn expand<'a>(
    client: &Client,
    adapter: &'static dyn WorkloadKind,
    object: Field<'a>,
    namespace: &str,
) -> Expansion<'a> {
    let with_replies = |replies: &Replies| {
        let store = Store::default();
        let facts = Facts::new(&store, LookUpMode::AfterLists(replies), None, Timestamp::now());
        (workload::expand(adapter, object, namespace, &facts), facts.into_questions())
    };
    let (expansion, questions) = with_replies(&Replies::new());
    if questions.is_empty() {
        return expansion;
    }
    with_replies(&Asker::patient(client.clone(), BUDGET).ask(questions, None).await).0
}

async fn pod_runs(client: &Client, workload: Workload<'_>, namespace: &str) -> anyhow::Result<Vec<PodRun>> {
    if workload.is_kind(kinds::POD) {
        return Ok(Vec::from_iter(PodRun::read(workload.metadata.parent(), workload)));
    }
    let Some(selector) = workload.pod_selector() else { return Ok(Vec::new()) };
    let labels = Selector::read(Document::parse(selector.to_string().as_bytes())?.root()).to_string();
    let listing = lookup::list(client, kinds::POD, Some(namespace), &labels, |pod| PodRun::read(pod, workload));
    Ok(within(BUDGET, listing).await?)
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
