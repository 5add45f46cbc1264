//! A finding does not tell a tenant what belongs to other teams.

use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::objects::{jobset_of, replicated_job};
use crate::rig::preflight::{assert_silent, gpu_node, kueue, only_finding, queued};

const OWNER: &str = "alpha.jobset.sigs.k8s.io/namespaced-job";
const SECRET: &str = "merger_takeover-w-0";

#[track_caller]
fn assert_hides(said: &str) {
    assert!(!said.contains("merger"), "{said}");
}

fn selecting(key: &str, value: &str) -> String {
    let labels = json!({OWNER: SECRET, "merger.example.com/reserved": "true", "nvidia.com/gpu.product": "H100"});
    let nodes = [gpu_node("a", json!({"metadata": {"labels": labels}}))];
    only_finding(&jobset_of(json!({"nodeSelector": {key: value}})), &nodes, "preflight/nodes", &format!("[{key}]"))
}

#[test]
fn only_the_values_of_hardware_labels_are_listed() {
    assert_hides(&selecting(OWNER, "x"));
    assert_says(&selecting("nvidia.com/gpu.product", "x"), &["H100"]);
}

#[test]
fn a_near_miss_gives_away_one_character_at_most() {
    for guess in ["merger_takeover", "merger_takeover-w", "merger_takeover-x-1"] {
        assert!(!selecting(OWNER, guess).contains(SECRET), "{guess}");
    }
    assert_says(&selecting(OWNER, "merger_takeover-w-1"), &[SECRET]);
}

#[test]
fn only_a_hardware_key_is_found_by_its_last_part() {
    assert_hides(&selecting("reserved", "true"));
    assert_says(&selecting("gpu.product", "H100"), &["did you mean the label nvidia.com/gpu.product?"]);
}

#[test]
fn a_taint_keeps_its_value_unless_it_describes_hardware() {
    let tainted = |key: &str, value: &str| {
        [gpu_node("a", json!({"spec": {"taints": [{"key": key, "value": value, "effect": "NoSchedule"}]}}))]
    };
    let said = |key, value| only_finding(&jobset_of(json!({})), &tainted(key, value), "preflight/nodes", "tolerations");
    assert_hides(&said("dedicated", SECRET));
    assert_says(&said("nvidia.com/gpu", "h100"), &["nvidia.com/gpu=h100:NoSchedule"]);
    let tolerant = jobset_of(json!({"tolerations": [{"key": "dedicated", "operator": "Exists"}]}));
    assert_silent(&tolerant, &tainted("dedicated", SECRET));
}

fn in_the_queue() -> Value {
    queued(json!([replicated_job("w", json!({}))]), "team")
}

#[test]
fn another_teams_queue_is_not_offered() {
    let said = |wanted: &str| {
        let cluster =
            [kueue("LocalQueue", "team", json!({"clusterQueue": wanted})), kueue("ClusterQueue", "merger", json!({}))];
        only_finding(&in_the_queue(), &cluster, "kueue/queue", "queue-name]")
    };
    assert_hides(&said("lab"));
    assert_says(&said("mreger"), &["did you mean \"merger\"?"]);
}

#[test]
fn a_cluster_wide_name_is_not_completed() {
    let class =
        [json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "merger-urgent"}})];
    let said = |name: &str| {
        let job = jobset_of(json!({"priorityClassName": name}));
        only_finding(&job, &class, "jobset/missing-reference", "priorityClassName")
    };
    assert!(!said("merger-ur").contains("merger-urgent"));
    assert_says(&said("merger-urgnet"), &["merger-urgent"]);
}

#[test]
fn a_queue_does_not_say_which_namespaces_it_admits() {
    let cluster = |team: &str| {
        [
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default", "labels": {"team": "vision"}}}),
            kueue("LocalQueue", "team", json!({"clusterQueue": "lab"})),
            kueue("ClusterQueue", "lab", json!({"namespaceSelector": {"matchLabels": {"team": team}}})),
        ]
    };
    let said = only_finding(&in_the_queue(), &cluster("merger"), "kueue/namespace", "queue-name]");
    assert_hides(&said);
    assert_says(&said, &["namespace's label team"]);
    assert_silent(&in_the_queue(), &cluster("vision"));
}
