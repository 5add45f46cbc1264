//! `jobgate status`: what became of a job, pod by pod.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use clap::ValueEnum;
use clap::builder::BoolishValueParser;

use super::options::{Config, Kubectl, moment};
use super::output;
use crate::api::Timestamp;
use crate::inspect::{JobName, Window};
use crate::{cluster, render};

const POLL: Duration = Duration::from_secs(1);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

#[derive(clap::Args)]
pub struct Args {
    /// The job, as for kubectl
    #[arg(value_name = "ejob/NAME | jobset/NAME", num_args = 1..=2, required = true)]
    job: Vec<String>,
    /// The form of the report
    #[arg(short, long, env = "JOBGATE_OUTPUT", value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Report again on every change, until the job ends
    #[arg(short, long, env = "JOBGATE_WATCH", value_parser = BoolishValueParser::new())]
    watch: bool,
    /// Exit with 1 if the job failed
    #[arg(long, env = "JOBGATE_EXIT_STATUS", value_parser = BoolishValueParser::new())]
    exit_status: bool,
    /// Keep the runs that had not ended by this time: RFC 3339, or an age such as 10m
    #[arg(long, env = "JOBGATE_SINCE", value_name = "TIME", value_parser = moment)]
    since: Option<Timestamp>,
    /// Keep the runs that had started by this time
    #[arg(long, env = "JOBGATE_UNTIL", value_name = "TIME", value_parser = moment)]
    until: Option<Timestamp>,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    kubectl: Kubectl,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let job = JobName::parse(&args.job)?;
    let window = Window::new(args.since, args.until).context("--since is later than --until")?;
    let settings = args.config.load()?;
    let (client, namespace) = args.kubectl.connect().await?;
    // On a terminal the report is redrawn, so that durations tick. Elsewhere only changes are printed.
    let redraws = args.watch && args.output == Format::Text && std::io::stdout().is_terminal();
    let mut last_json = String::new();
    loop {
        let outcome = cluster::outcome::of(&client, &namespace, &job, &settings, &window).await?;
        let json = render::json(&outcome)?;
        if redraws {
            // Not through `print`, which strips escapes under NO_COLOR.
            std::io::stdout().write_all(CLEAR_SCREEN.as_bytes())?;
        }
        let separator = if last_json.is_empty() || redraws { "" } else { "\n" };
        let report = match args.output {
            Format::Json => json.clone(),
            Format::Text => format!("{separator}{}", render::outcome(&outcome, Timestamp::now())),
        };
        let has_reader = if redraws || json != last_json { output::print(&report)? } else { true };
        // A script that asked for the outcome gets it, even if nobody reads the reports.
        let is_awaited = args.watch && (has_reader || args.exit_status);
        if outcome.is_final() || !is_awaited {
            return Ok(if args.exit_status && outcome.has_failed() { ExitCode::FAILURE } else { ExitCode::SUCCESS });
        }
        last_json = json;
        tokio::time::sleep(POLL).await;
    }
}
