//! Selectors, `jobgate.dev/ignore` and reloads behind a real API server, and values files against Helm itself.

use jobgate::Settings;
use serde_json::{Value, json};

use crate::preflight::cluster::references::{command, findings};
use crate::rig::answer::assert_says;
use crate::rig::cluster::{Cluster, tool};
use crate::rig::objects::{JOB, POD, ephemeral_job, jobset, jobset_of, pod, ready_node, replicated_job};
use crate::rig::process::Process;
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{eventually, path, read, run, text, until, with, yaml};

const SANDBOXES: &str = "
namespaces:
  - {selector: {matchLabels: {tier: sandbox}}, rules: {pod/dns: warn, schema/misspelt-field: warn}}
  - {names: [team-*], rules: {pod/dns: warn}}";

fn ignoring(object: &Value, entries: &str) -> Value {
    with(object, json!({"metadata": {"annotations": {"jobgate.dev/ignore": entries}}}))
}

/// Breaks `pod/dns`.
fn misnamed() -> Value {
    jobset_of(json!({"hostname": "Not_A_Host"}))
}

#[test]
fn an_ignored_warning_is_counted_instead_of_shown() {
    let api = api_in("ignoring").dry_run();
    let counted = || SHARED.server.metric("jobgate_ignored_warnings_total{rule=\"jobset/no-pods\"}");
    let idle = jobset("demo", json!([with(&replicated_job("w", json!({})), json!({"replicas": 0}))]));
    api.create(&ignoring(&idle, "kueue")).warned("jobset/no-pods", "spec.replicatedJobs[0].replicas");
    assert_eq!(counted(), 0);
    api.create(&ignoring(&idle, "kueue, jobset/")).silent();
    assert_eq!(counted(), 1);
}

#[test]
fn ignore_lifts_no_denial() {
    let api = api_in("ignoring-a-denial").dry_run();
    api.create(&ignoring(&misnamed(), "pod")).denied("pod/dns", &format!("{POD}.hostname"));
}

#[test]
fn new_settings_take_effect_with_no_restart() {
    let (cluster, server) = Cluster::start_with_stand_in_jobsets(json!({"reconciler": {"enabled": true}}));
    let rendered = std::fs::read_to_string(cluster.file("config.yaml")).unwrap();
    let relaxed = with(&yaml(&rendered), yaml(SANDBOXES)).to_string();
    cluster.add_namespace("team-a", json!({}));
    cluster.api().within("team-a").dry_run().create(&misnamed()).denied("pod/dns", &format!("{POD}.hostname"));

    std::fs::write(cluster.file("config.yaml"), &relaxed).unwrap();
    await_reload(&server);
    cluster.api().within("team-a").dry_run().create(&misnamed()).warned("pod/dns", &format!("{POD}.hostname"));
    a_selector_follows_the_namespaces_labels(&cluster);
    a_rehearsal_can_be_ignored(&cluster);
    the_reconciler_reloads(&cluster, &rendered, &relaxed);
}

#[track_caller]
fn await_reload(process: &Process) {
    until("the reload", || process.metric("jobgate_config_reloads_total") == 1);
    assert_eq!(process.metric("jobgate_config_needs_restart"), 0);
}

fn a_selector_follows_the_namespaces_labels(cluster: &Cluster) {
    let (api, field) = (cluster.api().within("lab").dry_run(), format!("{POD}.hostname"));
    let check = format!("check --live - -n lab --config {}", cluster.file("config.yaml").display());
    // No waiting: a namespace that the watch has yet to see is looked up.
    cluster.add_namespace("lab", json!({"tier": "sandbox"}));
    api.create(&misnamed()).warned("pod/dns", &field);
    assert_says(&command(cluster, &check, &[&misnamed()]).ok(), &["warning[pod/dns]"]);

    cluster.kubectl("label namespace lab tier=prod --overwrite", "").ok();
    let answer = eventually("the new label", || Some(api.create(&misnamed())).filter(|answer| !answer.is_allowed()));
    answer.denied("pod/dns", &field);
    assert_says(&command(cluster, &check, &[&misnamed()]).stdout, &["error[pod/dns]"]);
}

fn a_rehearsal_can_be_ignored(cluster: &Cluster) {
    let jobs = json!({"apiGroups": ["batch"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["jobs"]});
    let policy = json!({"matchConstraints": {"resourceRules": [jobs]}, "validations": [{"expression": "false"}]});
    let binding = json!({"policyName": "no-jobs", "validationActions": ["Deny"]});
    for (kind, spec) in [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)] {
        let object = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "no-jobs"}, "spec": spec});
        cluster.api().create(&object).allowed();
    }
    let rehearse = |entries| {
        let job = ignoring(&jobset_of(json!({})), entries);
        findings(&command(cluster, "check --live --rehearse - -n team-a -o json", &[&job]))
    };
    let refusal = eventually("the policy", || rehearse("kueue").pop());
    assert_says(&refusal, &[JOB.trim_end_matches(".spec"), "[preflight/rehearsal]"]);
    assert_eq!(rehearse("preflight"), [""; 0]);
}

/// It has a file of its own, so that it lags behind the webhook.
fn the_reconciler_reloads(cluster: &Cluster, before: &str, after: &str) {
    let (api, file) = (cluster.api(), cluster.file("reconciler.yaml"));
    std::fs::write(&file, before).unwrap();
    let reconciler = cluster.run_deployment("jobgate-reconciler", &[&format!("--config={}", file.display())]);
    cluster.add_namespace("play", json!({"tier": "sandbox"}));
    let play = api.within("play");
    api.create(&ready_node()).allowed();
    play.create(&pod("shop")).allowed();
    let phase_of_a_job_with_a_typo = |name| {
        let job = play.create(&ephemeral_job(name, json!({"comand": ["sh"]}))).allowed();
        eventually("a phase", || play.get(&job).allowed()["status"]["phase"].as_str().map(str::to_owned))
    };
    assert_eq!(phase_of_a_job_with_a_typo("before"), "Error");

    std::fs::write(&file, after).unwrap();
    await_reload(&reconciler);
    assert_ne!(phase_of_a_job_with_a_typo("after"), "Error");

    std::fs::write(&file, "rules: [").unwrap();
    until("the metric", || reconciler.metric("jobgate_config_broken") == 1);
    assert_ne!(phase_of_a_job_with_a_typo("broken"), "Error");
}

#[test]
fn a_values_file_gives_the_settings_that_helm_renders_from_it() {
    let settings = |text: &str| format!("{:?}", Settings::from_yaml(text).unwrap());
    for values in [
        read("charts/jobgate/values.yaml").as_str(),
        "replicas: 3",
        "reconciler: {enabled: yes}",
        "{reconciler: {enabled: true}, fullnameOverride: gate, config: {trustedReconcilers: [ops]}}",
        "config: {trustedReconcilers: null, excludedNamespaces: [lab, kube-system], preflight: null}",
        "config: {rules: {kueue/*: off, pod/dns: false}, debugPolicy: {denyPrivileged: on}}",
        "config: {namespaces: [{selector: {matchLabels: {tier: sandbox}}, rules: {'*': off}}]}",
    ] {
        let mut helm = tool("helm");
        helm.args(
            "template jobgate --namespace jobgate-system --values - --show-only templates/config.yaml".split(' '),
        );
        let config_map = yaml(&run(helm.arg(path("charts/jobgate")), values).ok());
        assert_eq!(settings(values), settings(text(&config_map["data"]["config.yaml"])), "{values}");
    }
}
