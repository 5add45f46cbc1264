//! The inputs in `tests/fixtures/faults` that `check` judges.

use serde_json::Value;

use crate::rig::preflight::summarize;
use crate::rig::process::jobgate;
use crate::rig::{items, path, run, text};

const USUAL: &str = "--facts facts.yaml job.yaml";

fn check(id: &str, args: &str) -> Vec<Value> {
    let mut command = jobgate();
    command.current_dir(path(&format!("tests/fixtures/faults/{id}")));
    let ran =
        run(command.args(["check", "--kube-version", "1.34", "--batch-jobs", "-o", "json"]).args(args.split(' ')), "");
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    items(&report["diagnostics"]).iter().filter(|found| crate::rig::stuck::is_of_interest(found)).cloned().collect()
}

#[test]
fn a_healthy_job_gets_no_finding() {
    for (id, args) in [
        ("controller-configuration", "job.yaml"),
        ("eks-karpenter-toleration", USUAL),
        ("karpenter-ebs-zone", USUAL),
        ("namespace-tolerations", USUAL),
        ("neighbours-are-not-the-cluster", "a b"),
        ("openshift-scc", USUAL),
    ] {
        assert_eq!(summarize(&check(id, args)), [""; 0], "{id}");
    }
}

#[test]
fn a_job_that_may_be_healthy_gets_a_note() {
    for (id, note) in [
        ("eks-self-managed-autoscaler", "note preflight/nodes limits[nvidia.com/gpu]"),
        ("gke-scale-from-zero", "note preflight/nodes nodeSelector[cloud.google.com/gke-accelerator]"),
        ("secrets-store-sync", "note jobset/missing-reference name"),
    ] {
        assert_eq!(summarize(&check(id, USUAL)), [note], "{id}");
    }
}

#[test]
fn a_job_that_cannot_run_gets_a_warning_with_its_fix() {
    for (id, args, warning, fix) in [
        ("cordon-unnamed", "--facts job.yaml job.yaml", "preflight/nodes parallelism", "uncordon"),
        ("default-queue-unjudged", USUAL, "kueue/never-fits replicatedJobs", "request less per pod"),
        ("kueue-limit-range", USUAL, "kueue/limit-range limits[cpu]", "set requests.cpu to 200m"),
        ("too-large-for-any-scheduler", USUAL, "preflight/nodes limits[cpu]", "lower it to 47"),
        ("wrong-flavor", "--facts facts.json job.yaml", "preflight/nodes nodeSelector", "add pool=h100"),
    ] {
        let found = check(id, args);
        assert_eq!(summarize(&found), [format!("warning {warning}")], "{id}");
        assert!(text(&found[0]["fix"]).contains(fix), "{found:#?}");
    }
}

#[test]
fn the_cordoned_node_that_a_gang_lacks_is_named() {
    let found = check("cordon-unnamed", "--facts job.yaml job.yaml");
    assert!(text(&found[0]["message"]).ends_with("(n0) is cordoned"), "{found:#?}");
}
