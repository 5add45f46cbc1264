//! `jobgate status`: what became of a job, pod by pod.

mod ejob;
mod jobset;
mod table;
mod window;

use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use clap::ValueEnum;
use clap::builder::BoolishValueParser;
use kube::Client;

use self::window::Window;
use super::options::Kubectl;
use super::output;
use crate::api::jobset::label;
use crate::api::kinds::{self, Kind};
use crate::api::{Timestamp, ephemeral_job::EphemeralJob};
use crate::cluster::lookup::{self, within};
use crate::document::Document;
use crate::ephemeral::targets::Scene;
use crate::text::format::OBJECT_NAME;
use crate::text::words::Quoted;
use crate::workload::JobSet;

const BUDGET: Duration = Duration::from_secs(60);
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
    #[command(flatten)]
    window: Window,
    #[command(flatten)]
    config: super::options::Config,
    #[command(flatten)]
    kubectl: Kubectl,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
}

struct Snapshot {
    text: String,
    json: String,
    is_final: bool,
    has_failed: bool,
}

fn target(words: &[String]) -> anyhow::Result<(Kind, String)> {
    let joined = words.join("/");
    let (kind, name) = joined.split_once('/').context("name the job as ejob/NAME or jobset/NAME")?;
    let kind = match kind.to_lowercase().split('.').next() {
        Some("ejob" | "ephemeraljob" | "ephemeraljobs") => kinds::EPHEMERAL_JOB,
        Some("jobset" | "jobsets") => kinds::JOBSET,
        _ => bail!("{} is not a kind that jobgate knows; use ejob/NAME or jobset/NAME", Quoted(kind)),
    };
    anyhow::ensure!((OBJECT_NAME.accepts)(name), "{} is not a name", Quoted(name));
    Ok((kind, name.to_owned()))
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (kind, name) = target(&args.job)?;
    args.window.check()?;
    let max_heartbeat_age = args.config.load()?.max_heartbeat_age();
    let (client, namespace) = args.kubectl.connect().await?;
    // On a terminal the report is redrawn, so that durations tick. Elsewhere only changes are printed.
    let redraws = args.watch && args.output == Format::Text && std::io::stdout().is_terminal();
    let mut last = String::new();
    loop {
        let object = within(BUDGET, lookup::get(&client, kind, Some(&namespace), &name)).await?;
        let object = object.with_context(|| {
            format!("there is no {} {} in the namespace {}", kind.name, Quoted(&name), Quoted(&namespace))
        })?;
        let scene = Scene { now: Timestamp::now(), max_heartbeat_age, ..Scene::default() };
        let snapshot = snapshot(&client, kind, &object, scene, &args.window).await?;
        if redraws {
            // Not through `print`, which strips escapes under NO_COLOR.
            std::io::Write::write_all(&mut std::io::stdout(), CLEAR_SCREEN.as_bytes())?;
        }
        let separator = if last.is_empty() || redraws { "" } else { "\n" };
        let report =
            if args.output == Format::Json { snapshot.json.clone() } else { format!("{separator}{}", snapshot.text) };
        let is_unchanged = !redraws && snapshot.json == last;
        let is_read = is_unchanged || output::print(&report)?;
        // A script that asked for the outcome gets it, even if nobody reads the reports.
        if !args.watch || snapshot.is_final || !(is_read || args.exit_status) {
            return Ok(if args.exit_status && snapshot.has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS });
        }
        last = snapshot.json;
        tokio::time::sleep(POLL).await;
    }
}

async fn snapshot(
    client: &Client,
    kind: Kind,
    object: &str,
    mut scene: Scene,
    window: &Window,
) -> anyhow::Result<Snapshot> {
    let document = Document::parse(object.as_bytes()).context("the job cannot be read")?;
    if kind == kinds::JOBSET {
        let jobset = JobSet::new(document.root());
        let (namespace, selector) =
            (jobset.metadata.get("namespace").str(), format!("{}={}", label::NAME, jobset.workload().name()));
        let pods = within(
            BUDGET,
            lookup::list(client, kinds::POD, namespace, &selector, |pod| jobset::PodRun::read(pod, jobset)),
        )
        .await?;
        let report = jobset::Report::new(jobset, pods, window);
        return Ok(Snapshot {
            text: report.text(scene.now),
            json: crate::render::json(&report)?,
            is_final: report.finished.is_some(),
            has_failed: report.finished == Some("Failed"),
        });
    }

    let job = EphemeralJob::read(document.root());
    // A pod that has the job's containers is a target whatever its labels have become.
    scene.pods = within(BUDGET, lookup::pods(client, &job.namespace, "")).await?;
    // Many users may not read these, and the report is only less exact without them.
    scene.nodes = within(BUDGET, lookup::nodes(client)).await.ok();
    scene.revisions = within(BUDGET, lookup::revisions(client, &job)).await.unwrap_or_default();
    let report = ejob::Report::new(&job, ejob::Stored::read(document.root()), &scene, window);
    Ok(Snapshot {
        text: report.text(scene.now),
        json: crate::render::json(&report)?,
        is_final: report.is_final(),
        has_failed: report.has_failed(),
    })
}
