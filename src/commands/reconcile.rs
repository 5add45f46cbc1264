//! `jobgate reconcile`.

use std::net::SocketAddr;

use anyhow::Context;
use clap::builder::BoolishValueParser;

use super::options::{Config, Connection, Leadership, Logging, Network};
use crate::reconciler::replica;
use crate::runtime::process;

#[derive(clap::Args)]
pub struct Args {
    /// Address for HTTP: /livez, /readyz and /metrics
    #[arg(long, env = "JOBGATE_ADMIN_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8082")]
    #[arg(value_parser = super::options::address)]
    admin_listen: SocketAddr,
    #[command(flatten)]
    leadership: Leadership,
    /// Publish results as node conditions, for jobs that ask; needs get and patch on nodes/status
    #[arg(long, env = "JOBGATE_NODE_CONDITIONS", value_parser = BoolishValueParser::new())]
    node_conditions: bool,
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
    let client = client.context("choose the cluster to run jobs in, with --kubeconfig or --in-cluster")?;
    let options = replica::Options {
        admin_listen: args.admin_listen,
        pod_ips: args.network.pod_ips,
        lease_namespace: args.leadership.lease_namespace,
        lease_duration,
        writes_node_conditions: args.node_conditions,
    };
    replica::run(client, config, options, stop).await
}
