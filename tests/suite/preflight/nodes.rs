//! `preflight/nodes` where the nodes that exist are not the whole story.

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::check::reports::diagnostics;
use crate::rig::answer::assert_says;
use crate::rig::{text, with};

const POD: &str = "spec.replicatedJobs[0].template.spec.template.spec";
const PARALLELISM: &str = "spec.replicatedJobs[0].template.spec.parallelism";

fn node(name: &str, patch: Value) -> Value {
    let metadata = json!({"name": name, "labels": {"pool": "cpu", "kubernetes.io/hostname": name}});
    let status = json!({"allocatable": {"cpu": "4", "pods": "110"}});
    with(&json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status}), patch)
}

/// Its pods take 1 CPU each, unless the patch says otherwise.
fn set(name: &str, pods: u32, patch: Value) -> Value {
    let main = json!({"name": "main", "image": "busybox:1", "resources": {"requests": {"cpu": "1"}}});
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": with(&json!({"containers": [main]}), patch)});
    json!({"name": name, "template": {"spec": {"parallelism": pods, "completions": pods, "template": template}}})
}

fn on_pool(pool: &str, pods: u32) -> Value {
    set("work", pods, json!({"nodeSelector": {"pool": pool}}))
}

/// The rule's findings, with the rule enforced.
fn findings(facts: &[Value], preflight: Value, sets: &[Value]) -> Vec<Value> {
    let files = [
        json!({"apiVersion": "v1", "kind": "List", "items": facts}),
        json!({"rules": {"preflight/nodes": "enforce"}, "preflight": preflight}),
    ];
    let [facts, config] = files.map(|content| {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, content.to_string()).unwrap();
        file
    });
    let jobset = json!({
        "apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"name": "train"}, "spec": {"replicatedJobs": sets},
    });
    let args = format!("- --facts {} --config {}", facts.path().display(), config.path().display());
    let mut all = diagnostics(&args, jobset.to_string());
    all.retain(|found| found["rule"] == "preflight/nodes" || found["severity"] == "error");
    all
}

#[track_caller]
fn assert_one(found: &[Value], severity: &str, field: &str, says: &str) {
    let [only] = found else { panic!("expected one finding in {found:#?}") };
    assert_eq!(["rule", "severity", "field"].map(|key| text(&only[key])), ["preflight/nodes", severity, field]);
    assert_says(&only.to_string(), &[says]);
}

#[track_caller]
fn assert_none(found: &[Value]) {
    assert!(found.is_empty(), "{found:#?}");
}

fn beside_a_karpenter_pool(taints: Value, wanted: &str) -> Vec<Value> {
    let requirements = json!([{"key": "pool", "operator": "In", "values": ["gpu"]}]);
    let pool = json!({
        "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "burst"},
        "spec": {"template": {"spec": {"requirements": requirements, "taints": taints}}},
    });
    findings(&[node("a", json!({})), pool], json!({}), &[on_pool(wanted, 500)])
}

#[test]
fn a_karpenter_pool_counts_with_its_labels() {
    assert_none(&beside_a_karpenter_pool(json!([]), "gpu"));
    assert_one(
        &beside_a_karpenter_pool(json!([]), "arm"),
        "error",
        &format!("{POD}.nodeSelector[pool]"),
        "no node has pool=arm",
    );
}

#[test]
fn a_karpenter_pool_counts_with_its_taints() {
    let tainted = beside_a_karpenter_pool(json!([{"key": "gpu", "effect": "NoSchedule"}]), "gpu");
    assert_one(&tainted, "error", &format!("{POD}.tolerations"), "gpu:NoSchedule");
}

#[test]
fn a_configured_pool_counts_up_to_its_size() {
    let pools = json!({"nodePools": [{"labels": {"pool": "gpu"}, "allocatable": {"cpu": 2}, "maxNodes": 3}]});
    let judge = |pods| findings(&[node("a", json!({}))], pools.clone(), &[on_pool("gpu", pods)]);
    assert_none(&judge(6));
    assert_one(&judge(7), "error", PARALLELISM, "lower parallelism and completions to 3");
}

#[test]
fn a_small_pool_does_not_hold_back_a_spread() {
    let spread = json!({"topologySpreadConstraints": [{
        "topologyKey": "kubernetes.io/hostname", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {"app": "work"}},
    }]});
    let (large, sets) = (node("a", json!({})), [set("work", 4, spread)]);
    let pools = json!({"nodePools": [{"allocatable": {"cpu": 1}, "maxNodes": 1}]});
    assert_none(&findings(std::slice::from_ref(&large), pools, &sets));
    let small = node("b", json!({"status": {"allocatable": {"cpu": "1"}}}));
    let field = format!("{POD}.topologySpreadConstraints[0]");
    assert_one(&findings(&[large, small], json!({}), &sets), "error", &field, "3 can run");
}

#[test]
fn signs_of_an_unreadable_autoscaler_make_it_a_note() {
    let field = format!("{POD}.nodeSelector[pool]");
    let judge = |metadata: &Value, set| findings(&[node("a", json!({"metadata": metadata}))], json!({}), &[set]);
    assert_one(&judge(&json!({}), on_pool("gpu", 1)), "error", &field, "no node has");
    for sign in [
        json!({"labels": {"cloud.google.com/gke-nodepool": "main"}}),
        json!({"labels": {"karpenter.sh/nodepool": "main"}}),
        json!({"annotations": {"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}}),
    ] {
        assert_one(&judge(&sign, on_pool("gpu", 1)), "note", &field, "some node pool");
        assert_one(&judge(&sign, on_pool("cpu", 5)), "note", PARALLELISM, "autoscaler");
        assert_none(&judge(&sign, on_pool("cpu", 4)));
    }
}

#[test]
fn the_toleration_plugin_is_off_unless_set_or_known() {
    let main = json!({"name": "main", "image": "busybox:1", "resources": {"limits": {"nvidia.com/gpu": 1}}});
    let judge = |labels: Value, preflight| {
        let patch = json!({
            "metadata": {"labels": labels}, "status": {"allocatable": {"nvidia.com/gpu": "8"}},
            "spec": {"taints": [{"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}]},
        });
        findings(&[node("a", patch)], preflight, &[set("work", 1, json!({"containers": [main]}))])
    };
    let (field, managed) = (format!("{POD}.tolerations"), json!({"cloud.google.com/gke-nodepool": "main"}));
    assert_one(&judge(json!({}), json!({})), "error", &field, "add a toleration");
    assert_none(&judge(json!({}), json!({"extendedResourceToleration": true})));
    assert_none(&judge(managed.clone(), json!({})));
    assert_one(&judge(managed, json!({"extendedResourceToleration": false})), "note", &field, "add a toleration");
}

#[test]
fn another_scheduler_is_not_second_guessed() {
    let judge =
        |name: &str| findings(&[node("a", json!({}))], json!({}), &[set("work", 5, json!({"schedulerName": name}))]);
    assert_none(&judge("volcano"));
    assert_one(&judge("default-scheduler"), "error", PARALLELISM, "room for only 4");
}

#[test]
fn a_resource_claim_does_not_change_what_fits() {
    let claims = json!({"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "one-gpu"}]});
    let judge = |pods| findings(&[node("a", json!({}))], json!({}), &[set("work", pods, claims.clone())]);
    assert_none(&judge(4));
    assert_one(&judge(5), "error", PARALLELISM, "room for only 4");
}

#[test]
fn sets_add_up_unless_one_waits_for_the_other_to_end() {
    let judge = |status: &str| {
        let later = with(&set("work", 3, json!({})), json!({"dependsOn": [{"name": "fetch", "status": status}]}));
        findings(&[node("a", json!({}))], json!({}), &[set("fetch", 3, json!({})), later])
    };
    assert_none(&judge("Complete"));
    assert_one(&judge("Ready"), "error", "spec.replicatedJobs", "6 cpu");
}

fn on_two_nodes(sets: &[Value]) -> Vec<Value> {
    let other = node("b", json!({"metadata": {"labels": {"pool": "other"}}}));
    findings(&[node("a", json!({})), other], json!({}), sets)
}

#[test]
fn jobs_that_repel_only_each_other_need_a_node_each() {
    let required = "requiredDuringSchedulingIgnoredDuringExecution";
    let term = json!({
        "topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "work"}},
        "mismatchLabelKeys": ["batch.kubernetes.io/job-name"],
    });
    let apart = set("work", 2, json!({"affinity": {"podAntiAffinity": {required: [term]}}}));
    let judge = |jobs: u32| on_two_nodes(&[with(&apart, json!({"replicas": jobs}))]);
    assert_none(&judge(2));
    assert_one(&judge(3), "error", &format!("{POD}.affinity.podAntiAffinity.{required}[0]"), "room for only 2");
}

#[test]
fn an_exclusive_job_may_fill_its_domain() {
    let annotations = json!({"alpha.jobset.sigs.k8s.io/exclusive-topology": "pool"});
    let exclusive = json!({"template": {"metadata": {"annotations": annotations}}});
    let judge = |pods| on_two_nodes(&[with(&set("work", pods, json!({})), exclusive.clone())]);
    assert_none(&judge(4));
    assert_one(&judge(5), "error", PARALLELISM, "the largest has room for only 4");
}

#[test]
fn a_spread_over_too_few_domains_stops_at_its_skew() {
    let judge = |domains: u32| {
        let spread = json!({
            "topologyKey": "pool", "maxSkew": 1, "minDomains": domains, "whenUnsatisfiable": "DoNotSchedule",
            "labelSelector": {"matchLabels": {"app": "work"}},
        });
        on_two_nodes(&[set("work", 3, json!({"topologySpreadConstraints": [spread]}))])
    };
    assert_none(&judge(2));
    assert_one(
        &judge(3),
        "error",
        &format!("{POD}.topologySpreadConstraints[0]"),
        "fewer domains than minDomains, so only 2 can run",
    );
}

#[test]
fn sets_that_share_a_host_port_count_every_node_that_either_can_use() {
    let containers = json!([{"name": "main", "image": "busybox:1", "ports": [{"containerPort": 80, "hostPort": 80}]}]);
    let pinned = set("lead", 1, json!({"containers": containers, "nodeSelector": {"pool": "cpu"}}));
    let judge = |pods| on_two_nodes(&[pinned.clone(), set("work", pods, json!({"containers": containers}))]);
    assert_none(&judge(1));
    assert_one(&judge(2), "error", "spec.replicatedJobs", "80");
}

#[test]
fn the_fix_for_a_large_pod_leaves_room_for_its_other_containers() {
    let judge = |main: u32, helper: u32| {
        let container =
            |name, cpu| json!({"name": name, "image": "busybox:1", "resources": {"requests": {"cpu": cpu}}});
        on_two_nodes(&[set("work", 1, json!({"containers": [container("main", main), container("helper", helper)]}))])
    };
    let field = format!("{POD}.containers[0].resources.requests[cpu]");
    assert_none(&judge(3, 1));
    assert_one(&judge(5, 1), "error", &field, "lower it to 2500m or less");
    assert_one(&judge(5, 4), "error", &field, "lower the pod's requests to a total of 3500m");
}

#[test]
fn a_term_repels_the_jobs_own_pods_only_if_it_covers_their_namespace() {
    let required = "requiredDuringSchedulingIgnoredDuringExecution";
    let judge = |scope: Value| {
        let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "work"}}});
        on_two_nodes(&[set("work", 3, json!({"affinity": {"podAntiAffinity": {required: [with(&term, scope)]}}}))])
    };
    for scope in [json!({"namespaces": ["default"]}), json!({"namespaces": ["other"], "namespaceSelector": {}})] {
        assert_one(&judge(scope), "error", &format!("{POD}.affinity.podAntiAffinity.{required}[0]"), "room for only 2");
    }
    assert_none(&judge(json!({"namespaces": ["other"]})));
    assert_none(&judge(json!({"namespaceSelector": {"matchLabels": {"team": "other"}}})));
}

#[test]
fn sets_of_like_pods_add_up_only_on_the_nodes_that_they_share() {
    let judge =
        |pool: &str| on_two_nodes(&[on_pool("cpu", 3), set("side", 3, json!({"nodeSelector": {"pool": pool}}))]);
    assert_none(&judge("other"));
    assert_one(&judge("cpu"), "error", "spec.replicatedJobs", "6 cpu");
}
