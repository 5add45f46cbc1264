//! The time that jobgate adds to a create through a real API server, beside a webhook that does nothing, and one
//! that only repeats jobgate's patch.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod common;

use std::net::TcpListener;

use base64::prelude::{BASE64_STANDARD, Engine};
use common::rig::cluster::Cluster;
use common::rig::objects::{pod, ready_node};
use common::rig::process::Process;
use common::rig::server::recorded_review;
use common::rig::{items, text, tls, until, with};
use common::{cpu_time, floor, quantile, seconds};
use jobgate::{Settings, Stage};
use serde_json::{Value, json};

/// No webhook sees the first, the floor sees the second, the floor with a patch the third, and jobgate the last.
const NAMESPACES: [&str; 4] = ["unseen", "floor", "patched", "default"];
const KINDS: [&str; 3] = ["pod", "jobset", "ephemeraljob"];

fn main() {
    let (cluster, server) = Cluster::start(json!({"config": {"excludedNamespaces": NAMESPACES[..3]}}));
    NAMESPACES[..3].iter().for_each(|name| cluster.add_namespace(name, json!({})));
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

/// What jobgate answers to the recorded create, in base64.
fn patch_for(kind: &str) -> String {
    let review = recorded_review(&format!("{kind}-create-mutate"));
    let answer = jobgate::review(Stage::Mutate, &review, &Settings::default(), None).unwrap();
    text(&serde_json::from_slice::<Value>(&answer).unwrap()["response"]["patch"]).to_owned()
}

/// Copies the chart's webhooks for each of the floor's namespaces, and points the copies at the floor.
fn add_the_floor(cluster: &Cluster) {
    let (socket, authority) = (TcpListener::bind("127.0.0.1:0").unwrap(), tls::authority());
    let (port, pair) = (socket.local_addr().unwrap().port(), authority.sign("jobgate.jobgate-system.svc"));
    let patches = KINDS.map(|kind| (format!("/patched/mutating/{kind}s"), patch_for(kind)));
    std::thread::spawn(move || floor::serve(socket, &pair, &patches));
    for (namespace, kind) in ["floor", "patched"].map(|name| [(name, "validating"), (name, "mutating")]).concat() {
        let url = format!("/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations");
        let mut copy = cluster.api().fetch(&format!("{url}/jobgate")).allowed();
        copy["metadata"] = json!({"name": namespace});
        for webhook in copy["webhooks"].as_array_mut().unwrap() {
            let path = format!("/{namespace}/{kind}/{}", text(&webhook["rules"][0]["resources"][0]));
            let config = json!({"service": {"port": port, "path": path}, "caBundle": BASE64_STANDARD.encode(&authority.certificate)});
            // With `Ignore`, a floor that cannot be reached would look fast.
            *webhook = with(webhook, json!({"clientConfig": config, "failurePolicy": "Fail"}));
            webhook["namespaceSelector"]["matchExpressions"][0] =
                json!({"key": "kubernetes.io/metadata.name", "operator": "In", "values": [namespace]});
        }
        cluster.api().send("POST", &url, "application/json", &copy).allowed();
    }
    until("the floor's webhooks", || is_marked(&cluster.api().dry_run().create(&recorded("pod", "patched")).allowed()));
}

fn is_marked(pod: &Value) -> bool {
    pod["spec"]["containers"][0]["env"].to_string().contains("JOBGATE_OWNER_NAME")
}

fn recorded(kind: &str, namespace: &str) -> Value {
    let review: Value = serde_json::from_slice(&recorded_review(&format!("{kind}-create-mutate"))).unwrap();
    with(&review["request"]["object"], json!({"metadata": {"namespace": namespace, "managedFields": null}}))
}

fn one_at_a_time(cluster: &Cluster, server: &Process) {
    const CREATES: usize = 500;
    println!(
        "| Create | No webhook, ms | The floor adds | With the patch | jobgate adds | At p99 | jobgate's CPU, ms |"
    );
    println!("|---|---|---|---|---|---|---|");
    for kind in KINDS {
        let (objects, cpu_before) = (NAMESPACES.map(|namespace| recorded(kind, namespace)), cpu_time(server.id()));
        let millis = |object: &Value| 1e3 * seconds(|| _ = cluster.api().dry_run().create(object).allowed());
        let rounds: Vec<[f64; 4]> = (0..CREATES).map(|_| objects.each_ref().map(millis)).collect();
        let at = |share| [0, 1, 2, 3].map(|side| quantile(rounds.iter().map(|round| round[side]), share));
        let ([bare, floor, patched, ours], [slow_bare, .., slow_ours]) = (at(0.5), at(0.99));
        let cpu = (cpu_time(server.id()) - cpu_before).as_secs_f64() * 1e3 / CREATES as f64;
        println!(
            "| {kind} | {bare:.2} | {:.2} | {:.2} | {:.2} | {:.1} | {cpu:.2} |",
            floor - bare,
            patched - bare,
            ours - bare,
            slow_ours - slow_bare
        );
    }
}

/// 5,000 pods are stored in each namespace, eight at a time, in five turns of 1,000.
fn burst(cluster: &Cluster, server: &Process) {
    let (mut took, cpu_before) = ([0.0; 4], cpu_time(server.id()));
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
    assert_eq!(items(&stored["items"]).iter().filter(|pod| is_marked(pod)).count(), 5000);
    let [bare, floor, patched, ours] = took;
    println!(
        "\n5,000 pods: {bare:.1} s with no webhook, {floor:.1} s with the floor, {patched:.1} s with the patch, {ours:.1} s with jobgate, which used {cpu:.1} s of CPU"
    );
}
