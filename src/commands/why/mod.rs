//! `jobgate why`: why a job is not running.

pub mod fetch;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::BoolishValueParser;

use crate::check::input::Input;
use crate::commands::find_job::find_job;
use crate::commands::options::{Config, Kubectl};
use crate::commands::output::{self, Format, TROUBLE};
use crate::render;
use crate::runtime::files;
use crate::why::{Answer, answer_from_dumps};
use crate::workload::JobQuery;

#[derive(clap::Args)]
pub struct Args {
    /// The job or one of its pods, such as train or rayjob/train. Without it, list every job that is not healthy, worst first
    #[arg(value_name = "NAME | KIND/NAME")]
    job: Option<String>,
    /// The job's name, if you write KIND NAME instead of KIND/NAME
    #[arg(hide = true)]
    name: Option<String>,
    /// Look in every namespace
    #[arg(short = 'A', long, env = "JOBGATE_ALL_NAMESPACES", value_parser = BoolishValueParser::new())]
    all_namespaces: bool,
    /// Read files instead of a cluster: from `jobgate snapshot NAME` or `kubectl get -o yaml`
    #[arg(short, long, env = "JOBGATE_FILE", value_name = "FILE")]
    file: Vec<PathBuf>,
    /// How many of the last lines of a failed container's log to show, beside the line with the error
    #[arg(long, env = "JOBGATE_TAIL", value_name = "N", default_value_t = 10)]
    tail: u16,
    /// The output format
    #[arg(short, long, env = "JOBGATE_OUTPUT", value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    kubectl: Kubectl,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let query = args.job.as_deref().map(|job| JobQuery::parse(job, args.name.as_deref())).transpose()?;
    let settings = args.config.load()?;
    let mut verdicts = if args.file.is_empty() {
        anyhow::ensure!(
            query.is_none() || !args.all_namespaces,
            "-A cannot be used with the name of a job; use -n to choose its namespace"
        );
        let (client, home) = args.kubectl.connect().await?;
        let namespace = if args.all_namespaces { None } else { Some(home.as_str()) };
        let job = match &query {
            Some(query) => Some(find_job(&client, &home, query).await?),
            None => None,
        };
        let mut answer = fetch::answer(&client, namespace, job.as_ref(), &settings, &output::spinner()).await?;
        if job.is_some() {
            fetch::add_logs(&client, &mut answer, args.tail.into()).await;
        }
        answer
    } else {
        let input = Input { files: Vec::new(), dumps: files::dumps(&args.file) };
        let namespace = args.kubectl.namespace.as_deref().filter(|_| !args.all_namespaces);
        answer_from_dumps(&input, namespace, query.as_ref(), &settings)?
    };
    let looked_at = verdicts.reports.len();
    if query.is_none() {
        verdicts.keep_the_unhealthy();
    }
    match args.output {
        Format::Text => output::print(&render::why::text(&verdicts, looked_at))?,
        Format::Json => output::print(&render::json(&verdicts)?)?,
    };
    Ok(exit_code(&verdicts))
}

pub fn exit_code(verdicts: &Answer) -> ExitCode {
    if verdicts.is_any_bad() {
        ExitCode::FAILURE
    } else if verdicts.may_miss_jobs {
        ExitCode::from(TROUBLE)
    } else {
        ExitCode::SUCCESS
    }
}
