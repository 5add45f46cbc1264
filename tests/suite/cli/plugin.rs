//! The binary as kubectl's plugin.

use tempfile::TempDir;

use crate::rig::answer::assert_says;
use crate::rig::cluster::tool;
use crate::rig::process::jobgate;
use crate::rig::{Ran, run};

fn plugin(args: &str) -> Ran {
    let folder = TempDir::new().unwrap();
    std::os::unix::fs::symlink(jobgate().get_program(), folder.path().join("kubectl-jobgate")).unwrap();
    let mut shell = tool("sh");
    run(shell.args(["-c", &format!(r#"PATH="$0:$PATH" kubectl jobgate {args}"#)]).arg(folder.path()), "")
}

fn by_itself(args: &str) -> String {
    run(jobgate().args(args.split(' ')), "").ok()
}

#[test]
fn kubectl_runs_a_symlink() {
    assert_says(&plugin("explain job/completion-mode").ok(), &["job/completion-mode"]);
}

#[test]
fn the_plugins_help_says_kubectl_jobgate() {
    assert_says(&plugin("--help").ok(), &["Usage: kubectl jobgate <COMMAND>"]);
    assert_says(
        &plugin("check --help").ok(),
        &["Usage: kubectl jobgate check", "  kubectl jobgate check manifests/", "| kubectl jobgate check -"],
    );
}

#[test]
fn the_plugins_usage_error_says_kubectl_jobgate() {
    let mistaken = plugin("explain --nonsense");
    mistaken.failed_with(&["Usage: kubectl jobgate explain"]);
    assert_eq!(mistaken.code, 2);
}

#[test]
fn by_itself_the_help_says_only_jobgate() {
    let help = by_itself("check --help");
    assert!(help.contains("Usage: jobgate check") && !help.contains("kubectl jobgate"), "{help}");
}
