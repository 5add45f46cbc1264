//! The fixtures of kubernetes/pod-security-admission, each as the pod of a JobSet.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::rig::objects::jobset;
use crate::rig::process::jobgate;
use crate::rig::{run, yaml};

fn is_refused(fixture: &Path, facts: &Path) -> bool {
    let pod = yaml(&std::fs::read_to_string(fixture).unwrap());
    let template = json!({"metadata": {"annotations": pod["metadata"]["annotations"]}, "spec": pod["spec"]});
    let mut object = jobset("demo", json!([{"name": "w", "template": {"spec": {"template": template}}}]));
    object["metadata"]["namespace"] = "fixtures".into();
    let mut check = jobgate();
    check.args(["check", "-", "-o", "json", "--kube-version", "1.34", "--facts"]).arg(facts);
    let ran = run(&mut check, object.to_string());
    assert!(serde_json::from_str::<Value>(&ran.stdout).is_ok(), "{ran:#?}");
    ran.stdout.contains("\"preflight/pod-security\"")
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
                for fixture in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                    *count += 1;
                    if is_refused(&fixture, facts.path()) != (verdict == "fail") {
                        wrong.push(fixture);
                    }
                }
            }
        }
    }
    println!("{passing} passing and {failing} failing fixtures, {} judged wrongly", wrong.len());
    assert!(passing > 0 && failing > 0 && wrong.is_empty(), "{wrong:#?}");
}
