//! Runs EphemeralJobs by carrying out `ephemeral::plan`. It is its own process, apart from the webhook.

mod attempts;
mod caches;
mod context;
mod job;
mod metrics;
mod node_conditions;
pub mod replica;
mod writes;

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use kube::runtime::controller::{self, Action, Controller};
use kube::runtime::reflector::store::Writer;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client};
use tokio::sync::watch;

use self::caches::Caches;
use self::context::Context;
use self::job::{LeaderTerm, RETRY};
use self::metrics::Metrics;
use crate::api::kinds;
use crate::cluster::Raw;
use crate::runtime::config::LiveSettings;

/// Lets the events of one moment arrive together.
const DEBOUNCE: Duration = Duration::from_millis(50);
const JOBS_AT_ONCE: u16 = 8;
/// Runs jobs whenever `is_leader` says so, and ends when that channel closes.
async fn run_while_leading(
    client: Client,
    settings: LiveSettings,
    writes_node_conditions: bool,
    caches: Arc<Caches>,
    metrics: Metrics,
    mut is_leader: watch::Receiver<bool>,
) {
    let context = Context { client, settings, writes_node_conditions, caches, metrics };
    while is_leader.wait_for(|leads| *leads).await.is_ok() {
        tokio::select! {
            () = run_term(Arc::new(LeaderTerm::new(context.clone()))) => {}
            _ = is_leader.wait_for(|leads| !*leads) => {}
        }
    }
}

async fn run_term(term: Arc<LeaderTerm>) {
    let resource = kinds::EPHEMERAL_JOB.resource();
    let jobs = Api::<Raw>::all_with(term.context.client.clone(), &resource);
    let retry = |job: Arc<Raw>, error: &crate::cluster::lookup::Error, term: Arc<LeaderTerm>| {
        // The watch is about to bring the newer version.
        if error.code() != Some(409) {
            tracing::warn!(namespace = job.metadata.namespace, name = job.metadata.name, %error, "cannot reconcile a job");
            term.context.metrics.errors.inc();
        }
        Action::requeue(RETRY)
    };
    let cache = Writer::new(resource.clone());
    let store = cache.as_reader();
    // The controller's own back-off is shared with the events of pods, each of which would reset it.
    let changes = watcher(jobs, watcher::Config::default().page_size(50))
        .reflect(cache)
        .applied_objects()
        .default_backoff()
        .filter(|change| {
            if let Err(error) = change {
                tracing::warn!(%error, "the leader's watch of jobs failed and will be retried");
            }
            std::future::ready(change.is_ok())
        });
    Controller::for_stream_with(changes, store, resource)
        .with_config(controller::Config::default().concurrency(JOBS_AT_ONCE).debounce(DEBOUNCE))
        .reconcile_on(term.context.caches.changes())
        .run(job::reconcile, retry, term)
        .for_each(async |_| ())
        .await;
}
