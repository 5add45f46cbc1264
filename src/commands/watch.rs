//! `jobgate watch`.

use std::net::SocketAddr;

use anyhow::Context;
use clap::builder::BoolishValueParser;

use super::options::{Config, Connection, Leadership, Logging, Network};
use crate::runtime::process;
use crate::watcher::replica;

#[derive(clap::Args)]
pub struct Args {
    /// Address for HTTP: /livez, /readyz and /metrics
    #[arg(long, env = "JOBGATE_ADMIN_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8083")]
    #[arg(value_parser = super::options::address)]
    admin_listen: SocketAddr,
    /// Put the error from a failed pod's log into its Event, which more people can read than the log
    #[arg(long, env = "JOBGATE_LOGS", value_parser = BoolishValueParser::new())]
    logs: bool,
    #[command(flatten)]
    leadership: Leadership,
    #[command(flatten)]
    network: Network,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    logging: Logging,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    args.logging.start();
    let stop = process::stop_signal()?;
    let config = args.config.open()?;
    let lease_duration = args.leadership.duration()?;
    let client = args.connection.client().await?;
    let client = client.context("choose the cluster to watch, with --kubeconfig or --in-cluster")?;
    let options = replica::Options {
        admin_listen: args.admin_listen,
        pod_ips: args.network.pod_ips,
        lease_namespace: args.leadership.lease_namespace,
        lease_duration,
        reads_logs: args.logs,
    };
    replica::run(client, config, options, stop).await
}
