//! `jobgate snapshot`: a cluster's facts, as a file for `check --facts`.

use clap::builder::BoolishValueParser;

use super::options::Kubectl;
use super::output;
use crate::cluster::snapshot::Snapshot;
use crate::facts::record::resource_name;

#[derive(clap::Args)]
pub struct Args {
    /// Read every namespace
    #[arg(short = 'A', long, env = "JOBGATE_ALL_NAMESPACES", value_parser = BoolishValueParser::new())]
    all_namespaces: bool,
    #[command(flatten)]
    kubectl: Kubectl,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let (client, home) = args.kubectl.connect().await?;
    let namespace = if args.all_namespaces { None } else { Some(home.as_str()) };
    let snapshot = Snapshot::take(&client, namespace).await?;
    for (kind, error) in &snapshot.unreadable {
        output::note(&format!("cannot list {}, so they are unknown: {error}", resource_name(*kind)));
    }
    output::print(&snapshot.into_list()?).map(drop)
}
