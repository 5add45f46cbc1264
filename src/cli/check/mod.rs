//! `jobgate check`: the server's verdicts on files, or on what a cluster already holds.

mod files;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::ensure;
use clap::builder::BoolishValueParser;

use super::options::{Config, Kubectl};
use super::{TROUBLE, output};
use crate::api::{KubeVersion, Timestamp};
use crate::check::input::Input;
use crate::check::judge::{self, Options};
use crate::cluster::{live, lookup, survey};
use crate::facts::{Asking, Store};
use crate::policy::Settings;
use crate::render::diagnostics::{Format, Renderer};
use crate::runtime::process;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "FILE | DIR | -", conflicts_with = "live")]
    paths: Vec<PathBuf>,
    /// A dump of a cluster's objects to judge against, such as `kubectl get -o yaml` prints
    #[arg(long, env = "JOBGATE_FACTS", value_name = "FILE", conflicts_with = "live")]
    facts: Vec<PathBuf>,
    /// The form of the report
    #[arg(short, long, env = "JOBGATE_OUTPUT", value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Exit with 1 on a warning too
    #[arg(long, env = "JOBGATE_STRICT", value_parser = BoolishValueParser::new())]
    strict: bool,
    #[command(flatten)]
    config: Config,
    /// Apply this Kubernetes release's rules. Without it, only what every release refuses is an error
    #[arg(long, env = "JOBGATE_KUBE_VERSION", value_name = "1.N")]
    kube_version: Option<KubeVersion>,
    /// Check the JobSets and EphemeralJobs that are in a cluster
    #[arg(long, env = "JOBGATE_LIVE", value_parser = BoolishValueParser::new())]
    live: bool,
    /// With --live, look in every namespace but the config's excludedNamespaces
    #[arg(short = 'A', long, env = "JOBGATE_ALL_NAMESPACES", value_parser = BoolishValueParser::new())]
    all_namespaces: bool,
    #[command(flatten)]
    kubectl: Kubectl,
}

pub fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    let settings = args.config.load()?;
    ensure!(args.live || !args.all_namespaces, "-A works only with --live");
    if args.live {
        return process::block_on(against_the_cluster(&args, &settings));
    }
    if args.paths.is_empty() {
        ensure!(!std::io::stdin().is_terminal(), "name files or folders to check, or - for standard input");
        args.paths.push("-".into());
    }
    let input = Input { files: files::read_all(&args.paths), dumps: files::read_all(&args.facts) };
    let home = args.kubectl.namespace.as_deref().unwrap_or_else(|| input.home_namespace());
    let mut store = Store::default();
    input.add_facts_to(&mut store, home);
    let options = Options {
        settings: &settings,
        kubernetes: args.kube_version,
        home,
        store: &store,
        asking: Asking::Nobody,
        now: Timestamp::now(),
        are_stored: false,
    };
    report(&args, &input, &options)
}

async fn against_the_cluster(args: &Args, settings: &Settings) -> anyhow::Result<ExitCode> {
    let (client, home) = args.kubectl.connect().await?;
    let scope = (!args.all_namespaces).then_some(home.as_str());
    let version = lookup::within(Duration::from_secs(15), lookup::version(&client)).await?;
    let input = Input { files: live::stored_jobs(&client, scope, settings).await?, dumps: Vec::new() };
    let store = survey(&client, scope).await;
    let options = Options {
        settings,
        kubernetes: args.kube_version.or(version),
        home: &home,
        store: &store,
        asking: Asking::Nobody,
        now: Timestamp::now(),
        are_stored: true,
    };
    let replies = live::replies(&client, &input, &options).await;
    report(args, &input, &Options { asking: Asking::AfterLists(&replies), ..options })
}

fn report(args: &Args, input: &Input, options: &Options<'_>) -> anyhow::Result<ExitCode> {
    // Findings can outweigh the input, so each is printed and let go. With no reader, the exit code still counts.
    let (mut renderer, mut is_read) = (Renderer::new(args.output), Ok(true));
    let summary = judge::all(input, options, |diagnostic| {
        if matches!(is_read, Ok(true)) {
            is_read = renderer.diagnostic(&diagnostic).and_then(|text| output::print(&text));
        }
    });
    if is_read? {
        output::print(&renderer.end(&summary)?)?;
    }
    Ok(match summary.errors + if args.strict { summary.warnings } else { 0 } {
        _ if summary.unreadable > 0 => ExitCode::from(TROUBLE),
        0 => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    })
}
