//! What keeps Kueue from admitting a job, in the stuck cases' fleet: two racks of two nodes with eight GPUs each.

use serde_json::{Value, json};

use crate::rig::objects::{POD, jobset, replicated_job};
use crate::rig::{stuck, with};

const QUEUE: &str = "metadata.labels[kueue.x-k8s.io/queue-name]";
const ANNOTATIONS: &str = "spec.replicatedJobs[0].template.spec.template.metadata.annotations";

fn kueue(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// A queue with one flavor and ample quota for GPUs. Both specs are merged into the usual ones.
fn queue(of_queue: Value, of_flavor: Value) -> Vec<Value> {
    let flavors = json!([{"name": "gpu", "resources": [{"name": "nvidia.com/gpu", "nominalQuota": 64}]}]);
    let groups = json!({"namespaceSelector": {}, "resourceGroups": [{"coveredResources": ["nvidia.com/gpu"], "flavors": flavors}]});
    let flavor =
        json!({"nodeLabels": {"pool": "gpu"}, "tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists"}]});
    let levels =
        ["example.com/block", "example.com/rack", "kubernetes.io/hostname"].map(|label| json!({"nodeLabel": label}));
    vec![
        kueue("LocalQueue", "team", json!({"clusterQueue": "lab"})),
        kueue("ClusterQueue", "lab", with(&groups, of_queue)),
        kueue("ResourceFlavor", "gpu", with(&flavor, of_flavor)),
        kueue("Topology", "racks", json!({"levels": levels})),
    ]
}

fn gang(pods: u32, gpus: u32, template: Value) -> Value {
    let containers =
        json!({"containers": [{"name": "main", "image": "i:1", "resources": {"limits": {"nvidia.com/gpu": gpus}}}]});
    let job = json!({"template": {"spec": {"parallelism": pods, "completions": pods, "template": template}}});
    let jobset = jobset("demo", json!([with(&replicated_job("w", containers), job)]));
    with(&jobset, json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "team"}}}))
}

#[track_caller]
fn assert_finds(object: &Value, given: &[Value], expected: Option<(&str, &str)>) {
    let expected: Vec<_> = expected.map(|(rule, field)| (rule.to_owned(), field.to_owned())).into_iter().collect();
    assert_eq!(stuck::findings_in(&stuck::check(object, given, &[])), expected);
}

fn annotated(annotations: Value) -> Value {
    json!({"metadata": {"annotations": annotations}})
}

#[test]
fn a_domain_must_hold_the_pods() {
    let given = queue(json!({}), json!({"topologyName": "racks"}));
    let in_a_rack = annotated(json!({"kueue.x-k8s.io/podset-required-topology": "example.com/rack"}));
    let at = format!("{ANNOTATIONS}[kueue.x-k8s.io/podset-required-topology]");
    assert_finds(&gang(3, 8, in_a_rack.clone()), &given, Some(("kueue/topology-fit", &at)));
    assert_finds(&gang(2, 8, in_a_rack), &given, None);
}

#[test]
fn a_slices_domain_must_hold_its_pods() {
    let given = queue(json!({}), json!({"topologyName": "racks"}));
    let on_a_host = |size: &str| {
        annotated(
            json!({"kueue.x-k8s.io/podset-slice-required-topology": "kubernetes.io/hostname", "kueue.x-k8s.io/podset-slice-size": size}),
        )
    };
    let at = format!("{ANNOTATIONS}[kueue.x-k8s.io/podset-slice-required-topology]");
    assert_finds(&gang(6, 4, on_a_host("3")), &given, Some(("kueue/topology-fit", &at)));
    assert_finds(&gang(6, 4, on_a_host("2")), &given, None);
}

#[test]
fn a_flavors_taint_must_be_tolerated_by_the_pods_or_the_flavor() {
    let given = queue(json!({}), json!({"nodeTaints": [{"key": "spot", "effect": "NoSchedule"}]}));
    assert_finds(&gang(1, 8, json!({})), &given, Some(("kueue/flavor", &format!("{POD}.tolerations"))));
    assert_finds(&gang(1, 8, json!({"spec": {"tolerations": [{"key": "spot", "operator": "Exists"}]}})), &given, None);
}

fn checked(name: &str, active: &str) -> Vec<Value> {
    let mut given = queue(json!({"admissionChecksStrategy": {"admissionChecks": [{"name": "capacity"}]}}), json!({}));
    let status = json!({"status": {"conditions": [{"type": "Active", "status": active}]}});
    given.push(with(&kueue("AdmissionCheck", name, json!({"controllerName": "example.com/check"})), status));
    given
}

#[test]
fn an_admission_check_must_exist() {
    assert_finds(&gang(1, 8, json!({})), &checked("other", "True"), Some(("kueue/queue", QUEUE)));
}

#[test]
fn an_admission_check_must_be_active() {
    assert_finds(&gang(1, 8, json!({})), &checked("capacity", "False"), Some(("kueue/queue", QUEUE)));
}

#[test]
fn accepts_an_active_admission_check() {
    assert_finds(&gang(1, 8, json!({})), &checked("capacity", "True"), None);
}

#[test]
fn a_runtime_classs_overhead_is_charged() {
    let sandboxed = gang(1, 8, json!({"spec": {"runtimeClassName": "vm"}}));
    let with_class = |overhead: Value| {
        let class = json!({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "vm"}, "overhead": overhead});
        [queue(json!({}), json!({})), vec![class]].concat()
    };
    assert_finds(
        &sandboxed,
        &with_class(json!({"podFixed": {"cpu": "250m"}})),
        Some(("kueue/uncovered-resource", "spec.replicatedJobs")),
    );
    assert_finds(&sandboxed, &with_class(Value::Null), None);
}

#[test]
fn a_group_is_drawn_on_for_any_one_of_its_resources() {
    let resources = ["nvidia.com/gpu", "cpu"].map(|name| json!({"name": name, "nominalQuota": 64}));
    let group =
        json!({"coveredResources": ["nvidia.com/gpu", "cpu"], "flavors": [{"name": "gpu", "resources": resources}]});
    let given = |taints: Value| queue(json!({"resourceGroups": [group]}), json!({"nodeTaints": taints}));
    let tainted = given(json!([{"key": "spot", "effect": "NoSchedule"}]));
    assert_finds(&gang(1, 8, json!({})), &tainted, Some(("kueue/flavor", &format!("{POD}.tolerations"))));
    assert_finds(&gang(1, 8, json!({})), &given(json!([])), None);
}

#[test]
fn a_set_is_not_split_over_flavors_to_fill_their_quota() {
    let flavors = ["gpu", "spare"]
        .map(|name| json!({"name": name, "resources": [{"name": "nvidia.com/gpu", "nominalQuota": 8}]}));
    let mut given =
        queue(json!({"resourceGroups": [{"coveredResources": ["nvidia.com/gpu"], "flavors": flavors}]}), json!({}));
    given.push(with(&given[2], json!({"metadata": {"name": "spare"}})));
    let three_sets = |gpus| {
        let one = gang(1, gpus, json!({}));
        let sets = ["a", "b", "c"].map(|name| with(&one["spec"]["replicatedJobs"][0], json!({"name": name})));
        with(&one, json!({"spec": {"replicatedJobs": sets}}))
    };
    assert_finds(&three_sets(5), &given, Some(("kueue/never-fits", "spec.replicatedJobs")));
    assert_finds(&three_sets(4), &given, None);
}

#[test]
fn a_namespaces_default_request_may_be_charged_instead_of_a_limit() {
    let flavors = json!([{"name": "gpu", "resources": [{"name": "cpu", "nominalQuota": 2}]}]);
    let mut given = queue(json!({"resourceGroups": [{"coveredResources": ["cpu"], "flavors": flavors}]}), json!({}));
    let container = json!({"name": "main", "image": "i:1", "resources": {"limits": {"cpu": 4}}});
    let limited = gang(1, 0, json!({"spec": {"containers": [container]}}));
    assert_finds(&limited, &given, Some(("kueue/never-fits", "spec.replicatedJobs")));
    let limits = json!({"limits": [{"type": "Container", "defaultRequest": {"cpu": 1}}]});
    given.push(json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "team"}, "spec": limits}));
    assert_finds(&limited, &given, None);
}
