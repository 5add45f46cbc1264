use serde_json::json;

use crate::rig::answer::{Answer, assert_says};
use crate::rig::cluster::Cluster;
use crate::rig::objects::{POD, jobset_of};
use crate::rig::process::Process;
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{read, with, yaml};

#[test]
fn kubectl_shows_a_denial_with_its_fix() {
    let cluster = &SHARED.cluster;
    cluster.add_namespace("applied", json!({}));
    cluster.kubectl("apply -n applied -f examples/refused/ephemeraljob.yaml", "").failed_with(&[
        "The EphemeralJob \"twins\" is invalid: spec.template.ephemeralContainers[1].name",
        "rename it, for example to \"probe-2\" [ephemeraljob/duplicate-name]",
    ]);
    cluster.kubectl("apply -n applied -f examples/refused/jobset.yaml", "").failed_with(&[
        "* spec.replicatedJobs[0].template.spec.completions: is required for an Indexed Job, and JobSet makes Jobs Indexed by default",
        "is 1Gi, above its limit of 1G",
    ]);
}

#[test]
fn a_second_apply_changes_nothing() {
    let (cluster, api) = (&SHARED.cluster, api_in("reapplied"));
    for flag in ["", "--server-side"] {
        for file in ["examples/jobset.yaml", "examples/ephemeraljob.yaml", "tests/fixtures/rich/storage.yaml"] {
            for _ in 0..2 {
                cluster.kubectl(&format!("apply -n reapplied {flag} -f {file}"), "").ok();
            }
            let stored = api.get(&yaml(&read(file))).allowed();
            assert_eq!(stored["metadata"]["generation"], 1, "{flag} {file}");
            api.delete(&stored).allowed();
        }
    }
}

fn create_in(cluster: &Cluster, namespace: &str) -> Answer {
    let bad = jobset_of(json!({"hostname": "Not_Valid", "os": {"name": "plan9"}}));
    cluster.api().create(&with(&bad, json!({"metadata": {"namespace": namespace}})))
}

#[test]
fn each_namespace_is_judged_as_the_config_says() {
    let (cluster, server) = Cluster::start(
        json!({"config": {"namespaces": [{"names": ["sandbox"], "rules": {"*": "warn", "pod/os": false}}]}}),
    );
    cluster.add_namespace("sandbox", json!({}));

    the_default_modes_deny(&cluster);
    a_namespaces_own_modes_win(&cluster);
    system_namespaces_are_left_out(&cluster);
    violations_are_counted_by_mode(&server);
}

fn the_default_modes_deny(cluster: &Cluster) {
    assert_eq!(
        create_in(cluster, "default").denials(),
        [("pod/dns", &*format!("{POD}.hostname")), ("pod/os", &*format!("{POD}.os.name"))]
    );
}

fn a_namespaces_own_modes_win(cluster: &Cluster) {
    let warned = create_in(cluster, "sandbox");
    warned.warned("pod/dns", &format!("{POD}.hostname"));
    assert_eq!(warned.warnings.len(), 1);
}

fn system_namespaces_are_left_out(cluster: &Cluster) {
    create_in(cluster, "kube-system").silent();
    create_in(cluster, "jobgate-system").silent();
}

fn violations_are_counted_by_mode(server: &Process) {
    assert_says(
        &server.admin("/metrics"),
        &[
            "jobgate_violations_total{rule=\"pod/dns\",mode=\"warn\"} 1",
            "jobgate_cache_age_seconds{kind=\"EphemeralJob\"} 0",
        ],
    );
}

#[test]
fn warns_of_each_reference_that_the_cluster_lacks() {
    let api = api_in("references");
    let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    let jobset = jobset_of(
        json!({"serviceAccountName": "trainer", "priorityClassName": "references-high", "runtimeClassName": "references-gvisor", "volumes": volumes}),
    );
    let answer = api.dry_run().create(&jobset);
    for field in
        ["serviceAccountName", "priorityClassName", "runtimeClassName", "volumes[0].persistentVolumeClaim.claimName"]
    {
        answer.warned("jobset/missing-reference", &format!("{POD}.{field}"));
    }

    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    api.create_all(&[
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "trainer"}}),
        json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "references-high"}, "value": 1}),
        json!({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "references-gvisor"}, "handler": "runsc"}),
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": claim}),
    ]);
    api.dry_run().create(&jobset).silent();
}
