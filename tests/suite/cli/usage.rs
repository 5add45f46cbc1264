//! What `--help` and a usage error say.

use tempfile::TempDir;

use crate::rig::answer::assert_says;
use crate::rig::cluster::tool;
use crate::rig::process::jobgate;
use crate::rig::{Ran, run};

const RUN: &str = "jobgate run [OPTIONS] (KIND/NAME | -l <SELECTOR>) --image <IMAGE> [-- <COMMAND>...]";
const STATUS: &str = "jobgate status [OPTIONS] [NAME | KIND/NAME | nodes]";

fn called(args: &str, variables: &[(&str, &str)]) -> Ran {
    run(jobgate().args(args.split(' ')).envs(variables.iter().copied()), "")
}

#[track_caller]
fn complaint(args: &str, variables: &[(&str, &str)]) -> String {
    let ran = called(args, variables);
    assert_eq!(ran.code, 2, "{ran:#?}");
    ran.stderr
}

#[test]
fn an_error_has_the_usage_line_of_the_help_whatever_is_set() {
    let variables = [("JOBGATE_CONFIG", "/dev/null"), ("JOBGATE_NAMESPACE", "vision"), ("JOBGATE_OUTPUT", "json")];
    for (mistake, usage) in [
        ("run -l app=shop", RUN),
        ("status --wach", STATUS),
        ("logs", "jobgate logs [OPTIONS] KIND/NAME"),
        ("why --fiel x", "jobgate why [OPTIONS] [NAME | KIND/NAME]"),
        ("snapshot a b c", "jobgate snapshot [OPTIONS] [NAME | KIND/NAME]"),
        ("check --facts a --live", "jobgate check [OPTIONS] [FILE | DIR | -]..."),
        ("serve --tls-cert a", "jobgate serve [OPTIONS]"),
        ("reconcile x", "jobgate reconcile [OPTIONS] (--kubeconfig <FILE> | --in-cluster)"),
    ] {
        let (line, command) = (format!("Usage: {usage}\n"), mistake.split(' ').next().unwrap());
        assert_says(&complaint(mistake, &variables), &[&line]);
        assert_says(&called(&format!("{command} --help"), &[]).ok(), &[&line]);
    }
}

#[test]
fn a_bare_name_is_answered_with_the_known_forms() {
    assert_says(&complaint("logs probe", &[]), &["name the job as KIND/NAME"]);
    assert_says(&complaint("run train --image i", &[]), &["KIND/NAME or with -l SELECTOR"]);
}

#[test]
fn a_command_takes_one_valid_name() {
    for command in ["why", "snapshot", "status", "logs"] {
        assert_says(&complaint(&format!("{command} ejob/a ejob/b"), &[]), &["one job at a time"]);
        assert_says(&complaint(&format!("{command} ejob Not_Valid"), &[]), &["\"Not_Valid\" is not a valid name"]);
        let help = called(&format!("{command} --help"), &[]).ok();
        assert!(!["NAME]...", "NAME>...", "nodes]..."].iter().any(|many| help.contains(many)), "{help}");
    }
}

#[test]
fn kubectls_flags_may_come_before_the_command() {
    let why = "why jobset/train -f tests/fixtures/stuck/dumps/node-whole-fleet.json";
    for flags in ["-n why", "-nwhy", "--namespace=why", "--context a --kubeconfig=b --namespace why"] {
        assert_says(&complaint(&format!("{flags} {why}"), &[]), &["in the namespace \"why\""]);
    }
}

#[test]
fn the_last_namespace_counts() {
    let said = complaint("-n a why jobset/train -n b -f tests/fixtures/stuck/dumps/node-whole-fleet.json", &[]);
    assert_says(&said, &["in the namespace \"b\""]);
}

#[test]
fn run_says_both_ways_to_name_pods() {
    assert_says(&complaint("run --image i", &[]), &["KIND/NAME|--selector <SELECTOR>"]);
}

#[test]
fn run_says_where_the_command_goes() {
    for args in ["run jobset/a --image i ls", "run -l app=shop --image i ls"] {
        assert_says(&complaint(args, &[]), &["tip: the command to run goes after --"]);
    }
    for args in ["run --imag i", "why --nonsense"] {
        let said = complaint(args, &[]);
        assert!(!said.contains("as a value") && !said.contains("goes after"), "{said}");
    }
}

#[test]
fn an_error_names_the_variable_that_set_a_flag() {
    let output = [("JOBGATE_OUTPUT", "github")];
    assert_says(&complaint("why", &output), &["tip: --output comes from the variable JOBGATE_OUTPUT"]);
    assert!(!complaint("why -o xml", &output).contains("JOBGATE_OUTPUT"));
    assert_says(&complaint("run jobset/a --image i", &[("JOBGATE_SELECTOR", "a=b")]), &["variable JOBGATE_SELECTOR"]);
}

#[test]
fn a_switch_that_its_variable_turns_off_is_not_given() {
    let check = "check --facts tests/fixtures/stuck/fleet.json examples/ephemeraljob.yaml";
    assert_says(&called(check, &[("JOBGATE_LIVE", "false")]).ok(), &["Checked 1 object"]);
    assert_says(&complaint(check, &[("JOBGATE_LIVE", "true")]), &["cannot be used with", "variable JOBGATE_LIVE"]);
}

#[test]
fn the_plugins_usage_lines_start_with_kubectl() {
    let folder = TempDir::new().unwrap();
    let plugin = folder.path().join("kubectl-jobgate");
    std::os::unix::fs::symlink(jobgate().get_program(), &plugin).unwrap();
    for (command, usage) in [("run", RUN), ("status", STATUS)] {
        run(tool(&plugin).args([command, "--nonsense"]), "").failed_with(&[&format!("Usage: kubectl {usage}\n")]);
    }
}
