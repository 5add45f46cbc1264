//! One replica, from its admin port to giving up its Lease.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use kube::Client;

use super::caches::Caches;
use super::metrics::Metrics;
use crate::cluster::Freshness;
use crate::runtime::admin;
use crate::runtime::config::ConfigFile;
use crate::runtime::election::Election;
use crate::runtime::process::{self, Stop};

const LEASE: &str = "jobgate-reconciler";

pub struct Options {
    pub admin_listen: SocketAddr,
    pub pod_ips: Vec<IpAddr>,
    /// `None` means the client's own.
    pub lease_namespace: Option<String>,
    pub lease_duration: Duration,
    pub writes_node_conditions: bool,
}

/// A standby is ready too: it is doing all that is asked of it.
impl admin::Health for Caches {
    fn readiness(&self) -> Result<(), &'static str> {
        let is_stale = self.freshness().iter().any(|(_, freshness)| matches!(freshness, Freshness::Stale(_)));
        if is_stale { Err("waiting for its watches") } else { Ok(()) }
    }

    fn caches(&self) -> Vec<(&'static str, Freshness)> {
        self.freshness()
    }
}

/// Campaigns, and runs jobs while it leads, until `stop`.
pub async fn run(
    client: Client,
    config: ConfigFile,
    options: Options,
    stop: impl Future<Output = Stop>,
) -> anyhow::Result<()> {
    let (socket, address) = process::bind(options.admin_listen, &options.pod_ips, "--admin-listen")?;
    let caches = Arc::new(Caches::watch(&client));
    let mut registry = admin::registry();
    let metrics = Metrics::register(&mut registry);
    let settings = config.follow(&mut registry)?;
    tokio::spawn(admin::serve(socket, registry, Arc::clone(&caches)));
    tracing::info!(admin = %address, version = env!("CARGO_PKG_VERSION"), "listening");

    let namespace = options.lease_namespace.as_deref().unwrap_or(client.default_namespace());
    let mut election =
        Election::new(client.clone(), namespace, LEASE, options.lease_duration, metrics.is_leader.clone());
    election.yields_to_kruise = Some(settings.load().kruise_lease.clone());
    let (leadership, is_leader) = tokio::sync::watch::channel(false);
    let jobs = tokio::spawn(super::run_while_leading(
        client.clone(),
        settings,
        options.writes_node_conditions,
        caches,
        metrics,
        is_leader,
    ));
    tokio::select! {
        () = election.run(&leadership) => {}
        _ = stop => tracing::info!("shutting down"),
    }
    // The work stops before the Lease is freed.
    leadership.send_replace(false);
    drop(leadership);
    jobs.await?;
    election.resign().await;
    Ok(())
}
