//! Dry runs of Jobs and pods, with a command's own credentials. The server never comes here.

use std::time::Duration;

use futures_util::StreamExt;
use kube::Client;
use kube::api::PostParams;
use serde_json::{Value, json};

use crate::api::kinds::{self, Kind};
use crate::api::refusal::Cause;
use crate::check::rehearsal::RehearsalJob;
use crate::cluster::lookup::{Error, unthrottled, within};
use crate::rules::preflight::rehearsal::Refusal;
use crate::text::format::OBJECT_NAME;
use crate::workload::first_pod;

/// Each dry run calls all of the cluster's webhooks.
const AT_ONCE: usize = 4;
const BUDGET: Duration = Duration::from_secs(60);

pub async fn run_trials(client: &Client, trials: Vec<RehearsalJob>) -> Vec<(RehearsalJob, Vec<Refusal>)> {
    // Anything else is not safe in a URL.
    let trials = trials.into_iter().filter(|trial| (OBJECT_NAME.accepts)(&trial.namespace));
    let answers = trials.map(|trial| async move {
        let refusals = run_trial(client, &trial).await;
        (trial, refusals)
    });
    futures_util::stream::iter(answers).buffered(AT_ONCE).collect().await
}

async fn run_trial(client: &Client, trial: &RehearsalJob) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    let job = match attempt(client, kinds::JOB, &trial.namespace, trial.job.clone()).await {
        Ok(admitted) => admitted,
        Err((cause, message)) => {
            // A policy for pods often covers Jobs too, and would be reported twice.
            let is_final = matches!(cause, Cause::Policy | Cause::Invalid);
            refusals.push(Refusal {
                child: "Job",
                path: trial.job_template.clone(),
                set: trial.set.clone(),
                cause,
                message,
            });
            if is_final {
                return refusals;
            }
            trial.job.clone()
        }
    };
    if let Err((cause, message)) = attempt(client, kinds::POD, &trial.namespace, first_pod(&job)).await {
        refusals.push(Refusal {
            child: "pod",
            path: trial.pod_template.clone(),
            set: trial.set.clone(),
            cause,
            message,
        });
    }
    refusals
}

/// The object as it would be stored. A webhook that insists on finding the owner gets one with none.
async fn attempt(client: &Client, kind: Kind, namespace: &str, mut object: Value) -> Result<Value, (Cause, String)> {
    let explain =
        |error: Error| (Cause::from_response(error.code().unwrap_or(0), &error.to_string()), error.to_string());
    match dry_run(client, kind, namespace, &object).await.map_err(explain) {
        Err((Cause::UnknownOwner, _)) => {
            json_patch::merge(&mut object, &json!({"metadata": {"ownerReferences": null}}));
            dry_run(client, kind, namespace, &object).await.map_err(explain)
        }
        answer => answer,
    }
}

async fn dry_run(client: &Client, kind: Kind, namespace: &str, object: &Value) -> Result<Value, Error> {
    let params = PostParams { dry_run: true, ..PostParams::default() };
    let send = || async {
        let request = kind.requests(Some(namespace)).create(&params, object.to_string().into_bytes())?;
        Ok(client.request::<Value>(request).await?)
    };
    within(BUDGET, unthrottled(send)).await
}
