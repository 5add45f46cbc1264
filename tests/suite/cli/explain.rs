//! `explain`, and the other commands that only print.

use crate::rig::answer::assert_says;
use crate::rig::process::jobgate;
use crate::rig::{Ran, assert_current, run};

fn command(args: &str) -> Ran {
    run(jobgate().args(args.split(' ')), "")
}

#[test]
fn the_generated_files_are_current() {
    assert_current("docs/rules.md", &command("explain --markdown").ok());
    assert_current("charts/jobgate/files/ephemeraljobs.yaml", &command("crd").ok());
}

#[test]
fn explains_one_rule() {
    assert_says(
        &command("explain job/completion-mode").ok(),
        &["JobSet defaults to Indexed", "fails:\n  parallelism: 4\n", "job/completion-mode: warn"],
    );
}

#[test]
fn lists_a_family_of_rules() {
    assert!(command("explain kueue/*").ok().lines().all(|line| line.starts_with("kueue/")));
}

#[test]
fn lists_every_rule() {
    assert!(command("explain").ok().lines().count() > 80);
}

#[test]
fn suggests_the_nearest_rule() {
    command("explain job/completionmode").failed_with(&["the nearest is job/completion-mode"]);
}

#[test]
fn completions_know_the_flags() {
    assert_says(&command("completions bash").ok(), &["--kube-version"]);
}

#[test]
fn prints_its_version() {
    assert_eq!(command("--version").ok(), format!("jobgate {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn output_ends_quietly_on_a_closed_pipe() {
    for (args, code) in [("explain", 0), ("completions zsh", 0), ("check examples/refused", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = run(jobgate().args(args.split(' ')).stdout(writer), "");
        assert_eq!((ran.code, ran.stderr.as_str()), (code, ""), "{args}");
    }
}
