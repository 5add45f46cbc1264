//! A new node reports its devices some minutes after it joins.

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::rig::objects::jobset;
use crate::rig::preflight::{GPU, asking, assert_reports, gpu_node, set_of};
use crate::rig::with;

/// A GPU job selects a pool whose nodes are so many minutes old, and have no GPU.
#[track_caller]
fn assert_severity(ages: &[i64], severity: &str) {
    let node = |age: &i64| {
        let created = format!("{:.0}", Timestamp::now() - SignedDuration::from_mins(*age));
        let metadata = json!({"creationTimestamp": created, "labels": {"pool": "new"}});
        gpu_node(&format!("new-{age}"), json!({"metadata": metadata, "status": {"allocatable": {GPU: null}}}))
    };
    let nodes: Vec<Value> = ages.iter().map(node).chain([gpu_node("other", json!({}))]).collect();
    let pod = with(&asking(json!({"limits": {GPU: 1}})), json!({"nodeSelector": {"pool": "new"}}));
    let job = jobset("demo", json!([set_of("w", 1, pod)]));
    assert_reports(&job, &nodes, &[&format!("{severity} preflight/nodes limits[{GPU}]")]);
}

#[test]
fn a_new_pool_may_get_its_devices() {
    assert_severity(&[0, 1], "note");
}

#[test]
fn one_old_node_shows_that_a_pool_has_no_devices() {
    assert_severity(&[0, 1, 20], "warning");
}
