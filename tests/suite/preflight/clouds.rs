//! Clusters shaped like those of the clouds, from their documentation. No cloud was run.

use serde_json::{Value, json};

use crate::rig::objects::jobset;
use crate::rig::preflight::{GPU, asking, assert_reports, gpu_node, set_of};
use crate::rig::with;

const GKE_POOL: &str = "cloud.google.com/gke-nodepool";
const AKS_POOL: &str = "kubernetes.azure.com/agentpool";
const KARPENTER_POOL: &str = "karpenter.sh/nodepool";

fn node(name: &str, provider_id: &str, version: &str, labels: Value, taint: Option<&str>) -> Value {
    let taints: Vec<Value> =
        taint.map(|key| json!({"key": key, "value": "true", "effect": "NoSchedule"})).into_iter().collect();
    let spec = json!({"providerID": provider_id, "taints": taints});
    gpu_node(
        name,
        json!({"metadata": {"labels": labels}, "spec": spec, "status": {"nodeInfo": {"kubeletVersion": version}}}),
    )
}

fn job(pods: u32, gpus: u32, pod: Value) -> Value {
    jobset("demo", json!([set_of("w", pods, with(&asking(json!({"limits": {GPU: gpus}})), pod))]))
}

fn selecting(key: &str, value: &str) -> Value {
    json!({"nodeSelector": {key: value}})
}

fn gke() -> Vec<Value> {
    let pool = |name: &str, labels, taint| {
        node(name, "gce://lab/us-central1-a/vm", "v1.34.1-gke.1829001", labels, Some(taint))
    };
    vec![
        pool("l4-0", json!({GKE_POOL: "l4", "cloud.google.com/gke-accelerator": "nvidia-l4"}), GPU),
        pool("team-0", json!({GKE_POOL: "reserved"}), "dedicated"),
    ]
}

#[test]
fn gke_tolerates_its_gpu_taint() {
    assert_reports(&job(1, 8, selecting(GKE_POOL, "l4")), &gke(), &[]);
}

#[test]
fn gke_may_have_a_pool_at_zero() {
    let key = "cloud.google.com/gke-accelerator";
    for value in ["nvidia-h100-80gb", "nvidia-t4"] {
        assert_reports(
            &job(1, 8, selecting(key, value)),
            &gke(),
            &[&format!("note preflight/nodes nodeSelector[{key}]")],
        );
    }
}

#[test]
fn gke_may_add_nodes_to_a_pool() {
    assert_reports(&job(4, 8, selecting(GKE_POOL, "l4")), &gke(), &["note preflight/nodes parallelism"]);
}

#[test]
fn gke_may_have_larger_nodes_with_the_same_accelerator() {
    let larger = job(1, 16, selecting("cloud.google.com/gke-accelerator", "nvidia-l4"));
    assert_reports(&larger, &gke(), &["note preflight/nodes limits[nvidia.com/gpu]"]);
}

#[test]
fn no_autoscaler_corrects_a_typo() {
    for (key, value) in [("cloud.google.com/gke-accelerator", "nvida-l4"), ("cloud.google.com/gke-tpu-topolgy", "2x2")]
    {
        assert_reports(
            &job(1, 8, selecting(key, value)),
            &gke(),
            &[&format!("warning preflight/nodes nodeSelector[{key}]")],
        );
    }
}

#[test]
fn no_autoscaler_makes_a_pools_nodes_larger() {
    assert_reports(&job(1, 16, selecting(GKE_POOL, "l4")), &gke(), &["warning preflight/nodes limits[nvidia.com/gpu]"]);
}

#[test]
fn no_autoscaler_lifts_a_pools_taint() {
    assert_reports(&job(1, 8, selecting(GKE_POOL, "reserved")), &gke(), &["warning preflight/nodes tolerations"]);
}

fn eks_with_karpenter() -> Vec<Value> {
    let pool = |name: &str, taint: &str| {
        let zones =
            json!([{"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["us-east-1a", "us-east-1b"]}]);
        let spec = json!({"requirements": zones, "taints": [{"key": taint, "effect": "NoSchedule"}]});
        json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}, "spec": {"template": {"spec": spec}}})
    };
    let labels = json!({"eks.amazonaws.com/nodegroup": "system"});
    let system =
        node("ip-10-0-0-1", "aws:///us-east-1a/i-0abc", "v1.34.1-eks-113cf36", labels, Some("CriticalAddonsOnly"));
    vec![system, pool("gpu", GPU), pool("reserved", "dedicated")]
}

#[test]
fn karpenter_adds_any_number_of_nodes() {
    assert_reports(&job(64, 8, selecting(KARPENTER_POOL, "gpu")), &eks_with_karpenter(), &[]);
}

#[test]
fn karpenter_reads_a_disks_zone_as_the_zone() {
    let key = "topology.ebs.csi.aws.com/zone";
    let in_zone = |zone| job(1, 8, json!({"nodeSelector": {KARPENTER_POOL: "gpu", key: zone}}));
    assert_reports(&in_zone("us-east-1b"), &eks_with_karpenter(), &[]);
    assert_reports(
        &in_zone("us-east-1c"),
        &eks_with_karpenter(),
        &[&format!("warning preflight/nodes nodeSelector[{key}]")],
    );
}

#[test]
fn karpenter_keeps_a_pools_taint() {
    assert_reports(
        &job(1, 8, selecting(KARPENTER_POOL, "reserved")),
        &eks_with_karpenter(),
        &["warning preflight/nodes tolerations"],
    );
}

#[test]
fn only_karpenter_makes_a_karpenter_pool() {
    let expected = "warning preflight/nodes nodeSelector[karpenter.sh/nodepool]";
    assert_reports(&job(1, 8, selecting(KARPENTER_POOL, "training")), &eks_with_karpenter(), &[expected]);
}

fn aks() -> Vec<Value> {
    let pool =
        |name: &str, taint| node(name, "azure:///subscriptions/1/vm", "v1.34.1", json!({AKS_POOL: name}), Some(taint));
    vec![pool("cpupool", GPU), pool("spot", "kubernetes.azure.com/scalesetpriority")]
}

#[test]
fn aks_may_have_a_pool_with_a_similar_name() {
    assert_reports(&job(1, 8, selecting(AKS_POOL, "cpupool")), &aks(), &[]);
    assert_reports(
        &job(1, 8, selecting(AKS_POOL, "gpupool")),
        &aks(),
        &[&format!("note preflight/nodes nodeSelector[{AKS_POOL}]")],
    );
}

#[test]
fn aks_does_not_tolerate_its_spot_taint() {
    assert_reports(&job(1, 8, selecting(AKS_POOL, "spot")), &aks(), &["warning preflight/nodes tolerations"]);
}

fn restricted_namespace(annotations: Value) -> Vec<Value> {
    let metadata = json!({"name": "default", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}, "annotations": annotations});
    vec![json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})]
}

fn openshift() -> Vec<Value> {
    restricted_namespace(json!({"openshift.io/sa.scc.uid-range": "1000700000/10000"}))
}

#[test]
fn openshift_fills_in_the_security_settings() {
    assert_reports(&job(1, 8, json!({})), &openshift(), &[]);
    let elsewhere = ["warning preflight/pod-security securityContext"; 3];
    assert_reports(&job(1, 8, json!({})), &restricted_namespace(json!({})), &elsewhere);
}

#[test]
fn openshift_keeps_a_forbidden_setting() {
    let as_root = job(1, 8, json!({"securityContext": {"runAsNonRoot": false}}));
    assert_reports(&as_root, &openshift(), &["warning preflight/pod-security runAsNonRoot"]);
}

#[test]
fn a_resource_that_a_scheduler_counts_need_not_be_on_a_node() {
    let judge = |resource: &str, expected: &[&str]| {
        let sharing = job(1, 1, asking(json!({"limits": {GPU: 1, resource: 3000}})));
        assert_reports(&sharing, &[gpu_node("gpu-0", json!({}))], expected);
    };
    judge("nvidia.com/gpumem", &[]);
    judge("example.com/gpumem", &["warning preflight/nodes limits[example.com/gpumem]"]);
}
