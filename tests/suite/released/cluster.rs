//! An upgrade: today's chart and binary take over a cluster as the release left it.

mod chart;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{assert_keeps, fixture, parse};
use crate::rig::cluster::Cluster;
use crate::rig::kubelet::{exited, names};
use crate::rig::objects::{env, pod, ready_node};
use crate::rig::process::{Process, jobgate};
use crate::rig::tls::{Connection, Pair};
use crate::rig::{eventually, items, run, text, until, with, yaml};

const CONFIG: &str = "--config=tests/fixtures/released/config.yaml";

/// The API server gives every restored object a new uid, so the fixtures are read with those.
#[derive(Default)]
struct Restored {
    uids: Vec<(String, String)>,
}

impl Restored {
    fn read(&self, name: &str) -> Value {
        parse(&self.uids.iter().fold(fixture(name), |json, (old, new)| json.replace(old, new)))
    }

    fn create(&mut self, cluster: &Cluster, object: &Value) {
        let fresh = with(object, json!({"metadata": {"uid": null, "resourceVersion": null}, "status": null}));
        let created = cluster.api().create(&fresh).allowed();
        self.uids.push((text(&object["metadata"]["uid"]).into(), text(&created["metadata"]["uid"]).into()));
    }
}

/// No webhook is installed yet, so everything is stored as it was recorded.
fn restore(cluster: &Cluster) -> Restored {
    let (api, mut restored) = (cluster.api(), Restored::default());
    cluster.kubectl("apply --server-side -f -", fixture("crd.yaml")).ok();
    cluster.install_crds("jobsets");
    cluster.add_namespace("jobgate-system", json!({}));
    api.create(&ready_node()).allowed();
    for name in ["secret.json", "mid-run.json", "finished.json"] {
        restored.create(cluster, &parse(&fixture(name)));
    }
    for pod in items(&restored.read("pods.json")["items"]) {
        restored.create(cluster, &with(pod, json!({"spec": {"ephemeralContainers": null}})));
        if pod["spec"]["ephemeralContainers"].is_array() {
            api.add_ephemeral(pod, pod["spec"]["ephemeralContainers"].clone()).allowed();
        }
        api.set_status(pod, pod["status"].clone()).allowed();
    }
    for job in ["mid-run.json", "finished.json"].map(|name| restored.read(name)) {
        assert_eq!(api.set_status(&job, job["status"].clone()).allowed()["status"], job["status"]);
    }
    restored
}

fn status(cluster: &Cluster, job: &str) -> Value {
    let mut command = jobgate();
    command.args(["status", job, "-o", "json", CONFIG, "--kubeconfig"]).arg(cluster.file("kubeconfig"));
    parse(&run(&mut command, "").ok())
}

fn assert_serves(cluster: &Cluster, secret: &Value) {
    let pem = |key: &str| String::from_utf8(BASE64_STANDARD.decode(text(&secret["data"][key])).unwrap()).unwrap();
    let address = format!("127.0.0.1:{}", cluster.webhook_port);
    let connection = Connection::open(&address, "jobgate.jobgate-system.svc", &pem("ca.crt"), None).unwrap();
    assert_eq!(connection.server_certificate(), Pair { certificate: pem("tls.crt"), key: pem("tls.key") }.der());
}

fn assert_carried_on(cluster: &Cluster, job: &Value) {
    cluster.report(&pod("shop-2"), "mid-run", exited(0));
    until("the last pod to be entered", || names(&cluster.pods_with("mid-run")) == ["shop-1", "shop-2", "shop-3"]);
    // The container that the release added shows the markers, and today's has the same.
    let pods = cluster.pods_with("mid-run");
    let markers = |pod: &Value| env(&pod["spec"]["ephemeralContainers"][0]);
    assert_keeps(&markers(&pods[2]), &markers(&pods[0]), "env");

    cluster.report(&pod("shop-3"), "mid-run", exited(0));
    let current = || cluster.api().get(job).allowed()["status"].take();
    let end = eventually("the job to succeed", || Some(current()).filter(|status| status["phase"] == "Succeeded"));
    assert_keeps(&end, &json!({"succeeded": 4, "failed": 0, "startTime": job["status"]["startTime"]}), "status");
    let pods: Vec<&str> = items(&end["runs"]).iter().map(|run| text(&run["pod"])).collect();
    assert_eq!(pods, ["shop-0", "shop-1", "shop-2", "shop-3"]);
    for index in [0, 1] {
        assert_keeps(&end["runs"][index], &job["status"]["runs"][index], "a finished run");
    }
}

fn assert_has_metrics(process: &Process, name: &str) {
    let released = fixture(name);
    for series in released.lines() {
        until(series, || process.admin("/metrics").lines().any(|line| line.starts_with(series)));
    }
}

#[test]
fn an_upgrade_keeps_what_the_last_release_left() {
    let cluster = Cluster::bare();
    let (api, restored) = (cluster.api(), restore(&cluster));
    let [secret, finished] = ["secret.json", "finished.json"].map(|name| api.get(&restored.read(name)).allowed());

    let own = json!({"reconciler": {"enabled": true}, "config": yaml(&fixture("config.yaml"))});
    cluster.install_chart(with(&yaml(&fixture("values.yaml")), own));
    let server = cluster.serve(&[CONFIG]);
    assert_serves(&cluster, &secret);
    api.create(&yaml(&fixture("jobset.yaml"))).warned("kueue/queue-required", "metadata.labels");
    assert_keeps(&status(&cluster, "jobset/train"), &restored.read("status-jobset.json"), "jobset");
    assert_keeps(&status(&cluster, "ejob/mid-run"), &restored.read("status-mid-run.json"), "mid-run");

    let reconciler = cluster.run_deployment("jobgate-reconciler", &[CONFIG]);
    assert_carried_on(&cluster, &restored.read("mid-run.json"));
    assert_keeps(&status(&cluster, "ejob/finished"), &restored.read("status-finished.json"), "finished");
    assert_has_metrics(&server, "metrics-serve.txt");
    assert_has_metrics(&reconciler, "metrics-reconcile.txt");
    for untouched in [secret, finished] {
        assert_eq!(api.get(&untouched).allowed(), untouched);
    }
}
