//! `jobgate snapshot`: a cluster's facts, as a file for `check --facts` and `why -f`.

mod fetch;

use clap::builder::BoolishValueParser;

use self::fetch::Snapshot;
use crate::commands::find_job::find_job;
use crate::commands::options::Kubectl;
use crate::commands::output;
use crate::facts::snapshot_record::resource_name;
use crate::workload::JobQuery;

#[derive(clap::Args)]
pub struct Args {
    /// Also include this job with the objects that it made and its Events, for `why -f`
    #[arg(value_name = "NAME | KIND/NAME")]
    job: Option<String>,
    /// The job's name, if you write KIND NAME instead of KIND/NAME
    #[arg(hide = true)]
    name: Option<String>,
    /// Read every namespace
    #[arg(short = 'A', long, env = "JOBGATE_ALL_NAMESPACES", value_parser = BoolishValueParser::new())]
    all_namespaces: bool,
    #[command(flatten)]
    kubectl: Kubectl,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let query = args.job.as_deref().map(|job| JobQuery::parse(job, args.name.as_deref())).transpose()?;
    anyhow::ensure!(
        query.is_none() || !args.all_namespaces,
        "-A cannot be used with the name of a job; use -n to choose its namespace"
    );
    let (client, home) = args.kubectl.connect().await?;
    let namespace = if args.all_namespaces { None } else { Some(home.as_str()) };
    let mut snapshot = Snapshot::take(&client, namespace).await?;
    if let Some(query) = &query {
        snapshot.add_job(&client, &home, &find_job(&client, &home, query).await?).await?;
    }
    for (kind, error) in &snapshot.unreadable {
        output::note(&format!("cannot list {}, so they are unknown: {error}", resource_name(*kind)));
    }
    output::print(&snapshot.into_list()?).map(drop)
}
