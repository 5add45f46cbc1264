//! The binary as kubectl's plugin.

use tempfile::TempDir;

use crate::rig::answer::assert_says;
use crate::rig::cluster::tool;
use crate::rig::process::jobgate;
use crate::rig::run;

#[test]
fn kubectl_runs_a_symlink_and_the_help_says_kubectl_jobgate() {
    let folder = TempDir::new().unwrap();
    std::os::unix::fs::symlink(jobgate().get_program(), folder.path().join("kubectl-jobgate")).unwrap();
    let plugin = |args: &str| {
        let mut shell = tool("sh");
        run(shell.args(["-c", &format!(r#"PATH="$0:$PATH" kubectl jobgate {args}"#)]).arg(folder.path()), "")
    };
    let by_itself = |args: &str| run(jobgate().args(args.split(' ')), "").ok();

    assert_says(&plugin("explain job/completion-mode").ok(), &["job/completion-mode"]);
    assert_says(&plugin("--help").ok(), &["Usage: kubectl jobgate <COMMAND>"]);
    assert_says(
        &plugin("check --help").ok(),
        &["Usage: kubectl jobgate check", "  kubectl jobgate check manifests/", "| kubectl jobgate check -"],
    );
    let mistaken = plugin("explain --nonsense");
    mistaken.failed_with(&["Usage: kubectl jobgate explain"]);
    assert_eq!(mistaken.code, 2);

    let help = by_itself("check --help");
    assert!(help.contains("Usage: jobgate check") && !help.contains("kubectl jobgate"), "{help}");
}
