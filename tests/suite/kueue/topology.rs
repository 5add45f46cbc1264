//! The topology annotations that Kueue's webhook refuses.

use serde_json::{Map, Value, json};

use crate::rig::answer::{Answer, Offline, assert_says};
use crate::rig::objects::{JOB, jobset, replicated_job};
use crate::rig::{stuck, with};

const LAYERS: &str = "slice-required-topology-constraints";
const GROUP: (&str, &str) = ("group-name", "g");
const IN_A_RACK: (&str, &str) = ("required-topology", "rack");

/// Keys are given without `kueue.x-k8s.io/podset-`.
fn job(pods: u32, annotations: &[(&str, &str)]) -> Value {
    let annotations: Map<String, Value> =
        annotations.iter().map(|(key, value)| (format!("kueue.x-k8s.io/podset-{key}"), json!(value))).collect();
    json!({"spec": {"parallelism": pods, "completions": pods, "template": {"metadata": {"annotations": annotations}}}})
}

fn queued(object: &Value) -> Value {
    with(object, json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "team"}}}))
}

fn judge(jobs: &[Value]) -> Answer {
    let set = |(job, name)| with(&replicated_job(name, json!({})), json!({"template": job}));
    Offline::default().create(&queued(&jobset("demo", jobs.iter().zip(["a", "b"]).map(set).collect())))
}

#[track_caller]
fn assert_warns(jobs: &[Value], key: &str, says: &str) {
    let field = format!("{JOB}.template.metadata.annotations[kueue.x-k8s.io/podset-{key}]");
    assert_says(judge(jobs).warned("kueue/topology", &field), &[says]);
}

fn layered(outer: u32, level: &str, inner: u32) -> [Value; 1] {
    let layers = json!([{"topology": "rack", "size": outer}, {"topology": level, "size": inner}]);
    [job(8, &[(LAYERS, &layers.to_string())])]
}

#[test]
fn accepts_layers_whose_sizes_divide() {
    judge(&layered(8, "host", 1)).silent();
}

#[test]
fn warns_of_two_layers_on_one_level() {
    assert_warns(&layered(8, "rack", 1), LAYERS, "two layers");
}

#[test]
fn warns_of_a_layers_size_that_does_not_divide() {
    assert_warns(&layered(8, "host", 3), LAYERS, "inside slices of 8");
    assert_warns(&layered(8, "host", 0), LAYERS, "slices of 0");
    assert_warns(&layered(9, "host", 1), LAYERS, "in a set of 8 pods");
}

#[test]
fn warns_of_an_empty_list_of_layers() {
    assert_warns(&[job(8, &[(LAYERS, "[]")])], LAYERS, "one to three layers");
}

fn member(pods: u32) -> Value {
    job(pods, &[GROUP, IN_A_RACK])
}

#[test]
fn accepts_a_group_of_one_leader_with_its_workers() {
    judge(&[member(1), member(4)]).silent();
    judge(&[member(4), member(1)]).silent();
}

#[test]
fn warns_of_a_group_with_no_leader() {
    assert_warns(&[member(2), member(4)], GROUP.0, "no leader");
}

#[test]
fn warns_of_a_group_on_two_levels() {
    assert_warns(&[member(1), job(4, &[GROUP, ("required-topology", "block")])], GROUP.0, "the same required");
}

#[test]
fn warns_of_a_group_with_slices() {
    let sliced = job(4, &[GROUP, IN_A_RACK, ("slice-required-topology", "host"), ("slice-size", "2")]);
    assert_warns(&[sliced, member(1)], GROUP.0, "with slices");
}

#[test]
fn a_group_of_one_is_a_fault_only_in_a_jobset() {
    let alone = job(1, &[GROUP, IN_A_RACK]);
    assert_warns(std::slice::from_ref(&alone), GROUP.0, "has 1 pod set");
    Offline::default().create(&queued(&with(&stuck::batch_job("demo", json!({})), alone))).silent();
}
