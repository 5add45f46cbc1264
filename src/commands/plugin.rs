//! Help that says `kubectl jobgate`, when the binary is installed as kubectl's plugin.

use std::path::Path;

use clap::Command;

/// Goes by the name that the program was called by, because the path of the executable looks through a symlink.
pub fn named_as_called(command: Command) -> Command {
    let program = std::env::args_os().next().unwrap_or_default();
    if Path::new(&program).file_stem().is_some_and(|name| name == "kubectl-jobgate") {
        with_plugin_examples(command).bin_name("kubectl jobgate")
    } else {
        command
    }
}

fn with_plugin_examples(mut command: Command) -> Command {
    if let Some(help) = command.get_after_help().map(ToString::to_string) {
        command = command.after_help(help.lines().map(through_kubectl).collect::<Vec<_>>().join("\n"));
    }
    if let Some(usage) = command.get_overridden_usage().map(ToString::to_string) {
        command = command.override_usage(format!("kubectl {usage}"));
    }
    command.mut_subcommands(with_plugin_examples)
}

/// Examples are indented, and prose is not.
fn through_kubectl(line: &str) -> String {
    if line.starts_with("  ") {
        line.replace(" jobgate ", " kubectl jobgate ").replace("(jobgate ", "(kubectl jobgate ")
    } else {
        line.to_owned()
    }
}
