//! The binary with no cluster, and the chart's defaults.

use super::{assert_keeps, fixture, parse};
use crate::rig::answer::assert_says;
use crate::rig::process::jobgate;
use crate::rig::server::{Server, recorded_review};
use crate::rig::{Ran, read, run, yaml};

const VALID: &str = "tests/fixtures/released/jobset.yaml";
const REFUSED: &str = "tests/fixtures/released/refused.yaml";
const CONFIG: &str = "--config=tests/fixtures/released/config.yaml";

fn ran(args: &[&str]) -> Ran {
    run(jobgate().args(args), "")
}

/// Each flag's part of the command's help, on one line.
fn flags_of(command: &str) -> Vec<String> {
    let help = if command == "jobgate" { ran(&["-h"]) } else { ran(&[command, "-h"]) }.ok();
    let mut flags: Vec<String> = Vec::new();
    for line in help.lines() {
        let words = line.split_whitespace().collect::<Vec<_>>().join(" ");
        if line.starts_with("  -") || line.starts_with("      --") {
            flags.push(words + " ");
        } else if let Some(flag) = flags.last_mut() {
            *flag += &(words + " ");
        }
    }
    flags
}

fn choices(help: &str) -> Vec<&str> {
    let Some((_, rest)) = help.split_once("[possible values: ") else { return Vec::new() };
    rest.split(']').next().unwrap().split(", ").collect()
}

#[test]
fn commands_keep_their_flags() {
    let released = fixture("flags.txt");
    let rows: Vec<Vec<&str>> = released.lines().map(|line| line.split(" | ").collect()).collect();
    for command in rows.chunk_by(|a, b| a[0] == b[0]) {
        let flags = flags_of(command[0][0]);
        for row in command {
            let help = flags.iter().find(|help| is_about(help, row[1]));
            let help = help.unwrap_or_else(|| panic!("{row:?} is gone"));
            for note in &row[2..] {
                let is_kept = match &choices(note)[..] {
                    [] => help.contains(note),
                    old => old.iter().all(|choice| choices(help).contains(choice)),
                };
                assert!(is_kept, "{row:?} is now {help}");
            }
        }
    }
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert_says(&ran(&["completions", shell]).ok(), &["jobgate"]);
    }
    assert_eq!(yaml(&ran(&["crd"]).ok())["metadata"]["name"], "ephemeraljobs.apps.kruise.io");
}

/// A flag may have gained a short form.
fn is_about(help: &str, flag: &str) -> bool {
    let flag = format!("{flag} ");
    help.starts_with(&flag) || help["-x, ".len()..].starts_with(&flag)
}

#[test]
fn each_rule_keeps_its_default_mode() {
    let listing = ran(&["explain"]).ok();
    let now: Vec<String> =
        listing.lines().map(|line| line.split_whitespace().take(2).collect::<Vec<_>>().join(" ")).collect();
    let released = fixture("rules.txt");
    let lost: Vec<&str> = released.lines().filter(|rule| !now.iter().any(|kept| kept == rule)).collect();
    assert!(lost.is_empty(), "{lost:?}");
}

#[test]
fn check_keeps_its_answers() {
    for (args, code) in [
        (&["check", VALID][..], 0),
        (&["check", VALID, CONFIG], 0),
        (&["check", VALID, CONFIG, "--strict"], 1),
        (&["check", REFUSED], 1),
        (&["check", "no-such-file.yaml"], 2),
        (&["check", "--no-such-flag"], 2),
        (&["no-such-command"], 2),
    ] {
        assert_eq!(ran(args).code, code, "{args:?}");
    }
    let report = run(jobgate().args(["check", REFUSED, VALID]).env("JOBGATE_OUTPUT", "json"), "");
    assert_keeps(&parse(&report.stdout), &parse(&fixture("check.json")), "check");
}

#[test]
fn the_server_keeps_its_routes() {
    let server = Server::start(&[]);
    for (route, review) in [("/mutate", "jobset-create-mutate"), ("/validate", "jobset-create-validate")] {
        let reply = server.connect().post(route, &recorded_review(review)).unwrap();
        assert_eq!(parse(&reply.body)["response"]["allowed"], true, "{route}");
    }
    assert_eq!(server.connect().post("/validate", b"{}").unwrap().status, 400);
    for route in ["/livez", "/readyz", "/metrics"] {
        assert!(server.process.admin(route).starts_with("HTTP/1.1 200"), "{route}");
    }
    assert_eq!(server.process.metric("jobgate_refused_requests_total{code=\"400\"}"), 1);
}

#[test]
fn the_chart_keeps_its_values() {
    let released = yaml(&fixture("chart-values.yaml"));
    assert_keeps(&yaml(&read("charts/jobgate/values.yaml")), &released, "values");
}
