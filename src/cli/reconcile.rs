//! `jobgate reconcile`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};

use super::options::{Config, Connection, Logging, duration};
use crate::cluster::Freshness;
use crate::reconciler::{self, Election, Metrics, World};
use crate::runtime::admin;
use crate::runtime::process;

#[derive(clap::Args)]
pub struct Args {
    /// Address for HTTP: /livez, /readyz and /metrics
    #[arg(long, env = "JOBGATE_ADMIN_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8082")]
    admin_listen: SocketAddr,
    /// The namespace of the leader's Lease, instead of the connection's own
    #[arg(long, env = "JOBGATE_LEASE_NAMESPACE", value_name = "NS")]
    lease_namespace: Option<String>,
    /// How long a leader that has gone quiet is waited for
    #[arg(long, env = "JOBGATE_LEASE_DURATION", value_name = "TIME", default_value = "15s", value_parser = duration)]
    lease_duration: Duration,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    logging: Logging,
}

/// A standby is ready too: it is doing all that is asked of it.
impl admin::Health for World {
    fn readiness(&self) -> Result<(), &'static str> {
        let is_stale = self.freshness().iter().any(|(_, freshness)| matches!(freshness, Freshness::Stale(_)));
        if is_stale { Err("waiting for its watches") } else { Ok(()) }
    }

    fn caches(&self) -> Vec<(&'static str, Freshness)> {
        self.freshness()
    }
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    args.logging.start();
    let stop = process::stop_signal()?;
    let settings = args.config.load()?;
    ensure!(args.lease_duration >= Duration::from_secs(1), "--lease-duration must be at least 1s");
    let client = args
        .connection
        .client()
        .await?
        .context("say which cluster to run jobs in, with --kubeconfig or --in-cluster")?;
    let (socket, address) = process::bind(args.admin_listen, "--admin-listen").await?;

    let (world, mut registry) = (Arc::new(World::watch(&client)), admin::registry());
    let metrics = Metrics::register(&mut registry);
    tokio::spawn(admin::serve(socket, registry, Arc::clone(&world)));
    tracing::info!(admin = %address, version = env!("CARGO_PKG_VERSION"), "listening");

    let namespace = args.lease_namespace.as_deref().unwrap_or(client.default_namespace());
    let kruise_lease = settings.kruise_lease.clone();
    let mut election = Election::new(client.clone(), namespace, kruise_lease, args.lease_duration, metrics.clone());
    let (leadership, is_leader) = tokio::sync::watch::channel(false);
    let jobs = tokio::spawn(reconciler::run(client.clone(), settings, world, metrics, is_leader));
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
