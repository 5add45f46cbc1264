use std::fmt::Write;

use serde_json::{Value, json};

use crate::rig::objects::jobset_of;
use crate::rig::process::jobgate;
use crate::rig::{assert_current, items, path, read, run, stuck, text, with};

#[test]
fn exactly_the_foreseeable_cases_are_named_from_a_dump() {
    let (mut wrong, mut all) = (Vec::new(), String::new());
    for case in stuck::cases() {
        let findings = stuck::findings_in(&stuck::check(&case["object"], &stuck::given(&case), &[]));
        wrong.extend(stuck::wrong_findings(&case, &findings, false));
        for (rule, field) in findings {
            writeln!(all, "{} {rule} {field}", text(&case["id"])).unwrap();
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_current("tests/fixtures/stuck/findings.txt", &all);
}

#[test]
fn the_readme_shows_what_the_demo_says() {
    let mut check = jobgate();
    check.current_dir(path("")).args(["check", "examples/stuck", "-o", "json"]);
    check.args(["--facts", "tests/cluster/demo-fleet.yaml", "--facts", "tests/cluster/demo-pods.yaml"]);
    let report: Value = serde_json::from_str(&run(&mut check, "").stdout).unwrap();
    let warnings: Vec<&Value> =
        items(&report["diagnostics"]).iter().filter(|found| found["severity"] == "warning").collect();
    assert_eq!(warnings.len(), 2, "{report}");
    for found in warnings {
        // The webhook adds the toleration itself.
        let inline = found["edits"][0]["value"].get(0).map(|item| format!(": {item}")).unwrap_or_default();
        let [field, message, fix, rule] = ["field", "message", "fix", "rule"].map(|key| text(&found[key]));
        let line = format!("Warning: {field}: {message}; {fix}{inline} [{rule}]");
        assert!(read("README.md").contains(&line), "{line}");
    }
}

#[test]
fn a_claim_templates_storage_class_must_exist() {
    let findings = |class: &str| {
        let claim = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": class, "resources": {"requests": {"storage": "1Gi"}}});
        let policies = json!([{"templates": [{"metadata": {"name": "data"}, "spec": claim}]}]);
        let container =
            json!({"name": "main", "image": "i:1", "volumeMounts": [{"name": "data", "mountPath": "/data"}]});
        let jobset =
            with(&jobset_of(json!({"containers": [container]})), json!({"spec": {"volumeClaimPolicies": policies}}));
        let fast = json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "fast"}});
        stuck::findings_in(&stuck::check(&jobset, &[fast], &[]))
    };
    let field = "spec.volumeClaimPolicies[0].templates[0].spec.storageClassName";
    assert_eq!(findings("slow"), [("jobset/missing-reference".to_owned(), field.to_owned())]);
    assert_eq!(findings("fast"), []);
}
