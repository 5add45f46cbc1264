//! Objects that are about to exist, and files that are not whole objects.

use serde_json::{Value, json};

use crate::rig::objects::{jobset, replicated_job};
use crate::rig::preflight::summarize;
use crate::rig::process::jobgate;
use crate::rig::stuck::batch_job;
use crate::rig::{items, run, with};

const MISSING: &str = "warning jobset/missing-reference name";

/// Writes the files into a folder, and checks `args` there.
fn check(files: &[(&str, &Value)], args: &[&str]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, content.to_string()).unwrap();
    }
    let ran = run(jobgate().current_dir(folder.path()).args(["check", "-o", "json"]).args(args), "");
    summarize(items(&serde_json::from_str::<Value>(&ran.stdout).unwrap()["diagnostics"]))
}

fn reading_the_token() -> Value {
    let env = json!([{"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "token", "key": "hub"}}}]);
    replicated_job("w", json!({"containers": [{"name": "main", "image": "busybox:1", "env": env}]}))
}

/// In a cluster that has another Secret.
fn check_beside(sets: Value, neighbour: &Value) -> Vec<String> {
    let other = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "unrelated"}});
    let files = [("facts.json", &other), ("app/job.json", &jobset("demo", sets)), ("app/neighbour.json", neighbour)];
    check(&files, &["app", "--facts", "facts.json"])
}

#[test]
fn a_secret_that_a_neighbour_makes_is_not_missing() {
    let makers = |name: &str| {
        let object = |api_version, kind, own: &str, spec| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": own}, "spec": spec});
        let script = format!("kubectl create secret generic {name} --from-file=hub");
        [
            object("external-secrets.io/v1", "ExternalSecret", name, json!({})),
            object("external-secrets.io/v1", "ExternalSecret", "hub", json!({"target": {"name": name}})),
            object("bitnami.com/v1alpha1", "SealedSecret", name, json!({})),
            object("cert-manager.io/v1", "Certificate", "hub", json!({"secretName": name})),
            batch_job("setup", json!({"containers": [{"name": "main", "image": "kubectl:1", "args": ["-c", script]}]})),
        ]
    };
    for (its_maker, anothers) in makers("token").iter().zip(&makers("other")) {
        assert_eq!(check_beside(json!([reading_the_token()]), its_maker), [""; 0], "{its_maker}");
        assert_eq!(check_beside(json!([reading_the_token()]), anothers), [MISSING], "{anothers}");
    }
}

#[test]
fn an_earlier_set_may_create_what_a_later_one_needs() {
    let (setup, nothing) = (replicated_job("setup", json!({})), json!({}));
    let later = with(&reading_the_token(), json!({"dependsOn": [{"name": "setup", "status": "Complete"}]}));
    assert_eq!(check_beside(json!([setup, later]), &nothing), ["note jobset/missing-reference name"]);
    assert_eq!(check_beside(json!([setup, reading_the_token()]), &nothing), [MISSING]);
}

#[test]
fn a_kustomize_patch_is_not_judged_as_a_whole_object() {
    let patch = json!({"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"name": "demo"}, "spec": {"suspend": true}});
    let judge = |kustomization: Value, arg| {
        check(&[("prod/kustomization.yaml", &kustomization), ("prod/patches/hold.yaml", &patch)], &[arg])
    };
    assert_eq!(judge(json!({"patches": [{"path": "patches/hold.yaml"}]}), "prod"), [""; 0]);
    assert_eq!(judge(json!({"patchesStrategicMerge": ["./patches/hold.yaml"]}), "prod/patches/hold.yaml"), [""; 0]);
    assert_eq!(
        judge(json!({"resources": ["patches/hold.yaml"]}), "prod"),
        ["error jobset/replicated-jobs replicatedJobs"]
    );
}
