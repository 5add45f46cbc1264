//! The scripts behind the GitHub Action and the release workflow.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::answer::assert_says;
use crate::rig::cluster::tool;
use crate::rig::{Ran, items, path, read, run, text, yaml};

/// Runs the action's last step in `workspace`, with the variables that action.yml makes of these inputs.
fn action(workspace: &TempDir, inputs: Value) -> Ran {
    let action = yaml(&read("action.yml"));
    let step = items(&action["runs"]["steps"]).last().unwrap();
    let mut bash = Command::new("bash");
    bash.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("KUBECONFIG", "/dev/null");
    for (variable, expression) in step["env"].as_object().unwrap() {
        let name = text(expression).strip_prefix("${{ inputs.").unwrap().split(' ').next().unwrap();
        bash.env(variable, inputs[name].as_str().unwrap_or(text(&action["inputs"][name]["default"])));
    }
    bash.env("INPUT_BINARY", env!("CARGO_BIN_EXE_jobgate")).env("GITHUB_ACTION_PATH", path(""));
    run(bash.current_dir(workspace.path()).args(["-c", text(&step["run"])]), "")
}

#[test]
fn the_action_puts_no_input_into_a_script() {
    for step in items(&yaml(&read("action.yml"))["runs"]["steps"]) {
        assert!(!text(&step["run"]).contains("${{"), "{step}");
    }
}

const ODD_NAME: &str = "--it's $HOME; b.yaml";

fn workspace() -> TempDir {
    let workspace = TempDir::new().unwrap();
    let write = |name: &str, content: &str| std::fs::write(workspace.path().join(name), content).unwrap();
    write("good.yaml", &read("examples/jobset.yaml"));
    write(ODD_NAME, &read("examples/refused/jobset.yaml"));
    write("values.txt", "config: {rules: {'*': warn}}");
    workspace
}

#[test]
fn the_action_passes_paths_as_text() {
    let workspace = workspace();
    let refused =
        action(&workspace, json!({"paths": format!("good.yaml\n\n{ODD_NAME}\n"), "sarif-file": "out/a.sarif"}));
    assert_eq!(refused.code, 1, "{refused:#?}");
    assert_says(&refused.stdout, &[&format!("::error file={ODD_NAME},"), "title=job/completion-mode"]);
    let sarif: Value = serde_json::from_slice(&std::fs::read(workspace.path().join("out/a.sarif")).unwrap()).unwrap();
    assert_eq!(sarif["runs"][0]["results"][0]["ruleId"], "job/completion-mode");
}

#[test]
fn the_action_ends_as_the_check_does() {
    let workspace = workspace();
    for (inputs, code) in [
        (json!({}), 1),
        (json!({"exclude": "none.yaml\n*b.yaml", "batch-jobs": "true", "kube-version": "1.34"}), 0),
        (json!({"config": "values.txt"}), 0),
        (json!({"config": "values.txt", "strict": "true"}), 1),
        (json!({"facts": "missing.json"}), 2),
        (json!({"strict": "yes"}), 2),
        (json!({"paths": "\n"}), 2),
    ] {
        let ran = action(&workspace, inputs.clone());
        assert_eq!(ran.code, code, "{inputs}: {ran:#?}");
    }
}

fn release() -> TempDir {
    let dist = TempDir::new().unwrap();
    for platform in ["darwin-arm64", "linux-amd64"] {
        std::fs::write(dist.path().join(format!("jobgate-v1.2.3-{platform}.tar.gz")), platform).unwrap();
    }
    let mut release = tool(path("scripts/release.sh"));
    run(release.arg(dist.path()).args(["v1.2.3", "https://git.example/o/r", "registry.example/o/r"]), "").ok();
    dist
}

#[test]
fn a_release_has_a_chart_of_its_image() {
    let dist = release();
    let rendered = run(tool("helm").args(["template", "jobgate"]).arg(dist.path().join("jobgate-1.2.3.tgz")), "").ok();
    assert_says(&rendered, &["image: \"registry.example/o/r:1.2.3\""]);
}

#[test]
fn a_release_has_a_krew_manifest_of_its_archives() {
    let dist = release();
    let file = |name: &str| std::fs::read_to_string(dist.path().join(name)).unwrap();
    let krew = yaml(&file("jobgate.yaml"));
    assert_eq!(items(&krew["spec"]["platforms"]).len(), 2);
    let (linux, archive) = (&krew["spec"]["platforms"][1], "jobgate-v1.2.3-linux-amd64.tar.gz");
    assert_eq!(linux["selector"]["matchLabels"], json!({"os": "linux", "arch": "amd64"}));
    assert_eq!(linux["uri"], format!("https://git.example/o/r/releases/download/v1.2.3/{archive}"));
    assert_says(&file("SHA256SUMS"), &[&format!("{}  {archive}\n", text(&linux["sha256"])), "jobgate-1.2.3.tgz"]);
}
