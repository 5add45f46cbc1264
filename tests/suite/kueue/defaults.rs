//! What Kueue decides for a job that does not say: its queue, its flavor, and which resources count.

use serde_json::{Value, json};

use crate::rig::objects::jobset;
use crate::rig::preflight::{GPU, asking, assert_reports, gpu_node, kueue, queued, set_of};
use crate::rig::with;

/// The LocalQueue `team`, with 16 GPUs of each flavor. Each flavor has two nodes.
fn cluster(flavors: &[&str], queue: Value) -> Vec<Value> {
    let quotas: Vec<Value> =
        flavors.iter().map(|name| json!({"name": name, "resources": [{"name": GPU, "nominalQuota": 16}]})).collect();
    let spec = with(&json!({"namespaceSelector": {}, "resourceGroups": [{"flavors": quotas}]}), queue);
    let mut all = vec![kueue("LocalQueue", "team", json!({"clusterQueue": "lab"})), kueue("ClusterQueue", "lab", spec)];
    for flavor in flavors {
        all.push(kueue("ResourceFlavor", flavor, json!({"nodeLabels": {"pool": flavor}})));
        let labels = json!({"metadata": {"labels": {"pool": flavor, "nvidia.com/gpu.product": flavor}}});
        all.extend([0, 1].map(|index| gpu_node(&format!("{flavor}-{index}"), labels.clone())));
    }
    all
}

fn gang(name: &str, pods: u32, selector: Value) -> Value {
    set_of(name, pods, with(&asking(json!({"limits": {GPU: 8}})), json!({"nodeSelector": selector})))
}

fn on_h100() -> Value {
    gang("w", 2, json!({"nvidia.com/gpu.product": "h100"}))
}

#[test]
fn the_first_flavor_is_taken_whatever_its_nodes_are() {
    let job = queued(json!([on_h100()]), "team");
    assert_reports(&job, &cluster(&["a100", "h100"], json!({})), &["warning preflight/nodes nodeSelector"]);
    assert_reports(&job, &cluster(&["h100", "a100"], json!({})), &[]);
}

#[test]
fn a_flavors_own_label_picks_it() {
    let job = queued(json!([gang("w", 2, json!({"nvidia.com/gpu.product": "h100", "pool": "h100"}))]), "team");
    assert_reports(&job, &cluster(&["a100", "h100"], json!({})), &[]);
}

#[test]
fn a_flavor_that_an_earlier_set_has_filled_is_passed_over() {
    let job = queued(json!([gang("first", 2, json!({})), on_h100()]), "team");
    assert_reports(&job, &cluster(&["a100", "h100"], json!({})), &[]);
}

#[test]
fn a_job_that_names_no_queue_gets_the_default_one() {
    let mut with_default = cluster(&["a100"], json!({}));
    with_default.retain(|object| object["kind"] != "Node");
    with_default.push(kueue("LocalQueue", "default", json!({"clusterQueue": "lab"})));
    let job = |pods| jobset("demo", json!([gang("w", pods, json!({}))]));
    assert_reports(&job(2), &with_default, &[]);
    assert_reports(&job(3), &with_default, &["warning kueue/never-fits replicatedJobs"]);
}

#[test]
fn nodes_that_a_provisioning_request_orders_are_not_missed() {
    let judge = |controller: &str, expected: &[&str]| {
        let mut given =
            cluster(&["a100"], json!({"admissionChecksStrategy": {"admissionChecks": [{"name": "capacity"}]}}));
        given.pop();
        let active = json!({"status": {"conditions": [{"type": "Active", "status": "True"}]}});
        given.push(with(&kueue("AdmissionCheck", "capacity", json!({"controllerName": controller})), active));
        assert_reports(&queued(json!([gang("w", 2, json!({}))]), "team"), &given, expected);
    };
    judge("kueue.x-k8s.io/provisioning-request", &[]);
    judge("example.com/budget", &["note preflight/nodes parallelism"]);
}

fn requesting(resource: &str) -> Value {
    let amount = if resource == "memory" { "1Gi" } else { "1" };
    queued(json!([set_of("w", 1, asking(json!({"limits": {GPU: 1, resource: amount}})))]), "team")
}

/// An admitted Workload that requests memory.
fn neighbour(usage: Value) -> Value {
    let sets =
        json!([{"name": "w", "count": 1, "template": {"spec": asking(json!({"limits": {GPU: 1, "memory": 1}}))}}]);
    let status =
        json!({"admission": {"clusterQueue": "other", "podSetAssignments": [{"name": "w", "resourceUsage": usage}]}});
    with(&kueue("Workload", "neighbour", json!({"podSets": sets})), json!({"status": status}))
}

#[test]
fn other_workloads_show_whether_kueue_ignores_a_resource() {
    let beside = |workload| [cluster(&["a100"], json!({})), vec![workload]].concat();
    assert_reports(&requesting("memory"), &beside(neighbour(json!({GPU: 1}))), &[]);
    let expected = "warning kueue/uncovered-resource replicatedJobs";
    assert_reports(&requesting("memory"), &beside(neighbour(json!({GPU: 1, "memory": 1}))), &[expected]);
}

#[test]
fn a_resource_that_kueue_is_often_told_to_ignore_is_a_note() {
    let without_nodes: Vec<Value> =
        cluster(&["a100"], json!({})).into_iter().filter(|object| object["kind"] != "Node").collect();
    assert_reports(&requesting("rdma/hca"), &without_nodes, &["note kueue/uncovered-resource replicatedJobs"]);
    assert_reports(&requesting("cpu"), &without_nodes, &["warning kueue/uncovered-resource replicatedJobs"]);
}
