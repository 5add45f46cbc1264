//! The command line: one file a command.

mod manifest;
mod options;
mod process;
mod serve;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Bad usage, unreadable input, or a failure to start.
const TROUBLE: u8 = 2;

#[derive(Parser)]
#[command(name = "jobgate", version, about, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the admission webhook server
    #[command(
        after_help = "Examples:\n  jobgate serve\n  jobgate serve --in-cluster --listen 0.0.0.0:8443 --tls-cert tls.crt --tls-key tls.key"
    )]
    Serve(Box<serve::Args>),
}

/// Runs the `jobgate` command with the process's arguments.
pub fn run() -> ExitCode {
    let done = |()| ExitCode::SUCCESS;
    let result = match Cli::parse().command {
        Command::Serve(args) => process::block_on(serve::run(*args)).map(done),
    };
    result.unwrap_or_else(|error| {
        // With standard error closed too, the exit code is all that is left.
        _ = writeln!(std::io::stderr(), "error: {error:#}");
        ExitCode::from(TROUBLE)
    })
}
