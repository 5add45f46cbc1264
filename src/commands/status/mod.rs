//! `jobgate status`: what became of a job, pod by pod.

pub mod fetch;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Context;
use clap::builder::BoolishValueParser;
use indicatif::ProgressBar;
use kube::Client;

use crate::api::Timestamp;
use crate::api::window::Window;
use crate::cluster::lookup;
use crate::commands::find_job::find_job;
use crate::commands::options::{Config, Kubectl, moment};
use crate::commands::output::Format;
use crate::commands::{output, why};
use crate::facts::Unread;
use crate::policy::Settings;
use crate::render;
use crate::status::OutcomeWithCause;
use crate::workload::JobQuery;

const POLL: Duration = Duration::from_secs(1);
/// A diagnosis lists some thirty kinds, so it is made less often.
const DIAGNOSIS_POLL: Duration = Duration::from_secs(15);
/// An API server that has just started may not know its roles and CRDs yet, and so answer 403 or 404.
const STARTUP: Duration = Duration::from_secs(15);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

#[derive(clap::Args)]
pub struct Args {
    /// The job, or `nodes` for the results that jobs have recorded on nodes. Without it, list the namespace's jobs
    #[arg(value_name = "NAME | KIND/NAME | nodes")]
    job: Option<String>,
    /// The job's name, if you write KIND NAME instead of KIND/NAME
    #[arg(hide = true)]
    name: Option<String>,
    /// List the jobs of every namespace
    #[arg(short = 'A', long, env = "JOBGATE_ALL_NAMESPACES", value_parser = BoolishValueParser::new())]
    all_namespaces: bool,
    /// The output format
    #[arg(short, long, env = "JOBGATE_OUTPUT", value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Report again on every change, until the job ends
    #[arg(short, long, env = "JOBGATE_WATCH", value_parser = BoolishValueParser::new())]
    watch: bool,
    /// Exit with 1 if the job failed. With no name, exit as `why` does
    #[arg(long, env = "JOBGATE_EXIT_STATUS", value_parser = BoolishValueParser::new())]
    exit_status: bool,
    /// Show only runs that had not ended by this time: RFC 3339, or an age such as 10m
    #[arg(long, env = "JOBGATE_SINCE", value_name = "TIME", value_parser = moment)]
    since: Option<Timestamp>,
    /// Show only runs that had started by this time
    #[arg(long, env = "JOBGATE_UNTIL", value_name = "TIME", value_parser = moment)]
    until: Option<Timestamp>,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    kubectl: Kubectl,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let query = match (args.job.as_deref(), args.name.as_deref()) {
        (None, _) => return list_all(&args).await,
        (Some("nodes"), None) => return list_nodes(&args).await,
        (Some(job), name) => JobQuery::parse(job, name)?,
    };
    let window = Window::new(args.since, args.until).context("--since is later than --until")?;
    let settings = args.config.load()?;
    let (client, namespace) = args.kubectl.connect().await?;
    let job = find_job(&client, &namespace, &query).await?;
    // On a terminal the report is redrawn, so that durations tick. Elsewhere only changes are printed.
    let redraws = args.watch && args.output == Format::Text && std::io::stdout().is_terminal();
    let mut last_json = String::new();
    let (mut diagnosis, mut diagnosed_at) = (None, None::<Instant>);
    let mut unread = Unread::default();
    loop {
        let look = || fetch::outcome(&client, &namespace, &job, &settings, &window);
        // The first look fails at once, because a wrong address would look like an outage that never ends.
        let outcome = if last_json.is_empty() { look().await? } else { outlast_outage(look).await? };
        if outcome.is_final() || diagnosed_at.is_none_or(|at| at.elapsed() > DIAGNOSIS_POLL) {
            let verdicts =
                why::fetch::answer(&client, Some(&namespace), Some(&job), &settings, &ProgressBar::hidden()).await;
            match verdicts {
                Ok(mut verdicts) => {
                    diagnosis = verdicts.reports.pop();
                    unread = verdicts.unread;
                }
                Err(error) => {
                    diagnosis = None;
                    unread = Unread::default();
                    unread.add("causes", &format!("{error:#}"));
                }
            }
            diagnosed_at = Some(Instant::now());
        }
        let json = render::json(&OutcomeWithCause::new(&outcome, diagnosis.as_ref(), &unread))?;
        if redraws {
            // Not through `print`, which strips escapes under NO_COLOR.
            std::io::stdout().write_all(CLEAR_SCREEN.as_bytes())?;
        }
        let separator = if last_json.is_empty() || redraws { "" } else { "\n" };
        let report = match args.output {
            Format::Json => json.clone(),
            Format::Text => format!(
                "{separator}{}{}",
                render::outcome(&outcome, diagnosis.as_ref(), Timestamp::now()),
                render::unread::text(&unread)
            ),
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

/// Looks again for as long as the API server is away.
async fn outlast_outage<T, F: Future<Output = anyhow::Result<T>>>(look: impl Fn() -> F) -> anyhow::Result<T> {
    let mut last_away = None::<Instant>;
    loop {
        let error = match look().await {
            Ok(seen) => {
                if last_away.is_some() {
                    output::note("the API server is reachable again");
                }
                return Ok(seen);
            }
            Err(error) => error,
        };
        if error.downcast_ref().is_some_and(lookup::Error::is_an_outage) {
            if last_away.replace(Instant::now()).is_none() {
                output::note(&format!("{error:#}; the last report may be out of date, and jobgate keeps trying"));
            }
        } else if last_away.is_none_or(|at| at.elapsed() > STARTUP) {
            return Err(error);
        }
        tokio::time::sleep(POLL).await;
    }
}

async fn list_all(args: &Args) -> anyhow::Result<ExitCode> {
    let (client, home, settings) = for_a_list(args).await?;
    let namespace = if args.all_namespaces { None } else { Some(home.as_str()) };
    let verdicts = why::fetch::answer(&client, namespace, None, &settings, &output::spinner()).await?;
    match args.output {
        Format::Text if verdicts.reports.is_empty() => output::print(&render::why::text(&verdicts, 0))?,
        Format::Text => output::print(
            &(render::why::list(&verdicts.reports, verdicts.now) + &render::unread::text(&verdicts.unread)),
        )?,
        Format::Json => output::print(&render::json(&verdicts)?)?,
    };
    Ok(if args.exit_status { why::exit_code(&verdicts) } else { ExitCode::SUCCESS })
}

async fn list_nodes(args: &Args) -> anyhow::Result<ExitCode> {
    let (client, _, settings) = for_a_list(args).await?;
    let fleet = fetch::node_results(&client, &settings).await?;
    match args.output {
        Format::Text => output::print(&render::nodes::text(&fleet))?,
        Format::Json => output::print(&render::json(&fleet)?)?,
    };
    let has_failed = args.exit_status && fleet.nodes.iter().any(|node| node.has("False"));
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

async fn for_a_list(args: &Args) -> anyhow::Result<(Client, String, Settings)> {
    let is_plain = !args.watch && args.since.is_none() && args.until.is_none();
    anyhow::ensure!(is_plain, "--watch, --since and --until need the name of a job");
    let (client, home) = args.kubectl.connect().await?;
    Ok((client, home, args.config.load()?))
}
