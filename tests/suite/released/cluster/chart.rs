//! `helm upgrade --reuse-values` from the released chart, which leaves every newer value unset.

use serde_json::{Value, json};

use crate::rig::cluster::{Cluster, tool};
use crate::rig::objects::JOB;
use crate::rig::{cases, items, path, read, run, text, with, wrong_verdict, yaml};

/// Made by `git archive --format tgz 90b1ce8:charts jobgate`.
const RELEASED: &str = "tests/fixtures/released/chart.tgz";

fn helm(cluster: &Cluster, args: &[&str]) -> String {
    let mut helm = tool("helm");
    helm.current_dir(path("")).arg("--kubeconfig").arg(cluster.file("kubeconfig"));
    run(helm.args(["--namespace", "jobgate-system"]).args(args), "").ok()
}

/// When each webhook is called, and what its failure does.
fn webhooks(cluster: &Cluster) -> Vec<Value> {
    let mut all = Vec::new();
    for stage in ["mutating", "validating"] {
        let url = format!("/apis/admissionregistration.k8s.io/v1/{stage}webhookconfigurations/jobgate");
        let configuration = cluster.api().fetch(&url).allowed();
        all.extend(
            items(&configuration["webhooks"]).iter().map(|webhook| with(webhook, json!({"matchConditions": null}))),
        );
    }
    all
}

#[test]
fn an_upgrade_with_the_released_values_keeps_the_verdicts() {
    let cluster = Cluster::bare();
    cluster.install_crds("jobsets");
    cluster.install_crds("ephemeraljobs");
    cluster.add_namespace("sandbox", json!({}));
    let (port, values) = (cluster.webhook_port, cluster.file("values.json"));
    let on = json!({"enabled": true});
    let gates = json!({"InPlaceRestart": false, "RestartJob": false, "ElasticJobSet": false});
    let config = json!({"jobSetFeatureGates": gates, "namespaces": [{"names": ["sandbox"], "rules": {"*": "warn"}}]});
    let own = json!({"service": {"port": port}, "networkPolicy": on, "config": config});
    std::fs::write(&values, own.to_string()).unwrap();

    helm(&cluster, &["install", "jobgate", RELEASED, "--create-namespace", "--values", values.to_str().unwrap()]);
    let before = webhooks(&cluster);
    helm(&cluster, &["upgrade", "jobgate", "charts/jobgate", "--reuse-values"]);
    let after = webhooks(&cluster);
    for mut webhook in before {
        // The changelog has this one.
        if webhook["name"] == "jobsets.jobgate.dev" {
            webhook["failurePolicy"] = json!("Ignore");
        }
        assert!(after.contains(&webhook), "{webhook:#} is not among {after:#?}");
    }
    let manifest = helm(&cluster, &["get", "manifest", "jobgate"]);
    assert!(manifest.contains("--listen=[::]:8443\n") && manifest.contains("--admin-listen=[::]:8081\n"));
    // One new value, with its neighbours still unset.
    helm(
        &cluster,
        &["upgrade", "jobgate", "charts/jobgate", "--reuse-values", "--set", "ports.admin=9081,dashboard.enabled=true"],
    );

    let mut attach = tool(path("tests/cluster/attach.sh"));
    run(attach.env("STATE_DIR", cluster.file("")).arg(port.to_string()), "").ok();
    let _server = cluster.serve(&[]);
    assert_recorded_verdicts(&cluster);
}

/// The release passed these cases, with JobSet's feature gates turned off.
fn assert_recorded_verdicts(cluster: &Cluster) {
    let api = cluster.api().dry_run();
    let denials = read("tests/fixtures/cases/denials.txt") + &read("tests/fixtures/cases/denials-with-a-cluster.txt");
    let stands_alone = |case: &&Value| items(&case["given"]).is_empty() && case["oldObject"].is_null();
    let mut wrong = Vec::new();
    for case in cases().iter().filter(stands_alone) {
        let answer = api.create(&case["object"]);
        wrong.extend(wrong_verdict(case, &answer));
        // An upstream CRD refuses some cases before any validating webhook sees them.
        if text(&answer.body["message"]).contains("jobgate.dev") {
            let found =
                answer.denials().into_iter().map(|(rule, field)| format!("{} {rule} {field}", text(&case["id"])));
            wrong.extend(found.filter(|line| !denials.lines().any(|recorded| recorded == line)));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");

    let (refused, field) = (yaml(&read("examples/refused/jobset.yaml")), format!("{JOB}.completions"));
    assert!(api.create(&refused).denials().contains(&("job/completion-mode", field.as_str())));
    api.within("sandbox").create(&refused).warned("job/completion-mode", &field);
}
