//! A large cluster in which the recorded jobs are healthy.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::rig::cluster::Cluster;
use super::rig::operators::training_runtime;
use super::rig::preflight::kueue;
use super::rig::process::Process;
use super::rig::with;

const NAMESPACE: &str = "ranking";
const RACK: usize = 16;

/// About 6 KB once stored, with the labels and images that a cloud's nodes have. Two in five have GPUs.
pub fn node(index: usize) -> Value {
    let (name, pool) = (format!("node-{index:05}"), index / RACK % 10);
    let mut labels = json!({
        "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
        "topology.kubernetes.io/region": "west", "topology.kubernetes.io/zone": format!("west-{}", index / RACK % 3),
        "node.kubernetes.io/instance-type": format!("type-{pool}"), "example.org/pool": format!("pool-{pool}"),
        "example.org/rack": format!("rack-{}", index / RACK), "example.org/block": format!("block-{}", index / RACK / 16),
        "example.org/instance-id": format!("i-{index:017x}"),
    });
    for feature in 0..20 {
        labels[format!("feature.node.kubernetes.io/cpu-cpuid.F{feature}")] = json!("true");
    }
    // Machines of one type differ by a few pages of memory.
    let mut room = json!({"cpu": "95690m", "memory": format!("{}Ki", 1_900_000_000 + index % 7 * 4), "pods": "110", "ephemeral-storage": "900Gi"});
    let mut taints = json!([]);
    if pool < 4 {
        labels["example.org/accelerator"] = json!(if pool < 3 { "h100" } else { "a100" });
        room["nvidia.com/gpu"] = json!("8");
        taints = json!([{"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}]);
    }
    let images: Vec<Value> = (0..20)
        .map(|image| json!({"names": [format!("registry.example/team/image-{image}@sha256:{image:064}")], "sizeBytes": 123456789}))
        .collect();
    json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": {"taints": taints},
        "status": with(&heartbeat(), json!({"capacity": room, "allocatable": room, "images": images})),
    })
}

pub fn heartbeat() -> Value {
    let now = format!("{:.0}", Timestamp::now());
    let condition = |kind: &str, status: &str| json!({"type": kind, "status": status, "lastHeartbeatTime": now});
    json!({"conditions": [condition("MemoryPressure", "False"), condition("DiskPressure", "False"), condition("Ready", "True")]})
}

fn object(kind: &str, namespace: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"namespace": namespace, "name": name}, "spec": spec})
}

fn local_queue(namespace: &str, name: &str) -> Value {
    let queue = object("LocalQueue", namespace, name, json!({"clusterQueue": "shared"}));
    with(&queue, json!({"apiVersion": "kueue.x-k8s.io/v1beta2"}))
}

/// The queue behind every LocalQueue, with a flavor for each kind of GPU.
fn cluster_queue() -> Vec<Value> {
    let models = ["a100", "h100"];
    let quotas = [("cpu", "100k"), ("memory", "1Pi"), ("nvidia.com/gpu", "4k")];
    let resources = quotas.map(|(name, quota)| json!({"name": name, "nominalQuota": quota}));
    let flavors = models.map(|model| json!({"name": model, "resources": resources}));
    let groups = json!([{"coveredResources": quotas.map(|(name, _)| name), "flavors": flavors}]);
    let flavor = |model| kueue("ResourceFlavor", model, json!({"nodeLabels": {"example.org/accelerator": model}}));
    let queue = kueue("ClusterQueue", "shared", json!({"namespaceSelector": {}, "resourceGroups": groups}));
    models.map(flavor).into_iter().chain([queue]).collect()
}

/// What the recorded TrainJob runs on.
fn runtime() -> Value {
    let mounts = json!([{"name": "data", "mountPath": "/data"}, {"name": "shm", "mountPath": "/dev/shm"}]);
    let pod = json!({
        "containers": [{"name": "node", "image": "registry.example/ml/torch:2.9", "volumeMounts": mounts}],
        "nodeSelector": {"example.org/accelerator": "h100"},
        "tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists"}],
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "clicks"}}, {"name": "shm", "emptyDir": {"medium": "Memory"}}],
    });
    with(&training_runtime("torch", pod), json!({"spec": {"mlPolicy": {"torch": {}}}}))
}

/// Replaces a node and a LocalQueue with ones whose names were never seen, and takes at least 0.2 s.
pub fn change(cluster: &Cluster, nodes: usize, step: usize) {
    let (api, queue) = (cluster.api(), |step: usize| local_queue(NAMESPACE, &format!("queue-{step}")));
    api.create(&node(nodes + step)).allowed();
    api.delete(&node(step)).allowed();
    api.create(&queue(step)).allowed();
    if let Some(before) = step.checked_sub(1) {
        api.delete(&queue(before)).allowed();
    }
    std::thread::sleep(Duration::from_millis(200));
}

/// With one namespace for every five nodes. Each has a ServiceAccount, a LimitRange, a quota and a LocalQueue.
pub fn start(nodes: usize) -> (Cluster, Process) {
    // A node is otherwise tainted until a controller, which does not run here, has seen it.
    let cluster = Cluster::with_flags(|_| "--disable-admission-plugins=TaintNodesByCondition".to_owned());
    cluster.install_crds(".yaml");
    cluster.install_operator_crds();
    let api = cluster.api();
    api.create_all(&(0..nodes).map(node).collect::<Vec<_>>());
    let names: Vec<String> =
        (1..nodes / 5).map(|index| format!("team-{index}")).chain([NAMESPACE.to_owned()]).collect();
    let level = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}});
    api.create_all(
        &names.iter().map(|name| with(&object("Namespace", "", name, json!({})), level.clone())).collect::<Vec<_>>(),
    );
    let mut contents = Vec::new();
    for name in &names {
        let range = json!({"limits": [{"type": "Container", "defaultRequest": {"cpu": "100m", "memory": "64Mi"}}]});
        let hard = json!({"hard": {"requests.cpu": "100k", "requests.memory": "1Pi", "requests.nvidia.com/gpu": "10k", "pods": "10k"}});
        contents.extend([
            object("LimitRange", name, "defaults", range),
            object("ResourceQuota", name, "quota", hard),
            local_queue(name, "team"),
        ]);
        contents.push(object("ServiceAccount", name, "default", Value::Null));
    }
    let claim = json!({"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Ti"}}});
    contents
        .extend(["clicks", "checkpoints"].map(|name| object("PersistentVolumeClaim", NAMESPACE, name, claim.clone())));
    contents.extend(cluster_queue());
    contents.push(runtime());
    api.create_all(&contents);

    cluster.install_chart(json!({}));
    let server = cluster.serve(&[]);
    server.await_watches();
    (cluster, server)
}
