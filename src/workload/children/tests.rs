use super::*;
use crate::document::tests::{merged, read};
use crate::workload::kinds;

fn first_job(object: &Value, set: usize) -> Option<Value> {
    read(object, |object| kinds::read(object).unwrap().pod_sets().nth(set).unwrap().first_job("lab"))
}

fn owners(api_version: &str, kind: &str, uid: &str) -> Value {
    json!([{"apiVersion": api_version, "kind": kind, "name": "a", "uid": uid, "controller": true}])
}

#[test]
fn a_job_is_sent_with_its_own_metadata() {
    let metadata =
        json!({"name": "a", "labels": {"l": "1"}, "annotations": {"n": "2"}, "ownerReferences": [{"uid": "o"}]});
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"manualSelector": true}});
    let stored =
        merged(job.clone(), json!({"metadata": {"uid": "u", "resourceVersion": "1"}, "status": {"active": 1}}));
    assert_eq!(first_job(&stored, 0), Some(merged(job, json!({"metadata": {"namespace": "lab"}}))));
}

#[test]
fn only_a_manual_selector_is_sent_again() {
    let spec = |is_manual| {
        let template = json!({"metadata": {"labels": {"app": "x", "job-name": "a", "controller-uid": "u"}}});
        json!({"manualSelector": is_manual, "selector": {"matchLabels": {"controller-uid": "u"}}, "template": template})
    };
    let sent = |is_manual| first_job(&json!({"kind": "Job", "spec": spec(is_manual)}), 0).unwrap()["spec"].take();
    assert_eq!(sent(true), spec(true));
    assert_eq!(sent(false), json!({"manualSelector": false, "template": {"metadata": {"labels": {"app": "x"}}}}));
}

#[test]
fn a_cron_job_owns_the_job_that_it_makes_from_its_template() {
    for (uid, expected) in [(Some("u"), "u"), (None, NO_UID)] {
        let template = json!({"metadata": {"labels": {"l": "1"}}, "spec": {"parallelism": 2}});
        let cron_job =
            json!({"kind": "CronJob", "metadata": {"name": "a", "uid": uid}, "spec": {"jobTemplate": template}});
        let job = first_job(&cron_job, 0).unwrap();
        let metadata = json!({"name": "a-00000000", "namespace": "lab", "labels": {"l": "1"}, "annotations": null,
            "ownerReferences": owners("batch/v1", "CronJob", expected)});
        assert_eq!((&job["metadata"], &job["spec"]["parallelism"]), (&metadata, &json!(2)));
    }
}

#[test]
fn a_kind_that_makes_no_jobs_has_no_first_job() {
    assert_eq!(first_job(&json!({"kind": "Deployment", "spec": {"template": {"spec": {}}}}), 0), None);
}

#[test]
fn a_pod_gets_its_jobs_labels_unless_the_selector_is_manual() {
    let own = json!({"labels": {"l": "1"}, "annotations": {"n": "2"}, "finalizers": ["example.com/f"]});
    let pod = |is_manual| {
        let spec = json!({"manualSelector": is_manual, "template": {"metadata": own, "spec": {"nodeName": "n"}}});
        first_pod(&json!({"metadata": {"name": "a", "namespace": "lab", "uid": "u"}, "spec": spec}))
    };
    let added = json!({"generateName": "a-", "namespace": "lab", "ownerReferences": owners("batch/v1", "Job", "u")});
    let metadata = merged(own.clone(), added);
    let plain = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"nodeName": "n"}});
    assert_eq!(pod(true), plain);
    let labels = json!({
        "controller-uid": "u",
        "batch.kubernetes.io/controller-uid": "u",
        "job-name": "a",
        "batch.kubernetes.io/job-name": "a",
    });
    assert_eq!(pod(false), merged(plain, json!({"metadata": {"labels": labels}})));
}

fn jobset(change: Value) -> Value {
    merged(json!({"kind": "JobSet", "metadata": {"name": "a"}, "spec": {"replicatedJobs": [set(json!({}))]}}), change)
}

fn set(change: Value) -> Value {
    merged(json!({"name": "w", "template": {"spec": {"template": {"spec": {"containers": []}}}}}), change)
}

#[test]
fn a_jobsets_job_is_marked_with_its_place_among_all_the_jobs() {
    let sets = [("p", "g", 2), ("q", "other", 3), ("w", "g", 7), ("r", "g", 11), ("s", "other", 20)]
        .map(|(name, group, replicas)| set(json!({"name": name, "groupName": group, "replicas": replicas})));
    let job = first_job(&jobset(json!({"metadata": {"uid": "u"}, "spec": {"replicatedJobs": sets}})), 2).unwrap();
    let marks = [
        ("jobset-name", "a"),
        ("jobset-uid", "u"),
        ("replicatedjob-name", "w"),
        ("replicatedjob-replicas", "7"),
        ("restart-attempt", "0"),
        ("job-index", "0"),
        ("job-key", &"0".repeat(40)),
        ("global-replicas", "43"),
        ("job-global-index", "5"),
        ("group-name", "g"),
        ("group-replicas", "20"),
        ("job-group-index", "2"),
    ];
    let marks: Value = marks.into_iter().map(|(key, value)| (format!("jobset.sigs.k8s.io/{key}"), value)).collect();
    let metadata = json!({"name": "a-w-0", "namespace": "lab", "labels": marks, "annotations": marks,
        "ownerReferences": owners("jobset.x-k8s.io/v1alpha2", "JobSet", "u")});
    let pod =
        json!({"metadata": {"labels": marks, "annotations": marks}, "spec": {"containers": [], "subdomain": "a"}});
    let spec = json!({"suspend": false, "template": pod});
    assert_eq!(job, json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}));
}

#[test]
fn the_coordinators_label_is_its_dns_name() {
    for (spec, expected) in [
        (json!({"coordinator": {"replicatedJob": "w"}}), "a-w-0-0.a"),
        (
            json!({"coordinator": {"replicatedJob": "w", "jobIndex": 1, "podIndex": 2}, "network": {"subdomain": "net"}}),
            "a-w-1-2.net",
        ),
    ] {
        let job = first_job(&jobset(json!({"spec": spec})), 0).unwrap();
        assert_eq!(job["metadata"]["labels"][label::COORDINATOR], expected);
    }
}

#[test]
fn exclusive_placement_is_copied_from_each_level_that_names_a_topology() {
    use crate::api::jobset::annotation::{BY_NODE_SELECTOR as STRATEGY, EXCLUSIVE_TOPOLOGY as TOPOLOGY};
    for (of_the_jobset, of_the_job, expected) in [
        (json!({TOPOLOGY: "rack"}), json!({}), json!(["rack", null])),
        (json!({TOPOLOGY: "rack", STRATEGY: "true"}), json!({}), json!(["rack", "true"])),
        (json!({TOPOLOGY: "rack", STRATEGY: "true"}), json!({TOPOLOGY: "zone"}), json!(["zone", "true"])),
        (json!({STRATEGY: "true"}), json!({TOPOLOGY: "zone"}), json!(["zone", null])),
    ] {
        let sets = [set(json!({"template": {"metadata": {"annotations": of_the_job}}}))];
        let jobset = jobset(json!({"metadata": {"annotations": of_the_jobset}, "spec": {"replicatedJobs": sets}}));
        let job = first_job(&jobset, 0).unwrap();
        for annotations in [&job["metadata"]["annotations"], &job["spec"]["template"]["metadata"]["annotations"]] {
            assert_eq!(json!([annotations[TOPOLOGY], annotations[STRATEGY]]), expected);
        }
    }
}

fn pod_spec(spec: Value) -> Value {
    first_job(&jobset(json!({"spec": spec})), 0).unwrap()["spec"]["template"]["spec"].take()
}

#[test]
fn a_pod_gets_a_subdomain_only_with_dns_host_names() {
    let subdomain =
        |is_on| pod_spec(json!({"network": {"enableDNSHostnames": is_on, "subdomain": "net"}}))["subdomain"].take();
    assert_eq!([true, false].map(subdomain), [json!("net"), Value::Null]);
}

#[test]
fn a_pod_gets_only_the_jobsets_claims_that_it_mounts() {
    let pod = json!({"containers": [{"volumeMounts": [{"name": "data"}]}], "volumes": [{"name": "own"}]});
    let sets = [set(json!({"template": {"spec": {"template": {"spec": pod}}}}))];
    let templates = ["unused", "data"].map(|name| json!({"metadata": {"name": name}}));
    assert_eq!(
        pod_spec(json!({"replicatedJobs": sets, "volumeClaimPolicies": [{"templates": templates}]}))["volumes"],
        json!([{"name": "own"}, {"name": "data", "persistentVolumeClaim": {"claimName": "data-a"}}])
    );
}

#[test]
fn each_kinds_pods_are_selected_by_what_its_controller_puts_on_them() {
    let named = |name| json!({"rayClusterName": name});
    let service = |active| json!({"activeServiceStatus": named(active), "pendingServiceStatus": named("next")});
    for (kind, status, expected) in [
        ("JobSet", json!({}), Some(("jobset.sigs.k8s.io/jobset-name", "a"))),
        ("TrainJob", json!({}), Some(("jobset.sigs.k8s.io/jobset-name", "a"))),
        ("PyTorchJob", json!({}), Some(("training.kubeflow.org/job-name", "a"))),
        ("MPIJob", json!({}), Some(("training.kubeflow.org/job-name", "a"))),
        ("LeaderWorkerSet", json!({}), Some(("leaderworkerset.sigs.k8s.io/name", "a"))),
        ("Job", json!({}), Some(("own", "selector"))),
        ("Deployment", json!({}), Some(("own", "selector"))),
        ("RayCluster", json!({}), Some(("ray.io/cluster", "a"))),
        ("RayJob", named("made"), Some(("ray.io/cluster", "made"))),
        ("RayJob", named(""), None),
        ("RayService", service("serving"), Some(("ray.io/cluster", "serving"))),
        ("RayService", service(""), Some(("ray.io/cluster", "next"))),
    ] {
        let spec = json!({"selector": {"matchLabels": {"own": "selector"}}});
        let object = json!({"kind": kind, "metadata": {"name": "a"}, "spec": spec, "status": status});
        let selector = read(&object, |object| kinds::read(object).unwrap().pod_selector());
        assert_eq!(selector, expected.map(|(key, value)| json!({"matchLabels": {key: value}})), "{kind}");
    }
    assert_eq!(read(&json!({"kind": "Job"}), |job| kinds::read(job).unwrap().pod_selector()), None);
}
