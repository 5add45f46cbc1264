//! The fixtures of kubernetes/pod-security-admission, each as the pod of a JobSet.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::rig::objects::jobset;
use crate::rig::process::jobgate;
use crate::rig::{items, run, yaml};

fn as_jobset(name: &str, fixture: &Path) -> Value {
    let pod = yaml(&std::fs::read_to_string(fixture).unwrap());
    let template = json!({"metadata": {"annotations": pod["metadata"]["annotations"]}, "spec": pod["spec"]});
    let mut object = jobset(name, json!([{"name": "w", "template": {"spec": {"template": template}}}]));
    object["metadata"]["namespace"] = "fixtures".into();
    object
}

/// Each fixture in the folder, and whether jobgate says that Pod Security refuses it.
fn verdicts(folder: &Path, facts: &Path) -> Vec<(PathBuf, bool)> {
    let fixtures: Vec<PathBuf> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    let numbered = fixtures.iter().enumerate();
    let input: Vec<String> = numbered.map(|(index, file)| as_jobset(&format!("j{index}"), file).to_string()).collect();
    let mut check = jobgate();
    check.args(["check", "-", "-o", "json", "--kube-version", "1.34", "--facts"]).arg(facts);
    let output: Value = serde_json::from_str(&run(&mut check, input.join("\n---\n")).stdout).unwrap();
    assert_eq!(output["summary"]["checked"], fixtures.len());
    let is_refused = |index: usize| {
        let mut found = items(&output["diagnostics"]).iter();
        found.any(|one| one["rule"] == "preflight/pod-security" && one["object"] == format!("JobSet/j{index}"))
    };
    fixtures.into_iter().enumerate().map(|(index, fixture)| (fixture, is_refused(index))).collect()
}

#[test]
#[ignore = "needs a checkout of kubernetes/pod-security-admission in JOBGATE_TEST_POD_SECURITY"]
fn every_upstream_fixture_gets_its_verdict() {
    let checkout = PathBuf::from(std::env::var_os("JOBGATE_TEST_POD_SECURITY").expect("JOBGATE_TEST_POD_SECURITY"));
    let facts = tempfile::NamedTempFile::with_suffix(".json").unwrap();
    let (mut passing, mut failing, mut wrong) = (0, 0, Vec::new());
    for level in ["baseline", "restricted"] {
        for version in (0..=34).map(|minor| format!("v1.{minor}")) {
            let labels = json!({"pod-security.kubernetes.io/enforce": level, "pod-security.kubernetes.io/enforce-version": version});
            let namespace =
                json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "fixtures", "labels": labels}});
            std::fs::write(&facts, namespace.to_string()).unwrap();
            for (verdict, count) in [("pass", &mut passing), ("fail", &mut failing)] {
                let folder = checkout.join("test/testdata").join(level).join(&version).join(verdict);
                for (fixture, is_refused) in verdicts(&folder, facts.path()) {
                    *count += 1;
                    if is_refused != (verdict == "fail") {
                        wrong.push(fixture);
                    }
                }
            }
        }
    }
    println!("{passing} passing and {failing} failing fixtures, {} judged wrongly", wrong.len());
    assert!(passing > 0 && failing > 0 && wrong.is_empty(), "{wrong:#?}");
}
