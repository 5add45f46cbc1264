//! `jobgate check`: the server's verdicts on files, or on what a cluster already holds.

mod files;
mod live;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use clap::builder::BoolishValueParser;

use super::options::{Config, Kubectl};
use super::{TROUBLE, output};
use crate::api::KubeVersion;
use crate::check::input::Input;
use crate::check::judge;
use crate::render::diagnostics::{Format, Renderer};
use crate::runtime::process;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "FILE | DIR | -", conflicts_with = "live")]
    paths: Vec<PathBuf>,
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
    let mut input = Input::default();
    if args.live {
        let version = process::block_on(live::load(&mut input, &args.kubectl, args.all_namespaces, &settings))?;
        args.kube_version = args.kube_version.or(version);
    } else if args.paths.is_empty() {
        ensure!(!std::io::stdin().is_terminal(), "name files or folders to check, or - for standard input");
        args.paths.push("-".into());
    }
    for (path, listed) in files::expand(&args.paths) {
        let name = if path == *"-" { "<stdin>".to_owned() } else { path.display().to_string() };
        input.add(name, listed.map_err(Into::into).and_then(|()| files::read(&path)));
    }

    let options = judge::Options {
        settings: &settings,
        kubernetes: args.kube_version,
        namespace: args.kubectl.namespace.as_deref(),
        is_live: args.live,
    };
    // Findings can outweigh the input, so each is printed and let go. With no reader, the exit code still counts.
    let (mut renderer, mut is_read) = (Renderer::new(args.output), Ok(true));
    let summary = judge::all(&input, &options, |diagnostic| {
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
