use std::fmt::Write;

use serde_json::Value;

use crate::rig::process::jobgate;
use crate::rig::{assert_current, items, path, read, run, stuck, text};

#[test]
fn every_foreseeable_case_is_named_from_a_dump_and_no_other() {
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
    assert_eq!(items(&report["diagnostics"]).len(), 2, "{report}");
    for found in items(&report["diagnostics"]) {
        let [field, message, fix, rule] = ["field", "message", "fix", "rule"].map(|key| text(&found[key]));
        let line = format!("Warning: {field}: {message}; {fix} [{rule}]");
        assert!(read("README.md").contains(&line), "{line}");
    }
}
