//! The nodes of a run. All but a real kubelet's are only objects, and `kubelet` plays their pods.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::job::{GPU, name};
use super::plan::Plan;
use crate::rig::cluster::Api;
use crate::rig::{items, until, with};

pub const POOL_LABEL: &str = "example.org/pool";
pub const PLAYED_LABEL: &str = "example.org/played";

/// The steps by which a node joins, in their order.
#[derive(Clone, Copy)]
pub enum Joining {
    /// It is not ready, and the API server taints it.
    Registers,
    BecomesReady,
    /// Its device plugin has started.
    ReportsGpus(u32),
}

/// The node is a pool of its own.
pub fn advance(api: Api<'_>, name: &str, step: Joining) {
    let labels =
        json!({"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", POOL_LABEL: name, PLAYED_LABEL: "true"});
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}});
    let having = |resources: Value| json!({"capacity": resources, "allocatable": resources});
    match step {
        Joining::Registers => {
            let resources = having(json!({"cpu": "8", "memory": "32Gi", "pods": "110"}));
            let status = with(&resources, ready_condition("False", "KubeletNotReady"));
            api.create(&with(&node, json!({"status": status}))).allowed();
        }
        Joining::BecomesReady => {
            api.set_status(&node, ready_condition("True", "KubeletReady")).allowed();
            set_taints(api, name, json!([]));
        }
        Joining::ReportsGpus(count) => _ = api.set_status(&node, having(json!({GPU: count.to_string()}))).allowed(),
    }
}

fn ready_condition(status: &str, reason: &str) -> Value {
    let now = format!("{:.0}", Timestamp::now());
    json!({"conditions": [{"type": "Ready", "status": status, "reason": reason, "lastHeartbeatTime": now, "lastTransitionTime": now}]})
}

fn reference(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}})
}

pub fn set_taints(api: Api<'_>, name: &str, taints: Value) {
    api.patch(&reference(name), json!({"spec": {"taints": taints}})).allowed();
}

pub fn add_ready(api: Api<'_>, name: &str, gpus: u32) {
    for step in [Joining::Registers, Joining::BecomesReady, Joining::ReportsGpus(gpus)] {
        advance(api, name, step);
    }
}

/// Returns the name of the node that is there from the start. In a full run, that is the real kubelet's.
pub fn prepare_first(api: Api<'_>, plan: Plan) -> String {
    if !plan.is_full {
        add_ready(api, "first", plan.gpus_of_first_node());
        return "first".to_owned();
    }
    let nodes = api.fetch("/api/v1/nodes").allowed();
    let [node] = items(&nodes["items"]) else { panic!("the cluster must be new, and have exactly one node") };
    let (name, gpus) = (name(node), plan.gpus_of_first_node().to_string());
    set_taints(api, name, json!([]));
    api.set_status(&reference(name), json!({"capacity": {GPU: gpus}})).allowed();
    until("the kubelet to offer its GPUs", || {
        api.get(&reference(name)).allowed()["status"]["allocatable"][GPU] == gpus
    });
    name.to_owned()
}
