//! `jobgate check` in a pipeline: what it leaves out, and its reports for other tools.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::check::{check, diagnostics};
use crate::rig::answer::assert_says;
use crate::rig::process::jobgate;
use crate::rig::{items, read, run, text};

/// A folder in which each of these files has one error.
fn repository(files: &[&str]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for file in files.iter().map(|file| root.path().join(file)) {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, read("examples/refused/ephemeraljob.yaml")).unwrap();
    }
    root
}

fn report_in(folder: &Path, args: &[&str]) -> Value {
    serde_json::from_str(&run(jobgate().current_dir(folder).arg("check").args(args), "").stdout).unwrap()
}

/// The first letter of each file that has a finding.
fn initials(report: &Value) -> String {
    items(&report["diagnostics"]).iter().map(|found| &text(&found["file"]).rsplit('/').next().unwrap()[..1]).collect()
}

#[test]
fn exclude_takes_names_at_any_depth_and_paths_from_the_top() {
    let root = repository(&["a.yaml", "app/b.yml", "app/old/c.yaml", "old/d.yaml", "older/e.yaml"]);
    let absolute = root.path().canonicalize().unwrap();
    let in_full = format!("{}/app", absolute.display());
    let top = format!("{}/**", absolute.iter().nth(1).unwrap().display());
    for (pattern, left) in [
        ("old", "abe"),
        ("old/", "abe"),
        ("old*", "ab"),
        ("/old", "abce"),
        ("./old", "abce"),
        ("old/**", "abce"),
        ("**/old/**", "abe"),
        ("app/old", "abde"),
        ("app/*.y*ml", "acde"),
        ("*.yaml", "b"),
        ("c.yaml", "abde"),
        ("{a,b}.*, older", "cd"),
        (&in_full, "ade"),
        ("a.yaml/", "abcde"),
        ("ol", "abcde"),
        (&top, "abcde"),
    ] {
        for folder in [".", absolute.to_str().unwrap()] {
            let report = report_in(root.path(), &[folder, "-ojson", "--exclude", pattern]);
            assert_eq!(initials(&report), left, "{pattern} in {folder}");
        }
    }
    let left = |args: &[&str]| initials(&report_in(root.path(), &[args, &["-ojson"]].concat()));
    assert_eq!(left(&[".", "--exclude=app", "--exclude=older"]), "ad");
    assert_eq!([left(&["app", "--exclude=app/old"]), left(&["app", "--exclude=old/*"])], ["b", "b"]);
    assert_eq!(left(&[".", "old", "a.yaml", "--exclude=old,a.yaml"]), "beda", "what is named is checked");

    let by_variable =
        run(jobgate().current_dir(&root).env("JOBGATE_EXCLUDE", "app,old*").args(["check", ".", "-ojson"]), "");
    assert_eq!(initials(&serde_json::from_str(&by_variable.stdout).unwrap()), "a");
}

#[test]
fn a_pattern_that_cannot_work_is_bad_usage() {
    for (pattern, why) in [("a[", "unclosed"), ("!a", "negated")] {
        let ran = check(&format!("examples --exclude {pattern}"), "");
        ran.failed_with(&["--exclude", pattern, why]);
        assert_eq!(ran.code, 2);
    }
}

#[test]
fn a_rendered_document_names_its_template_and_no_other_does() {
    let job = read("examples/refused/ephemeraljob.yaml");
    let stream = [
        format!("# Source: shop/templates/a.yaml\n{job}"),
        job.clone(),
        format!("# Source: shop/charts/db/templates/b.yaml\n# Source: copied/templates/c.yaml\n{job}"),
        format!("# Source: https://example.com/templates/d.yaml\n{job}"),
        format!("{job}# Source: shop/templates/e.yaml\n"),
        "# Source: shop/templates/f.yaml\na: b: c\n".to_owned(),
    ]
    .join("---\n");
    for end in ["\n", "\r\n", "\r"] {
        let found = diagnostics("-", stream.replace('\n', end));
        assert_eq!(
            found.iter().map(|found| found["template"].clone()).collect::<Value>(),
            json!([
                "shop/templates/a.yaml",
                null,
                "shop/charts/db/templates/b.yaml",
                null,
                null,
                "shop/templates/f.yaml"
            ])
        );
        assert_eq!(json!([found[0]["file"], found[0]["line"]]), json!(["<stdin>", 15]));
    }
    for format in ["text", "github"] {
        let output = check(&format!("- -o {format}"), &stream).stdout;
        assert_says(&output, &["shop/templates/a.yaml", "db/templates/b.yaml", "shop/templates/f.yaml"]);
    }
}
