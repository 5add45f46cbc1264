//! A fix names all that must change, leaves a job that can run, and loses nothing.

use serde_json::{Value, json};

use crate::rig::answer::{Offline, assert_says};
use crate::rig::objects::{JOB, jobset, jobset_of};
use crate::rig::preflight::{GPU, asking, assert_silent, gpu_nodes, kueue, only_finding, queued, set_of};
use crate::rig::with;

const NODES: &str = "preflight/nodes";

fn whole_nodes(pods: u32, job: Value) -> Value {
    with(&set_of("w", pods, asking(json!({"limits": {GPU: 8}}))), json!({"template": {"spec": job}}))
}

fn job_of(set: Value) -> Value {
    jobset("demo", json!([set]))
}

fn policy(kind: &str, spec: Value) -> [Value; 1] {
    [json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "team"}, "spec": spec})]
}

#[test]
fn completions_go_down_with_parallelism() {
    let said = only_finding(&job_of(whole_nodes(5, json!({}))), &gpu_nodes(4), NODES, "parallelism");
    assert_says(
        &said,
        &["lower parallelism and completions to 4 (also change any pod count in the command or env), or"],
    );
    assert_silent(&job_of(whole_nodes(4, json!({}))), &gpu_nodes(4));
}

#[test]
fn pods_that_take_turns_keep_their_completions() {
    let said = only_finding(&job_of(whole_nodes(5, json!({"completions": 50}))), &gpu_nodes(4), NODES, "parallelism");
    assert_says(&said, &["lower parallelism to 4, or"]);
}

#[test]
fn fields_that_name_an_index_are_named_too() {
    let set = whole_nodes(5, json!({"successPolicy": {"rules": [{"succeededIndexes": "4"}]}}));
    let job = with(&job_of(set), json!({"spec": {"coordinator": {"replicatedJob": "w", "podIndex": 4}}}));
    assert_says(&only_finding(&job, &gpu_nodes(4), NODES, "parallelism"), &["successPolicy", "coordinator.podIndex"]);
}

#[test]
fn a_host_port_lowers_the_same_counts() {
    let main = json!({"name": "main", "image": "busybox:1", "ports": [{"containerPort": 80, "hostPort": 80}]});
    let job = job_of(set_of("w", 5, json!({"containers": [main]})));
    assert_says(&only_finding(&job, &gpu_nodes(4), NODES, "hostPort"), &["lower parallelism and completions to 4"]);
}

#[test]
fn a_quota_gives_the_number_for_the_field_to_change() {
    let quota = policy("ResourceQuota", json!({"hard": {"requests.nvidia.com/gpu": 32}}));
    let said = only_finding(&job_of(whole_nodes(5, json!({}))), &quota, "preflight/quota", "parallelism");
    assert_says(&said, &["lower parallelism and completions to 4"]);
    let pairs = |replicas: u32| job_of(with(&whole_nodes(2, json!({})), json!({"replicas": replicas})));
    assert_says(&only_finding(&pairs(3), &quota, "preflight/quota", "replicas"), &["lower replicas to 2"]);
    assert_silent(&pairs(2), &quota);
}

#[test]
fn a_pod_that_is_too_large_for_a_quota_shares_it_with_the_others() {
    let quota = policy("ResourceQuota", json!({"hard": {"requests.cpu": 8}}));
    let job = |cpu: u32| job_of(set_of("w", 4, asking(json!({"requests": {"cpu": cpu}}))));
    assert_says(&only_finding(&job(16), &quota, "preflight/quota", "requests[cpu]"), &["each pod needs 2 or less"]);
    assert_silent(&job(2), &quota);
}

#[test]
fn a_queue_that_is_too_small_names_the_counts() {
    let flavors = json!([{"name": "f", "resources": [{"name": GPU, "nominalQuota": 32}]}]);
    let cluster = [
        kueue("LocalQueue", "team", json!({"clusterQueue": "lab"})),
        kueue("ClusterQueue", "lab", json!({"namespaceSelector": {}, "resourceGroups": [{"flavors": flavors}]})),
    ];
    let job = |pods| queued(json!([whole_nodes(pods, json!({}))]), "team");
    assert_says(
        &only_finding(&job(5), &cluster, "kueue/never-fits", "replicatedJobs"),
        &["parallelism and completions"],
    );
    assert_silent(&job(4), &cluster);
}

#[test]
fn a_lowered_request_leaves_room_for_daemon_sets() {
    for (resource, asked, advised) in [("cpu", "96", "90"), ("memory", "2Ti", "1721Gi")] {
        let job = |amount| jobset_of(asking(json!({"requests": {resource: amount}})));
        let said = only_finding(&job(asked), &gpu_nodes(1), NODES, &format!("requests[{resource}]"));
        assert_says(&said, &[&format!("lower it to {advised} or less to leave room for DaemonSets")]);
        assert_silent(&job(advised), &gpu_nodes(1));
    }
}

#[test]
fn a_lowered_count_leaves_room_for_daemon_sets() {
    let job = job_of(set_of("w", 100, asking(json!({"requests": {"cpu": 1}}))));
    let said = only_finding(&job, &gpu_nodes(1), NODES, "parallelism");
    assert_says(&said, &["room for only 95", "completions to 90", "to leave room for DaemonSets"]);
}

#[test]
fn a_devices_limit_goes_down_with_its_request() {
    let job = |gpus: u32| jobset_of(asking(json!({"requests": {GPU: gpus}, "limits": {GPU: gpus}})));
    let said = only_finding(&job(9), &gpu_nodes(1), NODES, "requests[nvidia.com/gpu]");
    assert!(said.ends_with("lower it and its limit to 8 or less"), "{said}");
    assert_silent(&job(8), &gpu_nodes(1));
}

#[test]
fn a_range_moves_the_request_with_the_limit() {
    let range = policy("LimitRange", json!({"limits": [{"type": "Container", "max": {"cpu": 4}}]}));
    let said = |request: u32| {
        let job = jobset_of(asking(json!({"requests": {"cpu": request}, "limits": {"cpu": 8}})));
        only_finding(&job, &range, "preflight/limit-range", "limits[cpu]")
    };
    assert_says(&said(8), &["make the request and the limit 4 or less"]);
    assert_says(&said(4), &["make the limit 4 or less"]);
}

fn with_a_claim(retention: &str, size: &str) -> Value {
    let main =
        json!({"name": "main", "image": "busybox:1", "volumeMounts": [{"name": "checkpoints", "mountPath": "/c"}]});
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
    let templates = json!([{"metadata": {"name": "checkpoints"}, "spec": spec}]);
    let policies = json!([{"retentionPolicy": {"whenDeleted": retention}, "templates": templates}]);
    with(&jobset_of(json!({"containers": [main]})), json!({"spec": {"volumeClaimPolicies": policies}}))
}

#[test]
fn a_refused_update_names_the_claims_that_a_deletion_would_take() {
    let said = |retention| {
        let old = Offline::default().create(&with_a_claim(retention, "1Gi")).allowed();
        let mut new = old.clone();
        new["spec"]["replicatedJobs"][0]["template"]["spec"]["backoffLimit"] = json!(3);
        Offline::default().admit(&new, Some(&old)).denied("jobset/immutable", &format!("{JOB}.backoffLimit")).to_owned()
    };
    assert_says(&said("Delete"), &["another name", "the claim checkpoints-demo with all its data", "copy"]);
    assert!(!said("Retain").contains("checkpoints"));
}

#[test]
fn an_existing_claim_is_never_to_be_deleted() {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let metadata = json!({"name": "checkpoints-demo"});
    let claim = [json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec})];
    for (retention, size, field) in [("Delete", "1Gi", "whenDeleted"), ("Retain", "2Gi", "requests[storage]")] {
        let said = only_finding(&with_a_claim(retention, size), &claim, "jobset/existing-claim", field);
        assert!(said.contains("rename the template") && !said.contains("delete"), "{said}");
    }
    assert_silent(&with_a_claim("Retain", "1Gi"), &claim);
}
