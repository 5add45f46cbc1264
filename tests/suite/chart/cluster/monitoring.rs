//! The dashboard and the alerts, against what the three processes really serve.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{find, objects};
use crate::rig::cluster::Cluster;
use crate::rig::objects::{ephemeral_job, jobset_of, pod, ready_node};
use crate::rig::tls::Connection;
use crate::rig::{items, text, until, with};

fn words(query: &str) -> impl Iterator<Item = &str> {
    query.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
}

fn queries() -> Vec<String> {
    let all = objects(json!({"dashboard": {"enabled": true}, "alerts": {"enabled": true}}));
    let dashboard = text(&find(&all, "ConfigMap", "jobgate-dashboard")["data"]["jobgate.json"]);
    let dashboard: Value = serde_json::from_str(dashboard).unwrap();
    let targets = items(&dashboard["panels"]).iter().flat_map(|panel| items(&panel["targets"]));
    let alerts = items(&find(&all, "PrometheusRule", "jobgate")["spec"]["groups"][0]["rules"]);
    let namespaces = &dashboard["templating"]["list"][1]["query"];
    targets.chain(alerts).map(|rule| &rule["expr"]).chain([namespaces]).map(|query| text(query).to_owned()).collect()
}

/// Whether the query names a metric, and each has a series with the labels that the query groups by.
fn has_data(query: &str, served: &str) -> bool {
    let grouping = query.split_once(" by (").and_then(|(_, rest)| rest.split_once(')'));
    let labels: Vec<&str> = grouping.map(|(labels, _)| labels.split(", ").collect()).unwrap_or_default();
    let has_series = |metric: &&str| {
        let mut series = served.lines().filter(|line| words(line).next() == Some(*metric));
        series.any(|line| labels.iter().all(|label| line.contains(&format!("{label}=\""))))
    };
    let metrics: Vec<&str> = words(query).filter(|word| word.starts_with("jobgate_")).collect();
    !metrics.is_empty() && metrics.iter().all(has_series)
}

#[test]
fn the_dashboard_is_off_by_default() {
    assert!(objects(json!({})).iter().all(|object| object["metadata"]["name"] != "jobgate-dashboard"));
}

#[test]
fn the_dashboard_is_labelled_for_grafana() {
    let all = objects(json!({"dashboard": {"enabled": true, "labels": {"team": "a"}, "annotations": {"folder": "b"}}}));
    let metadata = &find(&all, "ConfigMap", "jobgate-dashboard")["metadata"];
    assert_eq!(metadata["labels"]["grafana_dashboard"], "1");
    assert_eq!(metadata["labels"]["team"], "a");
    assert_eq!(metadata["annotations"], json!({"folder": "b"}));
}

#[test]
fn every_metric_that_the_chart_queries_is_served() {
    let (cluster, server) = Cluster::start_with_stand_in_jobsets(json!({"reconciler": {"enabled": true}}));
    let (api, reconciler) = (cluster.api(), cluster.run_deployment("jobgate-reconciler", &[]));
    let watcher = cluster.run_deployment("jobgate-watcher", &[]);
    server.await_watches();

    // A metric with labels has no series until the thing that it counts has happened.
    api.create(&ready_node()).allowed();
    api.create(&pod("shop")).allowed();
    api.create(&ephemeral_job("probe", json!({}))).allowed();
    let doubtful = jobset_of(json!({"serviceAccountName": "gone"}));
    until("a warning", || !api.dry_run().create(&doubtful).warnings.is_empty());
    let ignoring = json!({"metadata": {"annotations": {"jobgate.dev/ignore": "jobset/missing-reference"}}});
    api.dry_run().create(&with(&doubtful, ignoring)).allowed();
    api.create(&doubtful).allowed();
    let holder = json!({"name": "app", "image": "none", "resources": {"limits": {"nvidia.com/gpu": 1}}});
    let holder = with(&pod("holder"), json!({"metadata": {"labels": null}, "spec": {"containers": [holder]}}));
    api.create(&holder).allowed();
    let status = json!({"name": "app", "image": "none", "imageID": "", "ready": false, "restartCount": 0,
        "state": {"waiting": {"reason": "ErrImageNeverPull"}}});
    api.set_status(&holder, json!({"containerStatuses": [status]})).allowed();
    let secret = api.fetch("/api/v1/namespaces/jobgate-system/secrets/jobgate-tls").allowed();
    let ca = String::from_utf8(BASE64_STANDARD.decode(text(&secret["data"]["ca.crt"])).unwrap()).unwrap();
    let mut connection = Connection::open(&server.address("address"), "jobgate.jobgate-system.svc", &ca, None).unwrap();
    assert_eq!(connection.post("/validate", b"{}").unwrap().status, 400);

    let served = || server.admin("/metrics") + &reconciler.admin("/metrics") + &watcher.admin("/metrics");
    for query in queries() {
        until(&query, || has_data(&query, &served()));
    }
    assert!(!has_data("jobgate_request_total", &served()));
    assert!(!has_data("sum by (rule) (jobgate_requests_total)", &served()));
}
