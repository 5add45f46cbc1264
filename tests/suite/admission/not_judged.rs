//! A check that reaches one of its limits keeps what it found, and says what it left out.

use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::objects::jobset;
use crate::rig::preflight::{GPU, asking, assert_silent, diagnostics, gpu_nodes, kueue, only_finding, queued, set_of};
use crate::rig::{text, with};

const NOT_JUDGED: &str = "preflight/not-judged";
const NODES: &str = "preflight/nodes";

fn requiring(expressions: Value) -> Value {
    let terms = json!({"nodeSelectorTerms": [{"matchExpressions": expressions}]});
    json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}})
}

fn shunning(hosts: impl Iterator<Item = usize>) -> Value {
    let names: Vec<String> = hosts.map(|index| format!("gpu-{index}")).collect();
    json!({"key": "kubernetes.io/hostname", "operator": "NotIn", "values": names})
}

fn too_large(name: &str, pod: Value) -> Value {
    set_of(name, 1, with(&pod, asking(json!({"limits": {GPU: 9}}))))
}

fn rules_of(found: &[Value]) -> Vec<&str> {
    found.iter().map(|found| text(&found["rule"])).collect()
}

#[test]
fn sets_that_shun_hosts_are_all_judged_among_5000_nodes() {
    let set = |index: usize| too_large(&format!("w{index}"), requiring(json!([shunning(index..=index)])));
    let found = diagnostics(&jobset("demo", (0..40).map(set).collect()), &gpu_nodes(5000));
    assert_eq!(rules_of(&found), [NODES; 40]);
}

#[test]
fn a_shunned_host_does_not_count_in_a_large_cluster() {
    let pod = with(&requiring(json!([shunning(0..3)])), asking(json!({"limits": {GPU: 8}})));
    let job = |pods| jobset("demo", json!([set_of("w", pods, pod.clone())]));
    assert_says(&only_finding(&job(298), &gpu_nodes(300), NODES, "parallelism"), &["the 297 nodes"]);
    assert_silent(&job(297), &gpu_nodes(300));
}

#[test]
fn a_set_that_is_too_costly_leaves_the_others_judged() {
    let terms: Value = std::iter::once(shunning(0..1000)).chain((0..3000).map(|_| shunning(0..1))).collect();
    let sets = json!([set_of("costly", 1, requiring(terms)), too_large("plain", json!({}))]);
    let found = diagnostics(&jobset("demo", sets), &gpu_nodes(1000));
    assert_eq!(rules_of(&found), [NOT_JUDGED, NODES]);
    assert_eq!(found[0]["field"], "spec.replicatedJobs[0]");
}

#[test]
fn a_set_with_too_many_labels_leaves_the_others_judged() {
    let judge = |keys: usize| {
        let absent = (0..keys).map(|index| json!({"key": format!("k{index}"), "operator": "DoesNotExist"}));
        let sets = json!([set_of("picky", 1, requiring(absent.collect())), too_large("plain", json!({}))]);
        diagnostics(&jobset("demo", sets), &gpu_nodes(1))
    };
    assert_eq!(rules_of(&judge(33)), [NOT_JUDGED, NODES]);
    assert_eq!(rules_of(&judge(32)), [NODES]);
}

#[test]
fn too_many_unlike_sets_are_said_not_to_be_added_up() {
    let set = |index: usize| set_of(&format!("w{index}"), 1, asking(json!({"requests": {"cpu": format!("{index}m")}})));
    let job = |sets: usize| jobset("demo", (1..=sets).map(set).collect());
    assert_says(&only_finding(&job(17), &gpu_nodes(1), NOT_JUDGED, "replicatedJobs"), &["more than 16 sets"]);
    assert_silent(&job(16), &gpu_nodes(1));
}

#[test]
fn any_number_of_like_sets_add_up_for_a_host_port() {
    let main = json!({"name": "main", "image": "busybox:1", "ports": [{"containerPort": 80, "hostPort": 80}]});
    let job =
        jobset("demo", (0..20).map(|index| set_of(&format!("w{index}"), 1, json!({"containers": [main]}))).collect());
    assert_says(&only_finding(&job, &gpu_nodes(19), NODES, "replicatedJobs"), &["port 80"]);
    assert_silent(&job, &gpu_nodes(20));
}

#[test]
fn too_many_choices_of_flavor_are_said_to_be_left_out() {
    let cluster = |flavors: usize| {
        let names = move |resource: &'static str| (0..flavors).map(move |index| format!("{resource}-{index}"));
        let group = |resource| {
            let offer = |name| json!({"name": name, "resources": [{"name": resource, "nominalQuota": "1Ti"}]});
            json!({"flavors": names(resource).map(offer).collect::<Value>()})
        };
        let spec = json!({"namespaceSelector": {}, "resourceGroups": [group("cpu"), group("memory")]});
        let mut all =
            vec![kueue("LocalQueue", "team", json!({"clusterQueue": "lab"})), kueue("ClusterQueue", "lab", spec)];
        all.extend(names("cpu").chain(names("memory")).map(|name| kueue("ResourceFlavor", &name, json!({}))));
        [all, gpu_nodes(1)].concat()
    };
    let job = queued(json!([set_of("w", 1, asking(json!({"requests": {"cpu": 1, "memory": "1Gi"}})))]), "team");
    assert_says(&only_finding(&job, &cluster(17), NOT_JUDGED, "queue-name]"), &["more than 256 ways"]);
    assert_silent(&job, &cluster(16));
}
