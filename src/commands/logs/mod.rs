//! `jobgate logs`: what a job's containers printed. `jobgate run` ends with the same view.

mod stream;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::builder::BoolishValueParser;
use indicatif::ProgressBar;
use kube::Client;

use self::stream::{Reader, Target};
use crate::api::ephemeral_job::EphemeralJob;
use crate::api::ephemeral_job_status::condition;
use crate::api::window::Window;
use crate::cluster::lookup::{self, within};
use crate::commands::options::{Config, Kubectl};
use crate::commands::output::Format;
use crate::commands::{output, status};
use crate::document::Document;
use crate::ephemeral::outcome::EphemeralJobOutcome;
use crate::policy::Settings;
use crate::render;
use crate::run::output_groups::Report;
use crate::status::Outcome;
use crate::status::workload::WorkloadOutcome;
use crate::text::words::{counted, some_of};
use crate::workload::{JobName, JobQuery};

const BUDGET: Duration = Duration::from_secs(30);
/// A training log is long, and what matters is at its end.
const DEFAULT_TAIL: u32 = 100;

#[derive(clap::Args)]
pub struct Args {
    /// The job, as KIND/NAME
    #[arg(value_name = "KIND/NAME")]
    job: String,
    /// The job's name, if you write KIND NAME instead of KIND/NAME
    #[arg(hide = true)]
    name: Option<String>,
    /// Read only this many of each log's last lines [default: 100; all for an EphemeralJob or with --output-dir]
    #[arg(long, env = "JOBGATE_TAIL", value_name = "N")]
    tail: Option<u32>,
    /// The container to read, instead of the one that failed or the pod's main one
    #[arg(short, long, env = "JOBGATE_CONTAINER", value_name = "NAME")]
    container: Option<String>,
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
    let job = JobQuery::parse(&args.job, args.name.as_deref())?.exact();
    let job = job.context("name the job as KIND/NAME, such as jobset/train or ejob/sockets")?;
    let settings = args.config.load()?;
    args.view.prepare()?;
    let (client, namespace) = args.kubectl.connect().await?;
    let has_failures = match status::fetch::outcome(&client, &namespace, &job, &settings, &Window::default()).await? {
        Outcome::Workload(outcome) => show_ranks(&client, &args, &job, &outcome).await?,
        Outcome::EphemeralJob(outcome) => {
            ensure!(
                args.container.is_none(),
                "--container does not apply to an EphemeralJob, whose containers are all read"
            );
            args.view.show(&client, &job, &outcome, args.tail).await?;
            if !outcome.is_final() {
                output::note(&format!("the job has not ended; its phase is {}", outcome.phase));
            }
            outcome.has_a_failed_pod() || outcome.has_failed()
        }
    };
    Ok(if has_failures { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Returns whether a pod has failed.
async fn show_ranks(client: &Client, args: &Args, job: &JobName, outcome: &WorkloadOutcome) -> anyhow::Result<bool> {
    let (view, namespace) = (&args.view, &outcome.namespace);
    ensure!(!outcome.runs.is_empty(), "{job} has no pods; see `jobgate why {job} -n {namespace}`");
    let mut targets = Vec::new();
    for pod in &outcome.runs {
        let container = args.container.as_ref().unwrap_or(&pod.main_run.container);
        targets.push(Target { run: pod.main_run.of_container(container), containers: vec![container.clone()] });
    }
    let tail = args.tail.or(view.output_dir.is_none().then_some(DEFAULT_TAIL));
    let mut report = view.read(client, namespace, &job.name, &targets, tail, view.ignore_numbers).await?;
    // Ranks print their own number and the time, so their logs are seldom the same to the letter.
    if !view.ignore_numbers && !view.plain && report.groups.len() == targets.len() && targets.len() > 2 {
        report = view.read(client, namespace, &job.name, &targets, tail, true).await?;
        output::note("no two logs are the same, so numbers are ignored; each group shows its first pod's log");
    }
    view.print(&report)?;
    Ok(targets.iter().any(|target| target.run.exit_code.is_some_and(|code| code != 0)))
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

    async fn read(
        &self,
        client: &Client,
        namespace: &str,
        job: &str,
        targets: &[Target],
        tail: Option<u32>,
        ignores_numbers: bool,
    ) -> anyhow::Result<Report> {
        let print_line = |pod: &str, line: &[u8]| output::print(&render::groups::plain_line(pod, line)).map(drop);
        let reader = Reader {
            client,
            namespace,
            ignores_numbers,
            tail,
            folder: self.output_dir.as_deref(),
            each_line: if self.plain { Some(&print_line) } else { None },
        };
        let bar = if self.plain { ProgressBar::hidden() } else { output::bar("reading logs", targets.len()) };
        reader.report(job, targets, &bar).await
    }

    fn print(&self, report: &Report) -> anyhow::Result<()> {
        match self.output {
            Format::Json => {
                output::print(&render::json(report)?)?;
            }
            Format::Text if !self.plain => {
                output::print(&render::groups::text(report))?;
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
        Ok(())
    }

    pub async fn show(
        &self,
        client: &Client,
        job: &JobName,
        outcome: &EphemeralJobOutcome,
        tail: Option<u32>,
    ) -> anyhow::Result<()> {
        let namespace = outcome.namespace.as_str();
        let json = within(BUDGET, lookup::get(client, job.kind, Some(namespace), &job.name)).await?;
        let json = json.with_context(|| job.not_found(Some(namespace)))?;
        let stored = EphemeralJob::read(Document::parse(json.as_bytes())?.root());
        let containers: Vec<String> = stored.containers.iter().map(|container| container.name.clone()).collect();
        let targets: Vec<Target> =
            outcome.runs.iter().map(|run| Target { run: run.clone(), containers: containers.clone() }).collect();
        self.print(&self.read(client, namespace, &job.name, &targets, tail, self.ignore_numbers).await?)?;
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
