//! `jobgate run`: one command in many pods.

mod launch;
mod targets;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{bail, ensure};
use clap::ArgGroup;
use clap::builder::{BoolishValueParser, NonEmptyStringValueParser, RangedU64ValueParser};
use serde_json::Value;

use self::launch::Launch;
use self::targets::{Pods, PreparedJob};
use crate::api::{kinds, selector_text};
use crate::commands::logs::{self, View};
use crate::commands::options::{Config, Kubectl, duration};
use crate::commands::output;
use crate::commands::output::Format;
use crate::ephemeral::outcome::EphemeralJobOutcome;
use crate::ephemeral::request::{Profile, Request};
use crate::render;
use crate::run::next_step::{Ending, Progress};
use crate::runtime::process;
use crate::text::format::ENV_NAME;
use crate::text::words::{counted, some_of};
use crate::workload::{JobName, JobQuery};

/// More pods than this need a yes.
const MAX_UNASKED: usize = 20;
/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("pods").args(["job", "selector"]).required(true))]
pub struct Args {
    /// Run in the pods of this job, such as jobset/train or rayjob/tune
    #[arg(value_name = "KIND/NAME")]
    job: Option<String>,
    /// Run in the pods with these labels
    #[arg(short = 'l', long, env = "JOBGATE_SELECTOR", value_name = "SELECTOR", value_parser = selector_text::parse)]
    selector: Option<Value>,
    /// The image of the container that is added to each pod
    #[arg(long, env = "JOBGATE_IMAGE", value_name = "IMAGE", value_parser = NonEmptyStringValueParser::new())]
    image: String,
    /// The maximum number of pods at a time, after the first has started
    #[arg(long, env = "JOBGATE_PARALLELISM", value_name = "N", default_value = "50", value_parser = count())]
    parallelism: usize,
    /// The maximum number of pods in total, oldest first
    #[arg(long, env = "JOBGATE_MAX_PODS", value_name = "N", value_parser = count())]
    max_pods: Option<usize>,
    /// Fail the job after this long. This does not stop running containers
    #[arg(long, env = "JOBGATE_TIMEOUT", value_name = "DURATION", default_value = "10m", value_parser = duration)]
    timeout: Duration,
    /// Let the command see this container's processes. The default is the pods' default or only container
    #[arg(long, env = "JOBGATE_TARGET", value_name = "CONTAINER")]
    target: Option<String>,
    /// Set an environment variable. May be repeated
    #[arg(long, env = "JOBGATE_ENV", hide_env_values = true, value_name = "K=V", value_parser = variable)]
    env: Vec<(String, String)>,
    /// The privileges of the container
    #[arg(long, env = "JOBGATE_PROFILE", value_name = "NAME", default_value = "general")]
    profile: Profile,
    /// Run in only one pod on each node
    #[arg(long, env = "JOBGATE_PER_NODE", value_parser = BoolishValueParser::new())]
    per_node: bool,
    /// Publish each node's result as its condition jobgate.dev/NAME
    #[arg(long, env = "JOBGATE_NODE_CONDITION", value_name = "NAME")]
    node_condition: Option<String>,
    /// Only print the selected pods and the manifest, and create nothing
    #[arg(long, env = "JOBGATE_DRY_RUN", value_parser = BoolishValueParser::new())]
    dry_run: bool,
    /// Do not ask for confirmation when there are more than 20 pods
    #[arg(short, long, env = "JOBGATE_YES", value_parser = BoolishValueParser::new())]
    yes: bool,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    kubectl: Kubectl,
    /// The command, instead of the image's own
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

fn count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=1_000_000)
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if (ENV_NAME.accepts)(name) => Ok((name.to_owned(), value.to_owned())),
        _ => Err("write NAME=VALUE"),
    }
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    // A name alone could be the first word of a command that lacks its `--`.
    let job = args.job.filter(|job| job.contains('/')).map(|job| JobQuery::parse(&job, None)).transpose()?;
    let pods = match (args.selector, job.and_then(JobQuery::exact)) {
        (Some(selector), _) => Pods::Selected(selector),
        (None, Some(job)) => Pods::OfJob(job),
        (None, None) => bail!("name the pods as KIND/NAME or with -l SELECTOR, and put the command after --"),
    };
    ensure!(!args.timeout.is_zero(), "--timeout must be more than 0");
    let settings = args.config.load()?;
    let (client, namespace) = args.kubectl.connect().await?;
    let mut request = Request {
        namespace,
        name: format!("run-{:010x}", fastrand::u64(..1 << 40)),
        image: args.image,
        command: args.command,
        env: args.env,
        profile: args.profile,
        target: args.target,
        max_pods: args.max_pods,
        timeout: args.timeout,
        per_node: args.per_node,
        node_condition: args.node_condition,
    };
    let prepared = targets::prepare_job(&client, &pods, &mut request, &settings).await?;
    if args.dry_run {
        return preview(&prepared, args.view.output).map(|()| ExitCode::SUCCESS);
    }
    args.view.prepare()?;
    let selection = prepared.selection();
    let count = selection.chosen.len();
    if !selection.left_out.is_empty() {
        output::note(&format!("left out: {}", selection.why_left_out()));
    }
    if count > MAX_UNASKED && !args.yes {
        confirm(count)?;
    }

    let mut stop = std::pin::pin!(process::stop_or_hangup_signal()?);
    let launch = Launch { client: &client, request: &request, settings: &settings };
    launch.create(&prepared.manifest).await?;
    let job = JobName { kind: kinds::EPHEMERAL_JOB, name: request.name.clone() };
    let outcome = || logs::outcome(&client, &request.namespace, &job, &settings);
    output::note(&format!("created ejob/{} for {}", job.name, counted(count, "pod")));
    let halt = tokio::select! {
        halt = follow(&launch, args.parallelism, count) => halt?,
        _ = &mut stop => {
            launch.pause().await?;
            output::note(&format!("paused ejob/{}; to continue, set its spec.paused to false", job.name));
            say_what_runs_on(&outcome().await?);
            return Ok(ExitCode::from(INTERRUPTED));
        }
    };
    if let Some(why) = halt {
        output::note(&format!("paused ejob/{}, because {why}", job.name));
    }

    let outcome = outcome().await?;
    tokio::select! {
        shown = args.view.show(&client, &job, &outcome, None) => shown?,
        _ = &mut stop => return Ok(ExitCode::from(INTERRUPTED)),
    }
    if outcome.running > 0 || outcome.waiting > 0 {
        say_what_runs_on(&outcome);
    }
    let mut refusals = outcome.runs.iter().filter_map(|run| run.message.as_deref());
    if let Some(advice) = refusals.find_map(|message| request.profile.advice_after(message)) {
        output::note(advice);
    }
    match Ending::from_outcome(&outcome) {
        Ending::Succeeded => Ok(ExitCode::SUCCESS),
        Ending::Failed => Ok(ExitCode::FAILURE),
        Ending::CouldNotRun => {
            bail!("the command did not start in any pod; see `jobgate why ejob/{} -n {}`", job.name, request.namespace)
        }
    }
}

fn preview(prepared: &PreparedJob, format: Format) -> anyhow::Result<()> {
    let pods = render::groups::preview(&prepared.selection());
    match format {
        Format::Text => output::print(&(pods + &serde_saphyr::to_string(&prepared.manifest)?)).map(drop),
        Format::Json => {
            _ = write!(std::io::stderr(), "{pods}");
            output::print(&render::json(&prepared.manifest)?).map(drop)
        }
    }
}

fn confirm(count: usize) -> anyhow::Result<()> {
    let warning = format!("this adds a container to {count} pods, and it can never be removed");
    let can_ask = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    ensure!(can_ask, "{warning}; for more than {MAX_UNASKED} pods, pass --yes, or lower --max-pods");
    write!(std::io::stderr(), "note: {warning}. Go on? [y/N] ")?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was created");
    Ok(())
}

async fn follow(launch: &Launch<'_>, width: usize, count: usize) -> anyhow::Result<Option<String>> {
    let bar = output::bar("running", count);
    let mut said = None;
    let show = |progress: &Progress| {
        let ended = progress.status.succeeded.saturating_add(progress.status.failed);
        bar.set_position(ended.try_into().unwrap_or(0));
        if let Some(obstacle) = progress.obstacle().filter(|obstacle| said.as_ref() != Some(obstacle)) {
            bar.suspend(|| output::note(&obstacle));
            said = Some(obstacle);
        }
    };
    launch.follow(width, show).await
}

fn say_what_runs_on(job: &EphemeralJobOutcome) {
    let open: Vec<&str> = job.runs.iter().filter(|run| !run.state.is_final()).map(|run| run.pod.as_str()).collect();
    if open.is_empty() {
        output::note("nothing is still running");
    } else {
        let count = counted(open.len(), "pod");
        output::note(&format!("still running or starting in {count}, where it cannot be stopped: {}", some_of(open)));
    }
    output::note(&format!("see the output with `jobgate logs ejob/{} -n {}`", job.name, job.namespace));
    output::note("that works only while the job and its pods exist; add --output-dir DIR to keep a copy");
}
