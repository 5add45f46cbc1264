//! `jobgate snapshot`: a cluster's facts, as a file for `check --facts` and `why -f`.

mod fetch;

use clap::builder::BoolishValueParser;

use self::fetch::Snapshot;
use crate::commands::options::Kubectl;
use crate::commands::{output, usage};
use crate::facts::snapshot_record::resource_name;

#[derive(clap::Args)]
pub struct Args {
    /// Also include this job with its Jobs, Workload and Events, for `why -f`
    #[arg(value_name = "jobset/NAME | job/NAME | ejob/NAME")]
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
    let job = args.job.as_deref().map(|job| usage::job(job, args.name.as_deref(), usage::ANY_JOB)).transpose()?;
    anyhow::ensure!(
        job.is_none() || !args.all_namespaces,
        "-A cannot be used with the name of a job; use -n to choose its namespace"
    );
    let (client, home) = args.kubectl.connect().await?;
    let namespace = if args.all_namespaces { None } else { Some(home.as_str()) };
    let mut snapshot = Snapshot::take(&client, namespace).await?;
    if let Some(job) = &job {
        snapshot.add_job(&client, &home, job).await?;
    }
    for (kind, error) in &snapshot.unreadable {
        output::note(&format!("cannot list {}, so they are unknown: {error}", resource_name(*kind)));
    }
    output::print(&snapshot.into_list()?).map(drop)
}
