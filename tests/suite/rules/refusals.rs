//! Refusals of the API server and of JobSet's webhook that are easy to miss, each beside its nearest valid twin.

use serde_json::{Value, json};

use crate::rig::answer::{Answer, Offline, assert_says};
use crate::rig::objects::{POD, jobset, jobset_of, pod, replicated_job};
use crate::rig::with;

const JOB_POD: &str = "spec.template.spec";

fn job_of(pod: Value) -> Value {
    let job = replicated_job("w", with(&json!({"restartPolicy": "Never"}), pod))["template"].take();
    with(&job, json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "demo"}}))
}

fn with_container(fields: Value) -> Value {
    json!({"containers": [with(&json!({"name": "main", "image": "busybox:1"}), fields)]})
}

fn with_volume(sources: Value) -> Value {
    jobset_of(json!({"volumes": [with(&json!({"name": "v"}), sources)]}))
}

#[test]
fn of_two_choices_the_later_in_kubernetes_order_is_at_fault() {
    let gate = Offline::on("1.34");
    let both = with_volume(json!({"configMap": {"name": "c"}, "secret": {"secretName": "s"}}));
    assert_says(
        gate.create(&both).denied("pod/volumes", &format!("{POD}.volumes[0].configMap")),
        &["already has secret"],
    );
    gate.create(&with_volume(json!({"configMap": {"name": "c"}}))).silent();

    let probed = |probe: Value| gate.create(&jobset_of(with_container(json!({"readinessProbe": probe}))));
    let at = format!("{POD}.containers[0].readinessProbe.grpc");
    let both = probed(json!({"grpc": {"port": 1}, "httpGet": {"port": 1}}));
    assert_says(both.denied("container/probes", &at), &["with httpGet"]);
    probed(json!({"grpc": {"port": 1}})).silent();
}

#[test]
fn the_older_volume_drivers_keep_their_own_limits() {
    let flex = |option: &str| json!({"driver": "d", "options": {option: "1"}});
    let quobyte = |length: usize| json!({"registry": "r:1", "volume": "v", "tenant": "t".repeat(length)});
    for (driver, refused, field, accepted) in [
        ("flexVolume", flex("x.Kubernetes.io/a"), "options[x.Kubernetes.io/a]", flex("xkubernetes.io/a")),
        ("flexVolume", flex("k8s.io"), "options[k8s.io]", flex("example.com/k8s.io")),
        ("quobyte", quobyte(65), "tenant", quobyte(64)),
        ("quobyte", with(&quobyte(1), json!({"registry": "r:1,s"})), "registry", quobyte(1)),
        ("flocker", json!({"datasetName": "a/b"}), "datasetName", json!({"datasetName": "a"})),
        ("fc", json!({}), "targetWWNs", json!({"wwids": ["a"]})),
    ] {
        let create = |source| Offline::default().create(&with_volume(json!({driver: source})));
        create(refused).denied("pod/volumes", &format!("{POD}.volumes[0].{driver}.{field}"));
        create(accepted).silent();
    }
}

fn with_finalizer(object: Value, finalizer: &str) -> Answer {
    Offline::default().create(&with(&object, json!({"metadata": {"finalizers": [finalizer]}})))
}

#[test]
fn a_jobs_finalizer_needs_a_domain() {
    with_finalizer(job_of(json!({})), "cleanup").denied("metadata/labels", "metadata.finalizers[0]");
    with_finalizer(job_of(json!({})), "example.com/cleanup").silent();
}

#[test]
fn a_jobsets_finalizer_needs_no_domain() {
    with_finalizer(jobset_of(json!({})), "cleanup").silent();
}

#[test]
fn a_jobs_container_uses_each_part_of_a_claim_once() {
    let create = |requests: [&str; 2]| {
        let claims = requests.map(|request| json!({"name": "gpu", "request": request}));
        let declared = json!({"resourceClaims": [{"name": "gpu", "resourceClaimName": "gpu"}]});
        Offline::on("1.34").create(&job_of(with(&declared, with_container(json!({"resources": {"claims": claims}})))))
    };
    for requests in [["", ""], ["a", "a"], ["", "a"], ["a", ""]] {
        create(requests).denied("resources/claims", &format!("{JOB_POD}.containers[0].resources.claims[1].name"));
    }
    create(["a", "b"]).silent();
}

#[test]
fn a_forbidden_list_may_be_empty_only_where_a_controller_drops_it() {
    let on_windows = json!({"os": {"name": "windows"}, "securityContext": {"supplementalGroups": []}});
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let claim = json!({"volumeClaimTemplate": {"metadata": {"finalizers": []}, "spec": spec}});
    for (pod, rule, field) in [
        (
            json!({"volumes": [{"name": "v", "ephemeral": claim}]}),
            "pod/volumes",
            "volumes[0].ephemeral.volumeClaimTemplate.metadata.finalizers",
        ),
        (json!({"resources": {"claims": []}}), "resources/pod-level", "resources.claims"),
        (on_windows, "pod/os", "securityContext.supplementalGroups"),
    ] {
        Offline::on("1.34").create(&job_of(pod.clone())).denied(rule, &format!("{JOB_POD}.{field}"));
        Offline::on("1.34").create(&jobset_of(pod)).silent();
    }
}

#[test]
fn a_faulty_file_key_ref_is_refused_whether_or_not_its_gate_is_on() {
    let source = json!({"fileKeyRef": {"volumeName": "v", "path": "p", "key": "A"}});
    let pod = with_container(json!({"env": [{"name": "A", "valueFrom": source}]}));
    let at = format!("{POD}.containers[0].env[0].valueFrom.fileKeyRef");
    for gate in [Offline::default(), Offline::on("1.34"), Offline::on("1.35")] {
        gate.create(&jobset_of(pod.clone())).denied("container/env", &format!("{at}.volumeName"));
    }
    let sound = jobset_of(with(&pod, json!({"volumes": [{"name": "v", "emptyDir": {}}]})));
    Offline::on("1.34").create(&sound).warned("pod/feature-gate", &at);
    Offline::on("1.35").create(&sound).silent();
}

#[test]
fn only_a_new_jobsets_first_replicated_job_may_not_have_an_empty_depends_on() {
    let (plain, empty) =
        (replicated_job("a", json!({})), with(&replicated_job("b", json!({})), json!({"dependsOn": []})));
    let create = |jobs: Value| Offline::default().create(&jobset("demo", jobs));
    create(json!([empty, plain])).denied("jobset/start-order", "spec.replicatedJobs[0].dependsOn");
    create(json!([plain, empty])).silent();
    let stored = create(json!([replicated_job("b", json!({}))])).allowed();
    Offline::default().admit(&jobset("demo", json!([empty])), Some(&stored)).silent();
}

#[test]
fn an_empty_struct_is_a_change_where_go_holds_it_by_a_pointer() {
    let gate = Offline::default();
    let stored = gate.create(&jobset_of(json!({}))).allowed();
    let update = |pod: Value| gate.admit(&jobset_of(pod), Some(&stored));
    for key in ["affinity", "securityContext", "resources"] {
        update(json!({key: {}})).denied("jobset/immutable", &format!("{POD}.{key}"));
    }
    update(json!({"nodeSelector": {}, "volumes": []})).silent();
    update(with_container(json!({"resources": {"limits": {}}}))).silent();
    // One that is stored and left out is put back.
    let with_affinity = gate.create(&jobset_of(json!({"affinity": {}}))).allowed();
    gate.admit(&jobset_of(json!({})), Some(&with_affinity)).silent();

    let debugged = |fields: Value| {
        let container = with(&json!({"name": "shell", "image": "busybox:1"}), fields);
        with(&pod("p"), json!({"spec": {"ephemeralContainers": [container]}}))
    };
    let reuse = |fields: Value| gate.admit(&debugged(fields), Some(&debugged(json!({}))));
    reuse(json!({"securityContext": {}})).denied("debug/duplicate-name", "spec.ephemeralContainers[0].name");
    reuse(json!({"resources": {}})).warned("debug/no-op", "spec.ephemeralContainers");
}
