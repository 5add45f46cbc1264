//! The time that jobgate adds to a create through a real API server, beside a webhook that does nothing.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;

use std::net::TcpListener;

use base64::prelude::{BASE64_STANDARD, Engine};
use common::rig::cluster::Cluster;
use common::rig::objects::{pod, ready_node};
use common::rig::process::Process;
use common::rig::server::recorded_review;
use common::rig::{items, tls, until, with};
use common::{cpu_time, floor, quantile, seconds};
use serde_json::{Value, json};

/// No webhook sees the first, the floor sees the second, and jobgate the third.
const NAMESPACES: [&str; 3] = ["unseen", "floor", "default"];

fn main() {
    let (cluster, server) = Cluster::start(json!({"config": {"excludedNamespaces": ["unseen", "floor"]}}));
    cluster.add_namespace("unseen", json!({}));
    cluster.add_namespace("floor", json!({}));
    add_the_floor(&cluster);
    let pods = (0..10).map(|index| pod(&format!("shop-{index}")));
    let claims = ["clicks", "checkpoints"].map(|name| {
        let spec = json!({"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Ti"}}});
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec})
    });
    cluster.api().create_all(&pods.chain(claims).chain([ready_node()]).collect::<Vec<_>>());
    one_at_a_time(&cluster, &server);
    burst(&cluster, &server);
}

/// Copies the chart's webhooks, and points the copies at the floor for its namespace alone.
fn add_the_floor(cluster: &Cluster) {
    let (socket, authority) = (TcpListener::bind("127.0.0.1:0").unwrap(), tls::authority());
    let (port, pair) = (socket.local_addr().unwrap().port(), authority.sign("jobgate.jobgate-system.svc"));
    std::thread::spawn(move || floor::serve(socket, &pair));
    for kind in ["mutating", "validating"] {
        let url = format!("/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations");
        let mut copy = cluster.api().fetch(&format!("{url}/jobgate")).allowed();
        copy["metadata"] = json!({"name": "floor"});
        for webhook in copy["webhooks"].as_array_mut().unwrap() {
            webhook["clientConfig"]["service"]["port"] = json!(port);
            webhook["clientConfig"]["caBundle"] = json!(BASE64_STANDARD.encode(&authority.certificate));
            webhook["namespaceSelector"]["matchExpressions"][0] =
                json!({"key": "kubernetes.io/metadata.name", "operator": "In", "values": ["floor"]});
            // Otherwise a floor that cannot be reached would look fast.
            webhook["failurePolicy"] = json!("Fail");
        }
        cluster.api().send("POST", &url, "application/json", &copy).allowed();
    }
    until("the floor's webhooks", || {
        cluster.api().dry_run().create(&recorded("pod", "floor")).allowed();
        cluster.kubectl("get --raw /metrics", "").ok().matches("name=\"jobset-pods.jobgate.dev\"").count() > 0
    });
}

fn recorded(kind: &str, namespace: &str) -> Value {
    let review: Value = serde_json::from_slice(&recorded_review(&format!("{kind}-create-mutate"))).unwrap();
    with(&review["request"]["object"], json!({"metadata": {"namespace": namespace, "managedFields": null}}))
}

fn one_at_a_time(cluster: &Cluster, server: &Process) {
    const CREATES: usize = 1000;
    println!("| Create | No webhook, ms | The floor adds | jobgate adds | At p99 | jobgate's CPU, ms |");
    println!("|---|---|---|---|---|---|");
    for kind in ["pod", "jobset", "ephemeraljob"] {
        let (objects, cpu_before) = (NAMESPACES.map(|namespace| recorded(kind, namespace)), cpu_time(server.id()));
        let millis = |object: &Value| 1e3 * seconds(|| _ = cluster.api().dry_run().create(object).allowed());
        let rounds: Vec<[f64; 3]> = (0..CREATES).map(|_| objects.each_ref().map(millis)).collect();
        let at = |share| [0, 1, 2].map(|side| quantile(rounds.iter().map(|round| round[side]), share));
        let ([bare, floor, ours], [slow_bare, _, slow_ours]) = (at(0.5), at(0.99));
        let cpu = (cpu_time(server.id()) - cpu_before).as_secs_f64() * 1e3 / CREATES as f64;
        println!(
            "| {kind} | {bare:.2} | {:.2} | {:.2} | {:.1} | {cpu:.2} |",
            floor - bare,
            ours - bare,
            slow_ours - slow_bare
        );
    }
}

/// 5,000 pods are stored in each namespace, eight at a time, in five turns of 1,000.
fn burst(cluster: &Cluster, server: &Process) {
    let (mut took, cpu_before) = ([0.0; 3], cpu_time(server.id()));
    for turn in 0..5 {
        for (total, namespace) in took.iter_mut().zip(NAMESPACES) {
            let pod = recorded("pod", namespace);
            let named = |index| with(&pod, json!({"metadata": {"name": format!("burst-{turn}-{index}")}}));
            let pods: Vec<Value> = (0..1000).map(named).collect();
            *total += seconds(|| cluster.api().create_all(&pods));
        }
    }
    let cpu = (cpu_time(server.id()) - cpu_before).as_secs_f64();
    let stored = cluster.api().fetch("/api/v1/namespaces/default/pods").allowed();
    let is_marked = |pod: &&Value| pod["spec"]["containers"][0]["env"].to_string().contains("JOBGATE_OWNER_NAME");
    assert_eq!(items(&stored["items"]).iter().filter(is_marked).count(), 5000);
    let [bare, floor, ours] = took;
    println!(
        "\n5,000 pods: {bare:.1} s with no webhook, {floor:.1} s with the floor, {ours:.1} s with jobgate, which used {cpu:.1} s of CPU"
    );
}
