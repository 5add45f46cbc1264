//! `jobgate logs`: what an EphemeralJob's containers printed. `jobgate run` ends with the same view.

mod stream;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use clap::builder::BoolishValueParser;
use indicatif::ProgressBar;
use kube::Client;

use self::stream::Reader;
use crate::api::ephemeral_job_status::condition;
use crate::api::kinds;
use crate::api::window::Window;
use crate::commands::options::{Config, Kubectl};
use crate::commands::output::Format;
use crate::commands::{output, status};
use crate::ephemeral::outcome::EphemeralJobOutcome;
use crate::policy::Settings;
use crate::render;
use crate::status::Outcome;
use crate::text::words::{counted, some_of};
use crate::workload::{JobName, JobQuery};

#[derive(clap::Args)]
pub struct Args {
    /// The job, as KIND/NAME
    #[arg(value_name = "ejob/NAME")]
    job: String,
    /// The job's name, if you write KIND NAME instead of KIND/NAME
    #[arg(hide = true)]
    name: Option<String>,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    kubectl: Kubectl,
}

#[derive(clap::Args)]
pub struct View {
    /// Group outputs that differ only in their numbers
    #[arg(long, env = "JOBGATE_IGNORE_NUMBERS", value_parser = BoolishValueParser::new())]
    ignore_numbers: bool,
    /// Print the pod's name before each line, instead of grouping the pods
    #[arg(long, env = "JOBGATE_PLAIN", value_parser = BoolishValueParser::new())]
    plain: bool,
    /// Also write each pod's whole output to POD.log in this folder
    #[arg(long, env = "JOBGATE_OUTPUT_DIR", value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// The output format
    #[arg(short, long, env = "JOBGATE_OUTPUT", value_name = "FORMAT", default_value = "text")]
    pub output: Format,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let job = JobQuery::parse(&args.job, args.name.as_deref())?.exact().context("name the job as ejob/NAME")?;
    ensure!(job.kind == kinds::EPHEMERAL_JOB, "logs works only for ejob/NAME; for other pods, use `kubectl logs`");
    let settings = args.config.load()?;
    args.view.prepare()?;
    let (client, namespace) = args.kubectl.connect().await?;
    let outcome = outcome(&client, &namespace, &job, &settings).await?;
    args.view.show(&client, &job, &outcome).await?;
    if !outcome.is_final() {
        output::note(&format!("the job has not ended; its phase is {}", outcome.phase));
    }
    Ok(if outcome.failed > 0 || outcome.has_failed() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

pub async fn outcome(
    client: &Client,
    namespace: &str,
    job: &JobName,
    settings: &Settings,
) -> anyhow::Result<EphemeralJobOutcome> {
    match status::fetch::outcome(client, namespace, job, settings, &Window::default()).await? {
        Outcome::EphemeralJob(outcome) => Ok(outcome),
        Outcome::Workload(_) => bail!("{} is not an EphemeralJob", job.name),
    }
}

impl View {
    /// Fails now on what would fail after the pods were entered.
    pub fn prepare(&self) -> anyhow::Result<()> {
        ensure!(!self.plain || self.output == Format::Text, "choose either --plain or -o json");
        let Some(folder) = &self.output_dir else { return Ok(()) };
        std::fs::create_dir_all(folder).with_context(|| format!("cannot use --output-dir {}", folder.display()))
    }

    pub async fn show(&self, client: &Client, job: &JobName, outcome: &EphemeralJobOutcome) -> anyhow::Result<()> {
        let print_line = |pod: &str, line: &[u8]| output::print(&render::groups::plain_line(pod, line)).map(drop);
        let reader = Reader {
            client,
            namespace: &outcome.namespace,
            ignores_numbers: self.ignore_numbers,
            folder: self.output_dir.as_deref(),
            each_line: if self.plain { Some(&print_line) } else { None },
        };
        let bar = if self.plain { ProgressBar::hidden() } else { output::bar("reading logs", outcome.runs.len()) };
        let report = reader.report(job, &outcome.runs, &bar).await?;
        drop(bar);

        match self.output {
            Format::Json => {
                output::print(&render::json(&report)?)?;
            }
            Format::Text if !self.plain => {
                output::print(&render::groups::text(&report))?;
            }
            Format::Text => {
                for group in report.groups.iter().filter(|group| group.exit_code != Some(0)) {
                    output::note(&render::groups::heading(group));
                }
            }
        }
        for unread in &report.unreadable {
            let exit = unread.exit_code.map(|code| format!(" (exit {code})")).unwrap_or_default();
            output::note(&format!("cannot read the log of {}{exit}: {}", unread.pod, unread.error));
        }
        if !outcome.folded.is_none() {
            let folded = outcome.folded;
            let counts = format!("{} that succeeded and {} that failed", folded.succeeded, folded.failed);
            output::note(&format!(
                "the job has too many pods to keep a record of each, so these are not shown: {counts}"
            ));
        }
        if !outcome.queued.is_empty() {
            let names = some_of(outcome.queued.iter().map(|queued| queued.pod.as_str()));
            output::note(&format!("{} not entered: {names}", counted(outcome.queued.len(), "pod")));
        }
        let failure = outcome.conditions.iter().find(|found| found.kind == condition::FAILED && found.status == "True");
        if let Some(failure) = failure {
            output::note(&format!("the job failed: {}", failure.message));
        }
        Ok(())
    }
}
