//! What the manual and the demo tell a reader to open or to run.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::check::reports::diagnostics;
use crate::rig::{path, read, run};

fn files_in(folder: &str) -> Vec<PathBuf> {
    std::fs::read_dir(path(folder)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// A page without its code blocks.
fn prose(page: &Path) -> String {
    std::fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// As GitHub makes them from the headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|character| character.is_alphanumeric() || "-_".contains(*character)).collect()
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn no_link_is_broken() {
    let mut broken = Vec::new();
    for page in files_in("docs").into_iter().chain([path("README.md"), path("certs/README.md")]) {
        let text = prose(&page);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).contains(&anchor.to_owned())) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_demo_names_only_examples_that_exist() {
    let stuck: String = files_in("examples/stuck").iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    let script = read("scripts/demo.sh");
    let named = |prefix: &'static str| script.split_whitespace().filter_map(move |word| word.strip_prefix(prefix));
    assert!(named("examples/").count() > 0 && named("jobset/").count() > 0);
    named("examples/").for_each(|file| assert!(path("examples").join(file).exists(), "{file}"));
    named("jobset/").for_each(|job| assert!(stuck.contains(&format!("\n  name: {job}\n")), "{job}"));
}

#[test]
fn the_helm_recipe_fails_when_the_render_does() {
    let page = read("docs/ci.md");
    let mut blocks = page.split("```sh").skip(1).filter_map(|rest| rest.split("```").next());
    let recipe = blocks.find(|block| block.contains("helm template")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("jobgate-values.yaml"), "config: {rules: {}}").unwrap();
    let code_with = |helm: &str| {
        let script = format!("helm() {{ {helm}; }}; jobgate() {{ \"$BINARY\" \"$@\"; }}\n{recipe}");
        let mut shell = Command::new("bash");
        shell.args(["-c", &script]).env("BINARY", env!("CARGO_BIN_EXE_jobgate")).current_dir(&folder);
        run(&mut shell, "").code
    };
    assert_eq!((code_with("true"), code_with("return 7")), (0, 7));
}

#[test]
fn the_recipe_for_one_team_denies_only_there() {
    let page = read("docs/install.md");
    let section = page.split("### Enforce for one team").nth(1).unwrap();
    let values = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&values, section.split("```").nth(1).unwrap().trim_start_matches("yaml")).unwrap();
    for (name, severity) in [("vision", "error"), ("speech", "warning")] {
        let metadata = json!({"name": name, "labels": {"kubernetes.io/metadata.name": name}});
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        let args = format!("- examples/refused/ephemeraljob.yaml -n {name} --config {}", values.path().display());
        let found = &diagnostics(&args, namespace.to_string())[0];
        assert_eq!([&found["rule"], &found["severity"]], ["ephemeraljob/duplicate-name", severity]);
    }
}
