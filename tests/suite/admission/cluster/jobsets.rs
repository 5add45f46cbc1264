use serde_json::json;

use crate::rig::answer::assert_says;
use crate::rig::cluster::Cluster;
use crate::rig::objects::{POD, jobset_of};
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{read, with, yaml};

#[test]
fn kubectl_shows_the_field_and_the_fix_and_applies_twice_without_a_change() {
    let (cluster, api) = (&SHARED.cluster, api_in("applied"));
    cluster.kubectl("apply -n applied -f examples/refused/ephemeraljob.yaml", "").failed_with(&[
        "The EphemeralJob \"twins\" is invalid: spec.template.ephemeralContainers[1].name",
        "rename it, for example to \"probe-2\" [ephemeraljob/duplicate-name]",
    ]);
    cluster.kubectl("apply -n applied -f examples/refused/jobset.yaml", "").failed_with(&[
        "* spec.replicatedJobs[0].template.spec.completions: is required for an Indexed Job, and JobSet makes Jobs Indexed by default",
        "is 1Gi, above its limit of 1G",
    ]);

    for flag in ["", "--server-side"] {
        for file in ["examples/jobset.yaml", "examples/ephemeraljob.yaml", "tests/fixtures/rich/storage.yaml"] {
            for _ in 0..2 {
                cluster.kubectl(&format!("apply -n applied {flag} -f {file}"), "").ok();
            }
            let stored = api.get(&yaml(&read(file))).allowed();
            assert_eq!(stored["metadata"]["generation"], 1, "{flag} {file}");
            api.delete(&stored).allowed();
        }
    }
}

#[test]
fn modes_differ_by_namespace_and_some_namespaces_are_left_out() {
    let (cluster, server) = Cluster::start(
        json!({"config": {"namespaces": [{"names": ["sandbox"], "rules": {"*": "warn", "pod/os": false}}]}}),
    );
    cluster.add_namespace("sandbox", json!({}));
    let bad = jobset_of(json!({"hostname": "Not_Valid", "os": {"name": "plan9"}}));
    let create_in = |namespace: &str| cluster.api().create(&with(&bad, json!({"metadata": {"namespace": namespace}})));
    assert_eq!(
        create_in("default").denials(),
        [("pod/dns", &*format!("{POD}.hostname")), ("pod/os", &*format!("{POD}.os.name"))]
    );
    let warned = create_in("sandbox");
    warned.warned("pod/dns", &format!("{POD}.hostname"));
    assert_eq!(warned.warnings.len(), 1);
    create_in("kube-system").silent();
    create_in("jobgate-system").silent();
    assert_says(
        &server.admin("/metrics"),
        &[
            "jobgate_violations_total{rule=\"pod/dns\",mode=\"warn\"} 1",
            "jobgate_cache_age_seconds{kind=\"EphemeralJob\"} 0",
        ],
    );
}

#[test]
fn warns_of_what_the_pods_need_and_the_cluster_lacks() {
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
