//! What the cluster reports outranks what a rule predicts.

use serde_json::json;

use super::dumps::Recording;

#[test]
fn a_toleration_that_was_added_to_the_pod_counts() {
    let waiting = Recording::new("added-toleration-waits", "jobset/train");
    waiting.assert("Waiting", "nodes", &["Pod/other"]);
    waiting.change("Pod", json!({"spec": {"tolerations": null}})).assert("Stuck", "nodes", &["tolerations"]);
}

#[test]
fn a_doubt_does_not_make_a_wait_in_the_queue_stuck() {
    Recording::new("depends-on-waits", "jobset/train").much_later().assert("Waiting", "kueue", &["JobSet/other"]);
}

#[test]
fn kueues_reason_outranks_the_phrases_of_its_message() {
    let both = Recording::new("too-large-and-busy", "jobset/train");
    both.assert("Stuck", "kueue", &["nvidia.com/gpu", "insufficient unused quota"]);
}

#[test]
fn a_workload_that_kueue_cannot_read_is_stuck() {
    Recording::new("kueue-limit-range", "jobset/train").assert("Stuck", "kueue", &["must not exceed its limits"]);
}

#[test]
fn repeated_evictions_for_slow_pods_are_stuck() {
    let evicted = Recording::new("pods-ready-loop", "jobset/train");
    evicted.assert("Waiting", "kueue", &["requeued it once"]);
    let evictions = json!([{"reason": "PodsReadyTimeout", "count": 3}]);
    let status = json!({"requeueState": {"count": 3}, "schedulingStats": {"evictions": evictions}});
    evicted.change("Workload", json!({"status": status})).assert("Stuck", "kueue", &["3 times"]);
}

#[test]
fn the_autoscalers_newest_event_counts() {
    let failed = Recording::new("scale-up-failed", "job/train");
    failed.assert("Stuck", "nodes", &["FailedScaleUp", "the cloud's quota"]);
    let mut retried = failed.clone();
    let pod = super::dumps::first(&failed.objects, "Pod");
    retried.objects.push(json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "again", "namespace": pod["metadata"]["namespace"]},
                                "involvedObject": pod["metadata"], "reason": "TriggeredScaleUp", "lastTimestamp": "2027-01-15T00:00:00Z"}));
    retried.assert("Waiting", "nodes", &["is adding a node"]);
    retried.change_named("Event", "again", json!({"involvedObject": {"uid": "another"}})).assert("Stuck", "nodes", &[]);
}

#[test]
fn the_failure_that_the_job_counted_is_blamed() {
    Recording::new("ignored-failure-blamed", "job/train").assert("Failed", "crash", &["train-7wlk5"]);
}

#[test]
fn no_scheduler_places_a_pod_that_is_larger_than_every_node() {
    Recording::new("too-large-for-any-scheduler", "jobset/train").assert("Stuck", "nodes", &["cpu"]);
}

#[test]
fn a_flavor_that_contradicts_the_selector_is_fixed_by_selecting_another() {
    Recording::new("wrong-flavor", "jobset/q-prod").assert("Stuck", "nodes", &["pool", "h100"]);
}
