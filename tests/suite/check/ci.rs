//! `jobgate check` in a pipeline: what it leaves out, and its reports for other tools.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::reports::{check, diagnostics};
use crate::rig::answer::assert_says;
use crate::rig::objects::ephemeral_job;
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

fn nested_repository() -> TempDir {
    repository(&["a.yaml", "app/b.yml", "app/old/c.yaml", "old/d.yaml", "older/e.yaml"])
}

fn left_in(root: &TempDir, args: &[&str]) -> String {
    initials(&report_in(root.path(), &[args, &["-ojson"]].concat()))
}

#[test]
fn exclude_matches_as_gitignore_does() {
    let root = nested_repository();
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
}

#[test]
fn several_excludes_add_up() {
    let root = nested_repository();
    assert_eq!(left_in(&root, &[".", "--exclude=app", "--exclude=older"]), "ad");
}

#[test]
fn an_exclude_works_inside_a_named_folder() {
    let root = nested_repository();
    assert_eq!(
        [left_in(&root, &["app", "--exclude=app/old"]), left_in(&root, &["app", "--exclude=old/*"])],
        ["b", "b"]
    );
}

#[test]
fn what_is_named_is_never_excluded() {
    let root = nested_repository();
    assert_eq!(left_in(&root, &[".", "old", "a.yaml", "--exclude=old,a.yaml"]), "beda", "what is named is checked");
}

#[test]
fn excludes_may_come_from_a_variable() {
    let root = nested_repository();
    let by_variable =
        run(jobgate().current_dir(&root).env("JOBGATE_EXCLUDE", "app,old*").args(["check", ".", "-ojson"]), "");
    assert_eq!(initials(&serde_json::from_str(&by_variable.stdout).unwrap()), "a");
}

#[test]
fn a_pattern_that_cannot_work_is_bad_usage() {
    for (pattern, why) in [("a[", "unclosed"), ("!a", "cannot start with !")] {
        let ran = check(&format!("examples --exclude {pattern}"), "");
        ran.failed_with(&["--exclude", pattern, why]);
        assert_eq!(ran.code, 2);
    }
}

fn rendered_stream() -> String {
    let job = read("examples/refused/ephemeraljob.yaml");
    [
        format!("# Source: shop/templates/a.yaml\n{job}"),
        job.clone(),
        format!("# Source: shop/charts/db/templates/b.yaml\n# Source: copied/templates/c.yaml\n{job}"),
        format!("# Source: https://example.com/templates/d.yaml\n{job}"),
        format!("{job}# Source: shop/templates/e.yaml\n"),
        "# Source: shop/templates/f.yaml\na: b: c\n".to_owned(),
    ]
    .join("---\n")
}

#[test]
fn only_a_rendered_document_names_its_template() {
    for end in ["\n", "\r\n", "\r"] {
        let found = diagnostics("-", rendered_stream().replace('\n', end));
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
}

#[test]
fn every_format_names_the_template() {
    for format in ["text", "github", "sarif"] {
        let output = check(&format!("- -o {format}"), rendered_stream()).stdout;
        assert_says(&output, &["shop/templates/a.yaml", "db/templates/b.yaml", "shop/templates/f.yaml"]);
    }
}

fn sarif_run(args: &str, input: impl AsRef<[u8]>) -> Value {
    let mut log: Value = serde_json::from_str(&check(&format!("{args} -o sarif"), input).stdout).unwrap();
    assert_eq!(json!([log["version"], items(&log["runs"]).len()]), json!(["2.1.0", 1]));
    log["runs"][0].take()
}

#[test]
fn sarif_gives_a_finding_its_place() {
    let file = "examples/refused/ephemeraljob.yaml";
    let (run, field) = (sarif_run(file, ""), "spec.template.ephemeralContainers[1].name");
    let message = "\"probe\" is the name of an earlier container; rename it, for example to \"probe-2\"";
    let region = json!({"startLine": 14, "startColumn": 15, "endLine": 14, "endColumn": 20});
    assert_eq!(
        run["results"],
        json!([{
            "ruleId": "ephemeraljob/duplicate-name", "ruleIndex": 0, "level": "error",
            "message": {"text": format!("EphemeralJob/twins, {field}: {message}")},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": file}, "region": region}}],
            "properties": {"object": "EphemeralJob/twins", "field": field},
        }])
    );
}

#[test]
fn sarif_gives_a_rule_its_help() {
    let run = sarif_run("examples/refused/ephemeraljob.yaml", "");
    let rule = &run["tool"]["driver"]["rules"][0];
    let explained = crate::rig::run(jobgate().args(["explain", "ephemeraljob/duplicate-name"]), "").ok();
    assert_eq!(rule["help"]["text"], explained);
    let (short, reason) = (text(&rule["shortDescription"]["text"]), text(&rule["fullDescription"]["text"]));
    assert!(short.ends_with('.') && reason.starts_with(short), "{rule}");
    assert_says(text(&rule["help"]["markdown"]), &[reason, "this fails:\n\n```yaml\n", "this passes:\n\n```yaml\n"]);
}

#[test]
fn sarif_keeps_the_exit_code() {
    let file = "examples/refused/ephemeraljob.yaml";
    assert_eq!(check(&format!("{file} -o sarif"), "").code, 1);
}

#[test]
fn sarif_of_a_clean_check_has_no_results() {
    let clean = sarif_run("examples/jobset.yaml", "");
    assert_eq!(
        json!([clean["results"], clean["tool"]["driver"]["name"], clean["properties"]["summary"]["checked"]]),
        json!([[], "jobgate", 1])
    );
}

#[test]
fn sarif_gives_each_kind_of_result_its_level() {
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, "rules: {schema/misspelt-field: audit}").unwrap();
    let job = ephemeral_job("a", json!({"comand": ["sh"], "futureField": 1}));
    let args = format!("missing.yaml - --config {}", config.path().display());
    let run = sarif_run(&args, format!("---\n{job}\n---\na: b: c\n"));
    let describe = |result: &Value| {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert!(rule["id"] == result["ruleId"] && !text(&rule["help"]["text"]).is_empty(), "{rule}");
        json!([rule["id"], result["level"], result["locations"][0]["physicalLocation"]["region"]["startLine"]])
    };
    assert_eq!(
        items(&run["results"]).iter().map(describe).collect::<Value>(),
        json!([
            ["unreadable", "error", 1],
            ["schema/misspelt-field", "note", 2],
            ["schema/unknown-field", "warning", 2],
            ["unreadable", "error", 4],
        ])
    );
    assert_eq!(items(&run["tool"]["driver"]["rules"]).len(), 3);
}

#[test]
fn a_manifest_cannot_put_a_link_or_an_argument_in_a_sarif_message() {
    let run = sarif_run("-", ephemeral_job("a", json!({"name": "[a](b){0}"})).to_string());
    assert_says(text(&run["results"][0]["message"]["text"]), &["\"[a] (b){{0}}\""]);
}

fn with_odd_paths() -> (TempDir, String) {
    let root = repository(&["in/a:b/é #1%.yaml", "out/c.yaml"]);
    let absolute = root.path().canonicalize().unwrap().display().to_string();
    (root, absolute)
}

fn uri(root: &TempDir, path: &str) -> String {
    let log = report_in(&root.path().join("in"), &[path, "-osarif"]);
    text(&log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]).to_owned()
}

#[test]
fn a_sarif_uri_is_an_encoded_relative_path() {
    let (root, absolute) = with_odd_paths();
    for path in [".", "./a:b/", &format!("{absolute}/in")] {
        assert_eq!(uri(&root, path), "a%3Ab/%C3%A9%20%231%25.yaml", "{path}");
    }
}

#[test]
fn a_sarif_uri_outside_the_working_folder_keeps_its_form() {
    let (root, absolute) = with_odd_paths();
    assert_eq!(uri(&root, "../out"), "../out/c.yaml");
    let outside = uri(&root, &format!("{absolute}/out"));
    assert!(outside.starts_with("file:///") && outside.ends_with("/out/c.yaml"), "{outside}");
}

#[test]
fn any_number_of_threads_gives_the_same_report_in_the_order_of_the_input() {
    let root = tempfile::tempdir().unwrap();
    let mut expected = Vec::new();
    for file in 0..30 {
        let mut stream = String::new();
        // The first file alone takes several rounds.
        for document in 0..if file == 0 { 300 } else { 3 } {
            let name = format!("j{file}-{document}");
            stream += &format!("---\n{}\n---\nkind: Widget\n", ephemeral_job(&name, json!({"futureField": 1})));
            expected.push(json!(format!("EphemeralJob/{name}")));
        }
        std::fs::write(root.path().join(format!("{file:02}.yaml")), stream + "---\na: b: c\n").unwrap();
        expected.push(Value::Null);
    }
    let [alone, together] = ["1", "4"].map(|threads| {
        run(jobgate().env("RAYON_NUM_THREADS", threads).args(["check", "-ojson"]).arg(root.path()), "").stdout
    });
    assert_eq!(alone, together);
    let report: Value = serde_json::from_str(&together).unwrap();
    assert_eq!(items(&report["diagnostics"]).iter().map(|found| found["object"].clone()).collect::<Vec<_>>(), expected);
    assert_eq!(
        report["summary"],
        json!({"checked": 387, "skipped": 387, "facts": 0, "errors": 0, "warnings": 387, "notes": 0, "unlisted": 0, "unreadable": 30})
    );
}
