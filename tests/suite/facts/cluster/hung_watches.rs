//! Watch connections that hang while the API server answers everything else.

use serde_json::{Value, json};

use crate::rig::answer::{assert_says, review};
use crate::rig::cluster::Cluster;
use crate::rig::objects::{jobset_of, ready_node};
use crate::rig::proxy::Proxy;
use crate::rig::server::Server;
use crate::rig::{text, until, with};

fn cpus(count: u32) -> Value {
    json!({"allocatable": {"cpu": count.to_string(), "memory": "64Gi", "pods": "110"}})
}

/// The response to a JobSet whose pod requests this many CPUs.
fn validate(server: &Server, count: u32) -> Value {
    let main = json!({"name": "main", "image": "busybox:1", "resources": {"requests": {"cpu": count.to_string()}}});
    let review = review(&jobset_of(json!({"containers": [main]})), None, "dev");
    let reply = server.connect().post("/validate", review.to_string().as_bytes()).unwrap();
    serde_json::from_str::<Value>(&reply.body).unwrap()["response"].take()
}

#[test]
fn no_denial_rests_on_a_watch_that_hangs() {
    let cluster = Cluster::bare();
    cluster.api().create(&with(&ready_node(), json!({"status": cpus(4)}))).allowed();
    let (proxy, config) = (Proxy::start(&cluster), cluster.file("config.yaml"));
    std::fs::write(&config, "rules: {preflight/nodes: enforce}").unwrap();
    let server =
        Server::start(&["--kubeconfig", proxy.kubeconfig.to_str().unwrap(), "--config", config.to_str().unwrap()]);
    let resize = |count| cluster.api().set_status(&ready_node(), cpus(count)).allowed();
    until("the nodes", || validate(&server, 8)["allowed"] == false);

    proxy.hang_open_watches();
    resize(16);
    assert_eq!(validate(&server, 8)["allowed"], true);
    until("what still does not fit to be denied", || validate(&server, 32)["allowed"] == false);
    assert_says(text(&validate(&server, 32)["status"]["message"]), &["[preflight/nodes]"]);

    a_hang_is_found_with_no_denial_to_prompt_it(&server, &proxy);
    resize(64);
    assert_eq!(validate(&server, 32)["allowed"], true);
}

fn a_hang_is_found_with_no_denial_to_prompt_it(server: &Server, proxy: &Proxy) {
    proxy.hang_every_watch();
    for kind in ["Node", "ResourceQuota"] {
        until("the age to rise", || {
            server.process.metric(&format!("jobgate_cache_age_seconds{{kind=\"{kind}\"}}")) >= 3
        });
    }
}
