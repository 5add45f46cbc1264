//! The command line: one file a command.

mod check;
mod explain;
mod find_job;
mod logs;
mod options;
mod output;
mod plugin;
mod reconcile;
mod run;
mod serve;
mod snapshot;
mod status;
mod usage;
mod watch;
mod why;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::output::TROUBLE;
use crate::runtime::process;

#[derive(Parser)]
#[command(name = "jobgate", version, about, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// The usage lines are written out. In an error, clap's own show every flag that was given, or that a variable set, as
// if it were required.
#[derive(Subcommand)]
enum Command {
    /// Run the admission webhook server
    #[command(
        after_help = "Examples:\n  jobgate serve\n  jobgate serve --in-cluster --listen 0.0.0.0:8443 --tls-cert tls.crt --tls-key tls.key"
    )]
    #[command(override_usage = "jobgate serve [OPTIONS]")]
    Serve(Box<serve::Args>),
    /// Run EphemeralJobs, on a cluster without Kruise's controller
    #[command(
        after_help = "Example:\n  jobgate reconcile --kubeconfig ~/.kube/config --lease-namespace jobgate-system"
    )]
    #[command(override_usage = "jobgate reconcile [OPTIONS] (--kubeconfig <FILE> | --in-cluster)")]
    Reconcile(reconcile::Args),
    /// Follow every job, and announce the stuck ones and each failed attempt in Events and metrics
    #[command(after_help = "Example:\n  jobgate watch --kubeconfig ~/.kube/config --lease-namespace jobgate-system")]
    #[command(override_usage = "jobgate watch [OPTIONS] (--kubeconfig <FILE> | --in-cluster)")]
    Watch(watch::Args),
    /// Find mistakes in manifests before you apply them, with or without a cluster
    #[command(
        after_help = "Exits with 0 if there is no error, 1 if there is one, and 2 for unreadable input or wrong usage.

Examples:
  jobgate check manifests/
  helm template ./chart > rendered.yaml && jobgate check rendered.yaml --kube-version 1.34
  kubectl get pods -o yaml | jobgate check - job.yaml
  jobgate check --live --rehearse job.yaml
  jobgate check --live -A"
    )]
    #[command(override_usage = "jobgate check [OPTIONS] [FILE | DIR | -]...")]
    Check(check::Args),
    /// Print cluster objects for `check --facts` or `why -f`, without the values of Secrets or ConfigMaps
    #[command(
        after_help = "Examples:\n  jobgate snapshot -n vision > facts.json\n  jobgate check --facts facts.json job.yaml\n  jobgate snapshot job/train > case.json"
    )]
    #[command(override_usage = "jobgate snapshot [OPTIONS] [NAME | KIND/NAME]")]
    Snapshot(snapshot::Args),
    /// Say why a job of any kind, or a pod, is not running, and what to change
    #[command(after_help = "It needs only read permission. jobgate does not have to be installed in the cluster.
Exits with 1 if a job is stuck or has failed, and 2 if it could not read the cluster.

Examples:
  jobgate why train -n vision
  jobgate why rayjob/tune
  jobgate why pod/train-worker-0
  jobgate why -A
  jobgate snapshot jobset/train > train.json
  jobgate why -f train.json")]
    #[command(override_usage = "jobgate why [OPTIONS] [NAME | KIND/NAME]")]
    Why(why::Args),
    /// Show the progress of each pod of a job, or list the jobs
    #[command(
        after_help = "Examples:\n  jobgate status\n  jobgate status ejob/sockets --watch\n  jobgate status pytorchjob/train -n ranking --since 1h -o json"
    )]
    #[command(override_usage = "jobgate status [OPTIONS] [NAME | KIND/NAME | nodes]")]
    Status(status::Args),
    /// Run a command in many pods, and group what it prints
    #[command(after_help = "\
Exits with 0 if every pod succeeded, 1 if any failed, and 2 if it could not run. Ctrl-C pauses the job.

Examples:
  jobgate run jobset/train --image ops/py-spy -- py-spy dump --pid 1
  jobgate run -l app=shop --image busybox:1 --dry-run -- netstat -tn")]
    #[command(override_usage = "jobgate run [OPTIONS] (KIND/NAME | -l <SELECTOR>) --image <IMAGE> [-- <COMMAND>...]")]
    Run(Box<run::Args>),
    /// Show what a job's pods printed, and group pods with the same output
    #[command(
        after_help = "Examples:\n  jobgate logs jobset/train\n  jobgate logs ejob/sockets\n  jobgate logs ejob/sockets --output-dir dumps"
    )]
    #[command(override_usage = "jobgate logs [OPTIONS] KIND/NAME")]
    Logs(logs::Args),
    /// List the rules, or explain one
    #[command(after_help = "Examples:\n  jobgate explain\n  jobgate explain job/completion-mode")]
    Explain(explain::Args),
    /// Print jobgate's own EphemeralJob CRD
    #[command(after_help = "Example:\n  jobgate crd | kubectl apply --server-side -f -")]
    Crd,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(jobgate completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// Runs the `jobgate` command with the process's arguments.
pub fn run() -> ExitCode {
    let done = |()| ExitCode::SUCCESS;
    let result = match parse().command {
        Command::Serve(args) => process::block_on(serve::run(*args)).map(done),
        Command::Reconcile(args) => process::block_on(reconcile::run(args)).map(done),
        Command::Watch(args) => process::block_on(watch::run(args)).map(done),
        Command::Check(args) => check::run(args),
        Command::Snapshot(args) => process::block_on(snapshot::run(args)).map(done),
        Command::Status(args) => process::block_on(status::run(args)),
        Command::Why(args) => process::block_on(why::run(args)),
        Command::Run(args) => process::block_on(run::run(*args)),
        Command::Logs(args) => process::block_on(logs::run(args)),
        Command::Explain(args) => explain::run(&args).map(done),
        Command::Crd => print_crd().map(done),
        Command::Completions { shell } => print_completions(shell).map(done),
    };
    result.unwrap_or_else(|error| {
        // With standard error closed too, the exit code is all that is left.
        let lines: Vec<String> =
            format!("{error:#}").lines().map(crate::text::sanitize::sanitize_for_terminal).collect();
        _ = writeln!(std::io::stderr(), "error: {}", lines.join("\n  "));
        ExitCode::from(TROUBLE)
    })
}

fn parse() -> Cli {
    let matches = usage::matches(plugin::named_as_called(Cli::command()));
    Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

fn print_crd() -> anyhow::Result<()> {
    let definition = serde_saphyr::to_string(&crate::api::crd::definition())?;
    output::print(&format!("# Generated by `jobgate crd`.\n{definition}")).map(drop)
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "jobgate", &mut script);
    output::print(&String::from_utf8_lossy(&script)).map(drop)
}
