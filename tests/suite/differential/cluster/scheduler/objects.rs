//! A case as Kubernetes objects: what jobgate is shown, and the pods that the controllers would make of it.

use serde_json::{Value, json};

use super::case::{Affinity, Among, Case, Key, Node, Pod, Set, Size};
use super::claims;
use crate::rig::{items, with};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const JOBSET_NAME: &str = "jobset.sigs.k8s.io/jobset-name";
const SET_NAME: &str = "jobset.sigs.k8s.io/replicatedjob-name";
const JOB_KEY: &str = "jobset.sigs.k8s.io/job-key";

pub fn label(case: &Case, key: Key) -> String {
    format!("{}.test/{key:?}", case.name)
}

fn amounts(size: Size) -> Value {
    let (cpu, memory) = (format!("{}m", size.millicores), format!("{}Gi", size.gibibytes));
    json!({"cpu": cpu, "memory": memory, "example.com/gpu": size.gpus.to_string()})
}

fn toleration(effect: &str) -> Value {
    json!({"key": "reserved", "operator": "Equal", "value": "yes", "effect": effect})
}

pub fn given(case: &Case) -> Vec<Value> {
    let class = &case.class;
    let tolerations = Vec::from_iter(class.tolerates.then(|| toleration("")));
    let selector = class.pool.map_or(json!({}), |pool| json!({"pool": pool}));
    let class = json!({
        "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": case.name}, "handler": "runc",
        "overhead": {"podFixed": {"cpu": format!("{}m", class.millicores)}},
        "scheduling": {"nodeSelector": selector, "tolerations": tolerations},
    });
    case.nodes.iter().map(|one| node(case, one)).chain([class]).chain(claims::given(case)).collect()
}

fn node(case: &Case, node: &Node) -> Value {
    let mut labels = json!({"case": case.name, "pool": node.pool, "generation": node.generation.to_string()});
    for key in [Key::Host, Key::Zone] {
        labels = with(&labels, json!({label(case, key): node.domain(key)}));
    }
    let taints = Vec::from_iter(node.taint.map(|effect| json!({"key": "reserved", "value": "yes", "effect": effect})));
    let room = with(&amounts(node.room), json!({"pods": node.slots.to_string()}));
    json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": node.name, "labels": labels},
        "spec": {"taints": taints, "unschedulable": node.is_cordoned}, "status": {"capacity": room, "allocatable": room},
    })
}

fn node_terms(case: &Case, affinity: Affinity) -> Value {
    let term = |key: &str, operator: &str, value: String| json!({"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]});
    match affinity {
        Affinity::NewerThan(bound) => json!([term("generation", "Gt", bound.to_string())]),
        Affinity::NotInZone(zone) => json!([term(&label(case, Key::Zone), "NotIn", format!("z{zone}"))]),
        Affinity::PoolOrOlderThan(pool, bound) => {
            json!([term("pool", "In", pool.to_owned()), term("generation", "Lt", bound.to_string())])
        }
    }
}

fn pod_spec(case: &Case, set: &Set) -> Value {
    let container = |name: &str, resources: Value| json!({"name": name, "image": "busybox:1", "resources": resources});
    let helper = |name: &str, millicores: u32| container(name, json!({"requests": {"cpu": format!("{millicores}m")}}));
    let ports = Vec::from_iter(set.host_port.map(|port| json!({"containerPort": port, "hostPort": port})));
    let main = with(&container("main", json!({"limits": amounts(set.main)})), json!({"ports": ports}));
    let sidecar = set.sidecar.map(|cpu| with(&helper("sidecar", cpu), json!({"restartPolicy": "Always"})));
    let first: Vec<Value> = sidecar.into_iter().chain(set.init.map(|cpu| helper("init", cpu))).collect();
    let mut spec = json!({"restartPolicy": "Never", "containers": [main], "initContainers": first});
    let own_set = json!({"matchLabels": {SET_NAME: set.name}});
    if let Some(pool) = set.pool {
        spec["nodeSelector"]["pool"] = json!(pool);
    }
    if let Some(affinity) = set.affinity {
        spec["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"] = node_terms(case, affinity);
    }
    if let Some(effect) = set.tolerates {
        spec["tolerations"] = json!([toleration(effect)]);
    }
    if set.has_the_class {
        spec["runtimeClassName"] = json!(case.name);
    }
    if let Some((key, among)) = set.apart {
        let selector = match among {
            Among::Job => json!({"labelSelector": own_set, "matchLabelKeys": [JOB_KEY]}),
            Among::Set => json!({"labelSelector": own_set}),
            Among::JobSet => json!({"labelSelector": {"matchLabels": {JOBSET_NAME: "gang"}}}),
        };
        spec["affinity"]["podAntiAffinity"][REQUIRED] =
            json!([with(&selector, json!({"topologyKey": label(case, key)}))]);
    }
    if let Some(key) = set.near {
        spec["affinity"]["podAffinity"][REQUIRED] =
            json!([{"topologyKey": label(case, key), "labelSelector": own_set}]);
    }
    if set.devices.is_some() {
        spec["resourceClaims"] = json!([{"name": "gpu", "resourceClaimTemplateName": set.name}]);
    }
    if set.volume.is_some() {
        spec["volumes"] = json!([{"name": "data", "persistentVolumeClaim": {"claimName": set.name}}]);
    }
    if let Some((key, skew)) = set.spread {
        spec["topologySpreadConstraints"] = json!([
            {"topologyKey": label(case, key), "maxSkew": skew, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": own_set},
        ]);
    }
    spec
}

pub fn jobset(case: &Case) -> Value {
    let replicated = |set: &Set| {
        let exclusive = |key| json!({"alpha.jobset.sigs.k8s.io/exclusive-topology": label(case, key)});
        json!({"name": set.name, "replicas": set.jobs, "template": {
            "metadata": {"annotations": set.exclusive.map_or(json!({}), exclusive)},
            "spec": {"parallelism": set.parallelism, "completions": set.parallelism, "template": {"spec": pod_spec(case, set)}},
        }})
    };
    json!({
        "apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"name": "gang", "namespace": case.name},
        "spec": {"replicatedJobs": case.sets.iter().map(replicated).collect::<Vec<_>>()},
    })
}

/// With what JobSet's pod webhook adds, and a selector that keeps it to its own case's nodes.
pub fn pod(case: &Case, pod: Pod<'_>, leaders_node: Option<&Node>) -> Value {
    let (mut spec, job) = (pod_spec(case, pod.set), pod.job_name());
    spec["nodeSelector"]["case"] = json!(case.name);
    if pod.set.devices.is_some() {
        spec["resourceClaims"] = json!([{"name": "gpu", "resourceClaimName": pod.name()}]);
    }
    match (pod.set.exclusive, leaders_node) {
        (Some(key), Some(node)) => spec["nodeSelector"][label(case, key)] = json!(node.domain(key)),
        (Some(key), None) => {
            let term = |expressions: Value| json!({"topologyKey": label(case, key), "labelSelector": {"matchExpressions": expressions}});
            let own = term(json!([{"key": JOB_KEY, "operator": "In", "values": [job]}]));
            let others = term(
                json!([{"key": JOB_KEY, "operator": "Exists"}, {"key": JOB_KEY, "operator": "NotIn", "values": [job]}]),
            );
            let repelled = [items(&spec["affinity"]["podAntiAffinity"][REQUIRED]), &[others]].concat();
            spec["affinity"]["podAffinity"][REQUIRED] = json!([own]);
            spec["affinity"]["podAntiAffinity"][REQUIRED] = json!(repelled);
        }
        (None, _) => {}
    }
    let labels = json!({JOBSET_NAME: "gang", SET_NAME: pod.set.name, JOB_KEY: job});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": pod.name(), "labels": labels}, "spec": spec})
}
