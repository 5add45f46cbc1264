//! `jobgate check`: the server's verdicts on files, or on what a cluster already holds.

mod dry_run;
mod fetch;
mod fix;
mod live;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use clap::ValueEnum;
use clap::builder::BoolishValueParser;

use self::live::{Jobs, LiveCheck};
use crate::api::{KubeVersion, Timestamp};
use crate::check::diagnostic::CheckOutcome;
use crate::check::exclude::{Exclusions, Patterns};
use crate::check::file::File;
use crate::check::input::Input;
use crate::check::judge::{self, Options};
use crate::commands::options::{Config, Kubectl};
use crate::commands::output::{self, TROUBLE};
use crate::facts::Unread;
use crate::policy::Settings;
use crate::render::diagnostics::{self, Renderer};
use crate::runtime::{files, process};
use crate::text::words::some_of;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input. The default is standard input or, with --live, the cluster's jobs
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Skip matching files and folders, as in a .gitignore. For several patterns, repeat it or use commas
    #[arg(long, env = "JOBGATE_EXCLUDE", value_name = "GLOB", value_parser = Patterns::parse)]
    exclude: Vec<Patterns>,
    /// Check every Job and CronJob, and not only those that ask for an accelerator or name a queue
    #[arg(long, env = "JOBGATE_BATCH_JOBS", value_parser = BoolishValueParser::new())]
    batch_jobs: bool,
    /// Check against the cluster objects in this file, from `jobgate snapshot` or `kubectl get -o yaml`
    #[arg(long, env = "JOBGATE_FACTS", value_name = "FILE", conflicts_with = "live")]
    facts: Vec<PathBuf>,
    /// Apply the safe fixes to the files. Standard input goes to standard output
    #[arg(long, env = "JOBGATE_FIX", value_parser = BoolishValueParser::new())]
    fix: bool,
    /// With --fix or --diff, also make the fixes that change what a job is or where it may run
    #[arg(long, env = "JOBGATE_UNSAFE_FIXES", value_parser = BoolishValueParser::new())]
    unsafe_fixes: bool,
    /// Print what --fix would change, and write nothing. Exit with 1 if there is a change
    #[arg(long, env = "JOBGATE_DIFF", value_parser = BoolishValueParser::new())]
    diff: bool,
    /// The output format
    #[arg(short, long, env = "JOBGATE_OUTPUT", value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Exit with 1 on a warning too, and with 2 if a rule needed something that could not be read
    #[arg(long, env = "JOBGATE_STRICT", value_parser = BoolishValueParser::new())]
    strict: bool,
    #[command(flatten)]
    config: Config,
    /// Use the rules of this Kubernetes version. Without it, only what every version refuses is an error
    #[arg(long, env = "JOBGATE_KUBE_VERSION", value_name = "1.N")]
    kube_version: Option<KubeVersion>,
    /// Check the files against your cluster. With no files, check the jobs that are in the cluster
    #[arg(long, env = "JOBGATE_LIVE", value_parser = BoolishValueParser::new())]
    live: bool,
    /// With --live, also test the cluster's policies by sending sample Jobs and pods as a dry run, with your
    /// credentials
    #[arg(long, env = "JOBGATE_REHEARSE", value_parser = BoolishValueParser::new())]
    rehearse: bool,
    /// With --live and no files, check every namespace except the config's excludedNamespaces
    #[arg(short = 'A', long, env = "JOBGATE_ALL_NAMESPACES", value_parser = BoolishValueParser::new())]
    all_namespaces: bool,
    #[command(flatten)]
    kubectl: Kubectl,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for GitHub code scanning
    Sarif,
}

pub fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    let settings = args.config.load()?;
    ensure!(args.live || !args.all_namespaces, "-A works only with --live");
    ensure!(args.live || !args.rehearse, "--rehearse works only with --live");
    ensure!(args.fix || args.diff || !args.unsafe_fixes, "--unsafe-fixes works only with --fix or --diff");
    let has_files = !args.live || !args.paths.is_empty();
    ensure!(has_files || !(args.fix || args.diff), "--fix and --diff change files, so name some");
    if args.live {
        return process::block_on(against_the_cluster(&args, &settings));
    }
    if args.paths.is_empty() {
        ensure!(!std::io::stdin().is_terminal(), "name files or folders to check, or - for standard input");
        args.paths.push("-".into());
    }
    let mut input = Input { files: manifests(&args), dumps: files::dumps(&args.facts) };
    let home = &args.kubectl.namespace.clone().unwrap_or_else(|| input.home_namespace().to_owned());
    let conflicting_facts = input.conflicting_titles(home);
    if !conflicting_facts.is_empty() {
        let titles = some_of(conflicting_facts.iter().map(String::as_str));
        output::note(&format!(
            "the files define these objects differently, so they are ignored: {titles}; check each \
             cluster's files separately"
        ));
    }
    let store = input.facts(home);
    let kubernetes = args.kube_version.or_else(|| input.kubernetes());
    let offline = Options::offline(&settings, kubernetes, home, &store, Timestamp::now());
    let options = Options { batch_jobs: args.batch_jobs, expects_all_facts: input.expects_all_facts(), ..offline };
    fix_and_report(&args, &mut input, &options, &Unread::default())
}

async fn against_the_cluster(args: &Args, settings: &Settings) -> anyhow::Result<ExitCode> {
    let (client, home) = args.kubectl.connect().await?;
    let scope = if args.all_namespaces { None } else { Some(home.as_str()) };
    let jobs = if args.paths.is_empty() { Jobs::Stored(scope) } else { Jobs::InFiles(manifests(args)) };
    let mut check = LiveCheck::gather(&client, jobs, &home, settings, args.kube_version, args.batch_jobs).await?;
    if args.rehearse {
        check.rehearse(&client).await;
        check.rehearsal.notes.iter().for_each(|note| output::note(note));
    }
    let mut input = std::mem::take(&mut check.input);
    let code = fix_and_report(args, &mut input, &check.options(), &check.unread_jobs)?;
    Ok(if check.may_miss_workloads { ExitCode::from(TROUBLE) } else { code })
}

fn manifests(args: &Args) -> Vec<File> {
    let (manifests, patches) =
        files::manifests_except(&args.paths, &Exclusions { patterns: &args.exclude, working_folder: working_folder() });
    if !patches.is_empty() {
        let names = some_of(patches.iter().map(String::as_str));
        output::note(&format!("skipped Kustomize patches: {names}; check the output of `kustomize build` instead"));
    }
    manifests
}

/// Empty if it has been deleted, which leaves paths as they were written.
fn working_folder() -> PathBuf {
    std::env::current_dir().unwrap_or_default()
}

fn fix_and_report(
    args: &Args,
    input: &mut Input,
    options: &Options<'_>,
    unread_jobs: &Unread,
) -> anyhow::Result<ExitCode> {
    if !args.fix && !args.diff {
        return report(args, input, options, unread_jobs);
    }
    let fixed = fix::fixed_files(&input.files, options, args.unsafe_fixes);
    if args.diff {
        let has_changes = fix::print_diffs(&input.files, &fixed)?;
        let summary = judge::all(input, options, |diagnostic| {
            if diagnostic.rule.is_none() {
                output::note(&format!("{}: {}", diagnostic.file, diagnostic.sentence()));
            }
        });
        return Ok(if summary.unreadable > 0 { TROUBLE } else { u8::from(has_changes) }.into());
    }
    let prints_a_manifest = args.paths.iter().any(|path| path == "-");
    let are_all_written = fix::write_all(&mut input.files, fixed);
    let code = if prints_a_manifest {
        let summary = judge::all(input, options, |left| output::note(&format!("{}: {}", left.file, left.sentence())));
        exit_code(summary.grade(args.strict))
    } else {
        report(args, input, options, unread_jobs)?
    };
    Ok(if are_all_written { code } else { TROUBLE.into() })
}

fn report(args: &Args, input: &Input, options: &Options<'_>, unread_jobs: &Unread) -> anyhow::Result<ExitCode> {
    let format = match args.output {
        Format::Text => diagnostics::Format::Text,
        Format::Json => diagnostics::Format::Json,
        Format::Github => diagnostics::Format::Github,
        Format::Sarif => diagnostics::Format::Sarif,
    };
    let mut renderer = Renderer::new(format, working_folder());
    // Findings can outweigh the input, so each is printed and let go. With no reader, the exit code still counts.
    let mut has_reader = Ok(true);
    let mut summary = judge::all(input, options, |diagnostic| {
        if matches!(has_reader, Ok(true)) {
            has_reader = renderer.diagnostic(&diagnostic).and_then(|text| output::print(&text));
        }
    });
    summary.unread.add_all(unread_jobs);
    if has_reader? {
        output::print(&renderer.end(&summary)?)?;
    }
    Ok(exit_code(summary.grade(args.strict)))
}

fn exit_code(outcome: CheckOutcome) -> ExitCode {
    match outcome {
        CheckOutcome::Passed => ExitCode::SUCCESS,
        CheckOutcome::Failed => ExitCode::FAILURE,
        CheckOutcome::Incomplete => ExitCode::from(TROUBLE),
    }
}
