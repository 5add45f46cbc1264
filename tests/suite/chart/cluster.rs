//! The chart, through Helm itself.

mod monitoring;
mod platforms;
mod reader_role;
mod release;

use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::cluster::{Cluster, tool};
use crate::rig::objects::ephemeral_job;
use crate::rig::process::jobgate;
use crate::rig::{Ran, path, read, run, text, until, with, yaml};

pub(super) fn template(values: Value) -> Ran {
    run(
        tool("helm").args(["template", "jobgate", "--namespace", "gate", "--values", "-"]).arg(path("charts/jobgate")),
        values.to_string(),
    )
}

pub(super) fn objects(values: Value) -> Vec<Value> {
    serde_saphyr::from_multiple(&template(values).ok()).unwrap()
}

#[track_caller]
pub(super) fn find<'a>(all: &'a [Value], kind: &str, name: &str) -> &'a Value {
    all.iter().find(|object| object["kind"] == kind && object["metadata"]["name"] == name).expect(name)
}

#[test]
fn renders_the_same_every_time() {
    assert_eq!(template(json!({})).ok(), template(json!({})).ok());
}

#[test]
fn rejects_an_unknown_value() {
    template(json!({"replica": 3})).failed_with(&["replica"]);
}

#[test]
fn rejects_an_existing_secret_with_no_name() {
    template(json!({"tls": {"mode": "existingSecret"}})).failed_with(&["tls.existingSecret"]);
}

#[test]
fn the_watcher_runs_unless_it_is_switched_off() {
    let has_it = |values: Value| template(values).ok().contains("jobgate-watcher");
    // An upgrade with --reuse-values has no such key.
    assert!(has_it(json!({})) && has_it(json!({"watcher": null})));
    assert!(!has_it(json!({"watcher": {"enabled": false}})));
}

#[test]
fn the_watcher_may_read_logs_only_when_told_to() {
    let may = |values: Value| template(values).ok().contains("pods/log");
    assert_eq!([may(json!({})), may(json!({"watcher": {"logs": true}}))], [false, true]);
}

/// The pods, and everything else but the config file.
fn render(config: &Value) -> (Vec<Value>, Vec<Value>) {
    let all = objects(json!({"config": config, "reconciler": {"enabled": true}})).into_iter();
    all.filter(|object| object["kind"] != "ConfigMap").partition(|object| object["kind"] == "Deployment")
}

#[test]
fn the_config_is_mounted_so_that_it_can_change() {
    let (pods, _) = render(&json!({}));
    assert!(!json!(pods).to_string().contains("subPath"));
}

#[test]
fn pods_restart_for_the_settings_that_shape_other_objects() {
    let (pods, others) = render(&json!({}));
    for config in [
        json!({"excludedNamespaces": ["legacy"]}),
        json!({"trustedReconcilers": ["robot"]}),
        json!({"kruiseLease": "kruise/leader"}),
        json!({"debugPolicy": {"maxPerPod": 0}}),
        json!({"preflight": {"configMaps": true}}),
        json!({"preflight": {"secrets": true}}),
    ] {
        let (new_pods, new_others) = render(&config);
        assert!(new_pods[0] != pods[0] && new_pods[1] != pods[1] && new_others != others, "{config}");
    }
}

#[test]
fn other_settings_change_only_the_config_file() {
    let reloaded = json!({
        "rules": {"kueue/*": "off"}, "namespaces": [{"names": ["a"], "rules": {"*": "warn"}}],
        "jobSetFeatureGates": {"RestartJob": true}, "nodeHeartbeatSeconds": 60,
        "debugPolicy": {"exemptGroups": ["ops"]}, "preflight": {"nodePools": [{"maxNodes": 3}]},
    });
    assert_eq!(render(&reloaded), render(&json!({})));
}

#[test]
fn the_server_is_told_the_failure_policy_of_its_jobset_webhooks() {
    for (given, expected) in [(Value::Null, "Ignore"), (json!("Fail"), "Fail")] {
        let all = objects(json!({"webhooks": {"jobFailurePolicy": given}}));
        for kind in ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"] {
            let webhooks = &find(&all, kind, "jobgate")["webhooks"];
            assert_eq!([&webhooks[0]["failurePolicy"], &webhooks[1]["failurePolicy"]], [expected, "Fail"]);
        }
        assert_says(&find(&all, "Deployment", "jobgate").to_string(), &[&format!("--job-failure-policy={expected}")]);
    }
}

#[test]
fn namespaces_are_chosen_by_pattern_or_by_selector() {
    let values = |entry: Value| json!({"config": {"namespaces": [with(&entry, json!({"rules": {"*": "warn"}}))]}});
    let expressions = json!([{"key": "team", "operator": "In", "values": ["vision"]}]);
    for entry in [
        json!({"names": ["team-*"]}),
        json!({"selector": {"matchLabels": {"tier": "sandbox"}, "matchExpressions": expressions}}),
    ] {
        let all = objects(values(entry.clone()));
        let config = text(&find(&all, "ConfigMap", "jobgate")["data"]["config.yaml"]);
        assert_eq!(yaml(config)["namespaces"], values(entry)["config"]["namespaces"]);
        jobgate::Settings::from_yaml(config).unwrap();
    }
    template(values(json!({}))).failed_with(&["names"]);
    template(values(json!({"selector": {"matchLabel": {"tier": "sandbox"}}}))).failed_with(&["matchLabel"]);
}

#[test]
fn large_numbers_are_rendered_as_they_were_written() {
    let values = json!({"image": {"repository": "r", "tag": 20260101}, "config": {"nodeHeartbeatSeconds": 2592000}});
    assert_says(&template(values).ok(), &["image: \"r:20260101\"", "nodeHeartbeatSeconds: 2592000\n"]);
    assert_says(&template(json!({"image": {"repository": "r", "tag": "0123"}})).ok(), &["image: \"r:0123\""]);
    template(json!({"image": {"tag": 12345678901234567_u64}})).failed_with(&["tag"]);
}

fn with_everything_on() -> Vec<Value> {
    let on = json!({"enabled": true});
    objects(
        json!({"config": yaml(&read("examples/config.yaml")), "tls": {"mode": "certManager"}, "networkPolicy": on, "serviceMonitor": on, "alerts": on, "reconciler": on}),
    )
}

fn of_kind<'a>(all: &'a [Value], kind: &str) -> Vec<&'a Value> {
    all.iter().filter(|object| object["kind"] == kind).collect::<Vec<_>>()
}

#[test]
fn adds_each_object_that_is_asked_for() {
    let all = with_everything_on();
    for (kind, count) in [
        ("Certificate", 2),
        ("Issuer", 2),
        ("NetworkPolicy", 1),
        ("ServiceMonitor", 1),
        ("PrometheusRule", 1),
        ("CustomResourceDefinition", 1),
        ("Deployment", 3),
    ] {
        assert_eq!(of_kind(&all, kind).len(), count, "{kind}");
    }
}

#[test]
fn cert_manager_is_asked_for_the_ca_bundle() {
    let all = with_everything_on();
    assert_eq!(
        of_kind(&all, "MutatingWebhookConfiguration")[0]["metadata"]["annotations"]["cert-manager.io/inject-ca-from"],
        "gate/jobgate"
    );
}

#[test]
fn cert_manager_mode_needs_no_right_to_secrets() {
    let all = with_everything_on();
    assert!(!json!(all).to_string().contains("\"secrets\""));
}

#[test]
fn passes_every_config_key_through() {
    let all = with_everything_on();
    let config = text(&of_kind(&all, "ConfigMap")[0]["data"]["config.yaml"]);
    jobgate::Settings::from_yaml(config).unwrap();
    assert_eq!(yaml(config)["trustedReconcilers"][1], "system:serviceaccount:gate:jobgate-reconciler");
}

fn helm(cluster: &Cluster, args: &str) -> String {
    run(
        tool("helm").current_dir(path("")).arg("--kubeconfig").arg(cluster.file("kubeconfig")).args(args.split(' ')),
        "",
    )
    .ok()
}

#[test]
fn the_install_guide_works_from_install_to_uninstall() {
    let cluster = Cluster::bare();
    cluster.install_crds("jobsets");
    cluster.add_namespace("gate", json!({"pod-security.kubernetes.io/enforce": "restricted"}));

    the_documented_upgrades_keep_the_mode_until_it_is_edited(&cluster);
    the_pods_pass_restricted_pod_security(&cluster);
    uninstalling_leaves_only_the_crd(&cluster);
}

fn the_documented_upgrades_keep_the_mode_until_it_is_edited(cluster: &Cluster) {
    let (guide, values) = (read("docs/install.md"), cluster.file("my-values.yaml"));
    let warn_mode = guide.split("```yaml").nth(1).unwrap().split("```").next().unwrap();
    std::fs::write(&values, warn_mode).unwrap();
    helm(
        cluster,
        &format!(
            "install jobgate charts/jobgate -n gate --set reconciler.enabled=true,networkPolicy.enabled=true --values {}",
            values.display()
        ),
    );
    // No pod runs here, so there is nothing to wait for.
    let documented = |part: &str| {
        let line = guide.lines().find(|line| line.trim().starts_with("helm ") && line.contains(part)).expect(part);
        let args = line.trim().trim_start_matches("helm ").split(" > ").next().unwrap().replace(" --wait", "");
        helm(cluster, &args.replace("jobgate-system", "gate").replace("my-values.yaml", &values.display().to_string()))
    };
    let is_enforcing = || {
        let config = cluster.api().fetch("/api/v1/namespaces/gate/configmaps/jobgate").allowed();
        std::fs::write(cluster.file("config.yaml"), text(&config["data"]["config.yaml"])).unwrap();
        let ran = run(jobgate().args(["check", "examples/refused", "--config"]).arg(cluster.file("config.yaml")), "");
        assert_says(&ran.stdout, &["[ephemeraljob/duplicate-name]"]);
        ran.code == 1
    };
    documented("--reset-then-reuse-values --set image.tag");
    assert!(!is_enforcing());
    let edited = with(&yaml(&documented("get values")), json!({"config": {"rules": null}}));
    std::fs::write(&values, edited.to_string()).unwrap();
    documented("--values my-values.yaml");
    assert!(is_enforcing());
}

fn the_pods_pass_restricted_pod_security(cluster: &Cluster) {
    for name in ["jobgate", "jobgate-reconciler", "jobgate-watcher"] {
        let template = cluster.api().fetch(&format!("/apis/apps/v1/namespaces/gate/deployments/{name}")).allowed()["spec"]["template"].take();
        cluster.api().create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "gate"}, "spec": template["spec"]})).silent();
    }
}

fn uninstalling_leaves_only_the_crd(cluster: &Cluster) {
    let is_admitted = || cluster.api().dry_run().create(&ephemeral_job("probe", json!({}))).is_allowed();
    until("the webhooks to be in force", || !is_admitted());
    helm(cluster, "uninstall jobgate -n gate");
    until("the webhooks to go", is_admitted);
    cluster.kubectl("get crd ephemeraljobs.apps.kruise.io", "").ok();
}
