//! The namespaces of a run, with their quotas, policies and queues.

use serde_json::{Value, json};

use super::job::GPU;
use super::plan::Plan;
use crate::rig::cluster::Cluster;
use crate::rig::{until, with};

pub const OPEN: &str = "open";
pub const WITH_QUOTA: &str = "with-quota";
pub const WITH_LIMITS: &str = "with-limits";
pub const RESTRICTED: &str = "restricted";
pub const WITH_DEAD_WEBHOOK: &str = "with-dead-webhook";
/// Each has a ClusterQueue of the same name, and may borrow from the other.
pub const QUEUED: [&str; 2] = ["best-effort", "strict"];

pub const QUEUE: &str = "gpus";
/// A PriorityClass, and a WorkloadPriorityClass.
pub const URGENT: &str = "urgent";
pub const CONFIG_MAP: &str = "settings";
pub const GPUS_IN_QUOTA: u32 = 3;

fn object(api_version: &str, kind: &str, namespace: Option<&str>, name: &str, rest: Value) -> Value {
    with(&rest, json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace, "name": name}}))
}

pub fn create(cluster: &Cluster, plan: Plan) {
    let api = cluster.api();
    for name in [OPEN, WITH_QUOTA, WITH_LIMITS, RESTRICTED, WITH_DEAD_WEBHOOK].into_iter().chain(QUEUED) {
        let level = if name == RESTRICTED { "restricted" } else { "privileged" };
        let labels = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": level}}});
        api.create(&object("v1", "Namespace", None, name, labels)).allowed();
        let account = object("v1", "ServiceAccount", Some(name), "default", json!({}));
        until("the controller manager", || api.get(&account).is_allowed());
    }

    let hard = json!({"spec": {"hard": {format!("requests.{GPU}"): GPUS_IN_QUOTA}}});
    let quota = object("v1", "ResourceQuota", Some(WITH_QUOTA), "gpus", hard);
    let limits = json!({"spec": {"limits": [{"type": "Container", "max": {"memory": "1Gi"}}]}});
    api.create_all(&[
        quota.clone(),
        object("v1", "LimitRange", Some(WITH_LIMITS), "memory", limits),
        object("v1", "ConfigMap", Some(OPEN), CONFIG_MAP, json!({"data": {"epochs": "3"}})),
        object("scheduling.k8s.io/v1", "PriorityClass", None, URGENT, json!({"value": 1000})),
    ]);
    cluster.kubectl("create -f -", dead_webhook().to_string()).ok();
    until("the quota's status", || api.get(&quota).allowed()["status"]["used"].is_object());
    if plan.is_full {
        create_queues(cluster, plan);
    }
}

/// Its Service does not exist, so the API server has nowhere to connect to.
fn dead_webhook() -> Value {
    let webhook = json!({
        "name": "policy.example.org", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": WITH_DEAD_WEBHOOK}},
        "clientConfig": {"service": {"namespace": WITH_DEAD_WEBHOOK, "name": "policy"}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
    });
    let rest = json!({"webhooks": [webhook]});
    object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", None, "policy", rest)
}

/// Together they admit what the first node holds, so admitted gangs cannot block each other.
fn create_queues(cluster: &Cluster, plan: Plan) {
    let create = |kind, namespace, name, rest| {
        cluster.api().create(&object("kueue.x-k8s.io/v1beta2", kind, namespace, name, rest)).allowed();
    };
    create("ResourceFlavor", None, "default", json!({}));
    create("WorkloadPriorityClass", None, URGENT, json!({"value": 1000}));
    let resources = json!([
        {"name": "cpu", "nominalQuota": "1"},
        {"name": "memory", "nominalQuota": "1Gi"},
        {"name": GPU, "nominalQuota": plan.gpus_of_first_node() / 2},
    ]);
    for (name, strategy) in QUEUED.into_iter().zip(["BestEffortFIFO", "StrictFIFO"]) {
        let spec = json!({
            "cohortName": "all", "namespaceSelector": {}, "queueingStrategy": strategy,
            "preemption": {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Any"},
            "resourceGroups": [{"coveredResources": ["cpu", "memory", GPU], "flavors": [{"name": "default", "resources": resources}]}],
        });
        create("ClusterQueue", None, name, json!({"spec": spec}));
        create("LocalQueue", Some(name), QUEUE, json!({"spec": {"clusterQueue": name}}));
    }
    cluster.kubectl("wait clusterqueue --all --for condition=Active --timeout 90s", "").ok();
}
