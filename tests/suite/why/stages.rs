//! `why -f` at each stage of a job's life, where one detail decides the state or the cause.

use serde_json::{Value, json};

use super::dumps::{before_any_pod, changed, clock, dump, first, report, verdict, why, without};
use crate::rig::answer::assert_says;
use crate::rig::objects::{ephemeral_job, pod};
use crate::rig::{items, text, with};

#[test]
fn an_admission_check_holds_a_job_until_it_is_ready() {
    let judge = |state: &str| {
        let queued = changed(&without(&dump("kueue-admitted"), &["Pod"]), "JobSet", json!({"spec": {"suspend": true}}));
        let conditions = json!([{"type": "QuotaReserved", "status": "True"}]);
        let status = json!({"conditions": conditions, "admissionChecks": [{"name": "capacity", "state": state}]});
        report(&changed(&queued, "Workload", json!({"status": status})))
    };
    assert_eq!(verdict(&judge("Rejected")), ("Stuck", "kueue"));
    let pending = judge("Pending");
    assert_eq!(verdict(&pending), ("Waiting", "kueue"));
    assert_says(text(&pending["causes"][0]["message"]), &["waits for the admission check \"capacity\""]);
    assert!(!judge("Ready").to_string().contains("capacity"));
}

#[test]
fn a_refusal_is_put_down_to_whatever_made_it() {
    for (message, cause) in [
        ("admission webhook \"a\" denied the request: team not found", "policy"),
        ("ValidatingAdmissionPolicy 'a' with binding 'a' denied request: the team is invalid", "policy"),
        ("Internal error occurred: failed calling webhook \"a\": service \"a\" not found", "policy"),
        ("pods \"a\" is forbidden: serviceaccount \"a\" not found", "reference"),
        ("pods \"a\" is forbidden: violates PodSecurity \"baseline:latest\"", "pod-security"),
        ("pods \"a\" is forbidden: failed quota: team: must specify cpu", "quota"),
        ("pods \"a\" is forbidden: maximum cpu usage per Pod is 1", "limit-range"),
        ("Pod \"a\" is invalid: spec.hostname: Invalid value", "invalid"),
        ("etcdserver: request timed out", "unknown"),
    ] {
        let refused = changed(&dump("policy-label"), "Event", json!({"message": message}));
        let refused = [refused, vec![clock("2027-01-01T00:00:00Z")]].concat();
        assert_eq!(verdict(&report(&refused)), ("Stuck", cause), "{message}");
    }
}

#[test]
fn only_the_default_schedulers_words_show_that_no_node_will_ever_do() {
    let message = "0/13 nodes are available: 13 node(s) didn't match Pod's node affinity/selector.";
    let status = json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": message}]});
    for (scheduler, state) in [("default-scheduler", "Stuck"), ("volcano", "Waiting")] {
        let patch = json!({"spec": {"schedulerName": scheduler}, "status": status});
        let mut objects = changed(&without(&dump("node-busy"), &["Event"]), "Pod", patch);
        objects.push(clock("2027-01-01T00:00:00Z"));
        assert_eq!(verdict(&report(&objects)), (state, "nodes"));
    }
}

#[test]
fn a_ready_set_releases_only_those_that_wait_for_ready() {
    let ready = json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}});
    let objects = changed(&without(&dump("later-never-ready"), &["Event"]), "Pod", ready);
    let judge = |status: &str| {
        let mut spec = first(&objects, "JobSet")["spec"].take();
        spec["replicatedJobs"][1]["dependsOn"][0]["status"] = json!(status);
        report(&changed(&objects, "JobSet", json!({"spec": spec})))
    };
    assert_eq!(verdict(&judge("Complete")), ("Running", "dependency"));
    assert_eq!(verdict(&judge("Ready")), ("Starting", ""));
}

#[test]
fn pods_that_have_nodes_may_be_silent_for_longer() {
    let pending = json!({"status": {"phase": "Pending", "conditions": null, "containerStatuses": null}});
    let placed = changed(&without(&dump("node-whole-fleet"), &["Event"]), "Pod", pending);
    let created: k8s_openapi::jiff::Timestamp =
        text(&first(&placed, "Pod")["metadata"]["creationTimestamp"]).parse().unwrap();
    let after = |minutes, objects: &[Value]| {
        let now = created + k8s_openapi::jiff::SignedDuration::from_mins(minutes);
        report(&[objects, &[clock(&now.to_string())]].concat())
    };
    assert_eq!(verdict(&after(6, &placed)), ("Starting", ""));
    assert_eq!(verdict(&after(8, &placed)), ("Starting", "unknown"));
    assert_eq!(verdict(&after(46, &placed)), ("Stuck", "unknown"));
    assert_eq!(verdict(&after(8, &before_any_pod(&placed))), ("Stuck", "unknown"));
}

#[test]
fn what_was_seen_comes_before_what_is_foreseen_of_an_earlier_stage() {
    let two_pods = json!({"spec": {"parallelism": 2, "completions": 2}});
    let restricted = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    let report = report(&changed(&changed(&dump("later-image-pull"), "Job", two_pods), "Namespace", restricted));
    let mut causes: Vec<&str> = items(&report["causes"]).iter().map(|cause| text(&cause["cause"])).collect();
    causes.dedup();
    assert_eq!((text(&report["state"]), causes), ("Stuck", vec!["image", "pod-security"]));
}

#[test]
fn an_ephemeral_job_is_held_until_a_controller_writes_its_status() {
    let (started, shop) = (json!({"phase": "Waiting"}), [pod("shop-0")]);
    for (patch, pods, expected) in [
        (json!({}), &shop[..], ("Stuck", "held")),
        (json!({"status": started}), &shop[..], ("Starting", "")),
        (json!({"status": started, "spec": {"paused": true}}), &shop[..], ("Stuck", "held")),
        (json!({"status": started}), &[], ("Stuck", "reference")),
    ] {
        let job = with(&ephemeral_job("trace", json!({})), patch);
        let answer: Value = serde_json::from_str(&why("ejob/trace -o json", &[&[job], pods].concat()).stdout).unwrap();
        assert_eq!(verdict(&answer["reports"][0]), expected, "{answer}");
    }
}

fn gpu_server(replicas: u32) -> [Value; 2] {
    let container = json!({"name": "main", "image": "i:1", "resources": {"limits": {"nvidia.com/gpu": 1}}});
    let metadata = json!({"name": "serve", "uid": "1", "creationTimestamp": "2026-01-01T00:00:00Z"});
    let spec = json!({"replicas": replicas, "template": {"spec": {"containers": [container]}}});
    let server = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec, "status": {"observedGeneration": 1}});
    [server, clock("2027-01-01T00:00:00Z")]
}

#[test]
fn a_server_that_is_scaled_to_zero_is_not_stuck() {
    assert_says(&why("deployment/serve", &gpu_server(0)).ok(), &["is waiting", "no pods"]);
    assert_eq!(why("deployment/serve", &gpu_server(1)).code, 1);
}
