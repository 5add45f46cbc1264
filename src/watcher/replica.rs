//! One replica, from its admin port to giving up its Lease.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use tokio::sync::{mpsc, watch};

use super::metrics::Metrics;
use super::shared::Shared;
use super::{attempts, verdicts};
use crate::announce::{self, PendingAttempts};
use crate::cluster::{Freshness, WatchedStore};
use crate::facts::Change;
use crate::facts::event::WATCHER;
use crate::runtime::admin;
use crate::runtime::config::ConfigFile;
use crate::runtime::election::Election;
use crate::runtime::process::{self, Stop};

pub struct Options {
    pub admin_listen: SocketAddr,
    pub pod_ips: Vec<IpAddr>,
    /// `None` means the client's own.
    pub lease_namespace: Option<String>,
    pub lease_duration: Duration,
    pub reads_logs: bool,
}

/// A standby is ready too: it is doing all that is asked of it.
impl admin::Health for Shared {
    fn readiness(&self) -> Result<(), &'static str> {
        self.view().map(drop).ok_or("waiting for its watches")
    }

    fn caches(&self) -> Vec<(&'static str, Freshness)> {
        self.store.watches().iter().map(|watch| (watch.kind.name, watch.freshness)).collect()
    }

    fn measure(&self) {
        let is_blind = self.caches().iter().any(|(_, freshness)| matches!(freshness, Freshness::Stale(_)));
        self.metrics.sees_the_cluster.set((self.leads() && !is_blind).into());
        self.metrics.fill_series();
    }
}

/// Campaigns, and announces jobs while it leads, until `stop`.
pub async fn run(
    client: Client,
    config: ConfigFile,
    options: Options,
    stop: impl Future<Output = Stop>,
) -> anyhow::Result<()> {
    let (socket, address) = process::bind(options.admin_listen, &options.pod_ips, "--admin-listen")?;
    let mut registry = admin::registry();
    let metrics = Metrics::register(&mut registry);
    let settings = config.follow(&mut registry)?;

    let (to_verdicts, all_changes) = mpsc::unbounded_channel();
    let (to_attempts, failures) = mpsc::unbounded_channel();
    let pass_on = move |change: Change| {
        if PendingAttempts::is_of_use(&change) {
            _ = to_attempts.send(change.clone());
        }
        _ = to_verdicts.send(change);
    };
    let subscriptions = announce::subscriptions(&settings.load());
    let store = WatchedStore::start(&client, subscriptions, pass_on).await;

    let namespace = options.lease_namespace.as_deref().unwrap_or(client.default_namespace());
    let mut election =
        Election::new(client.clone(), namespace, WATCHER, options.lease_duration, metrics.is_leader.clone());
    let (leadership, is_leader) = watch::channel(false);
    let shared = Shared { client, store, settings, metrics, is_leader };
    tokio::spawn(admin::serve(socket, registry, Arc::new(shared.clone())));
    tracing::info!(admin = %address, version = env!("CARGO_PKG_VERSION"), "listening");

    let mut verdicts = tokio::spawn(verdicts::run(shared.clone(), all_changes));
    let mut attempts = tokio::spawn(attempts::run(shared, failures, options.reads_logs));
    tokio::select! {
        () = election.run(&leadership) => {}
        ended = &mut verdicts => ended?,
        ended = &mut attempts => ended?,
        _ = stop => tracing::info!("shutting down"),
    }
    // The work stops before the Lease is freed.
    verdicts.abort();
    attempts.abort();
    election.resign().await;
    Ok(())
}
