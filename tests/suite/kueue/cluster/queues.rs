use serde_json::{Value, json};

use crate::rig::answer::{Answer, assert_says};
use crate::rig::cluster::Cluster;
use crate::rig::objects::{jobset, replicated_job};
use crate::rig::{eventually, read, until, with};

const LABEL: &str = "metadata.labels[kueue.x-k8s.io/queue-name]";

fn kueue(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// A spec with one GPU quota for each flavor.
fn gpus(flavors: &[(&str, Value)], rest: Value) -> Value {
    let flavors: Vec<Value> = flavors
        .iter()
        .map(|(name, quota)| json!({"name": name, "resources": [with(quota, json!({"name": "nvidia.com/gpu"}))]}))
        .collect();
    with(&json!({"resourceGroups": [{"coveredResources": ["nvidia.com/gpu"], "flavors": flavors}]}), rest)
}

/// One replicatedJob for each count, of that many pods with eight GPUs each.
fn queued(queue: &str, pod_counts: &[u32]) -> Value {
    let container =
        json!({"containers": [{"name": "main", "image": "i:1", "resources": {"limits": {"nvidia.com/gpu": 8}}}]});
    let jobs: Vec<Value> = pod_counts
        .iter()
        .enumerate()
        .map(|(index, count)| {
            with(&replicated_job(&format!("w{index}"), container.clone()), json!({"replicas": count}))
        })
        .collect();
    with(&jobset("demo", jobs.into()), json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": queue}}}))
}

fn owned_by_a(api_version: &str, kind: &str) -> Value {
    json!({"metadata": {"ownerReferences": [{"apiVersion": api_version, "kind": kind, "name": "a", "uid": "1", "controller": true}]}})
}

/// The answer, once the watches have caught up and it mentions `part`.
fn once_it_says(cluster: &Cluster, jobset: &Value, part: &str) -> Answer {
    eventually(part, || {
        Some(cluster.api().dry_run().create(jobset)).filter(|answer| format!("{answer:?}").contains(part))
    })
}

#[test]
fn says_when_a_jobset_would_wait_for_ever_once_kueue_is_installed() {
    let (cluster, server) = Cluster::start(json!({}));
    let api = cluster.api();
    api.dry_run().create(&queued("team-a", &[1; 19])).silent();
    assert!(!server.output().contains("Queue"));

    cluster.install_crds("kueue");
    let local = api.create(&kueue("LocalQueue", "team-a", json!({"clusterQueue": "research"}))).allowed();
    once_it_says(&cluster, &queued("teem-a", &[1]), "did you mean \\\"team-a").warned("kueue/queue", LABEL);
    assert_says(
        once_it_says(&cluster, &queued("team-a", &[1]), "ClusterQueue").warned("kueue/queue", LABEL),
        &["\"research\" does not exist"],
    );

    let own = [("h100", json!({"nominalQuota": 16, "borrowingLimit": 100})), ("a100", json!({"nominalQuota": 8}))];
    let research = api
        .create(&kueue("ClusterQueue", "research", gpus(&own, json!({"cohortName": "lab", "namespaceSelector": {}}))))
        .allowed();
    once_it_says(&cluster, &queued("team-a", &[1]), "its flavor").warned("kueue/queue", LABEL);
    api.create_all(&[
        kueue("ResourceFlavor", "h100", json!({})),
        kueue("ResourceFlavor", "a100", json!({})),
        kueue(
            "ClusterQueue",
            "neighbour",
            gpus(&[("h100", json!({"nominalQuota": 64, "lendingLimit": 4}))], json!({"cohortName": "lab"})),
        ),
        kueue("Cohort", "lab", gpus(&[("h100", json!({"nominalQuota": 4}))], json!({}))),
    ]);
    let too_large = once_it_says(&cluster, &queued("team-a", &[8]), "at most 32");
    assert_says(too_large.warned("kueue/never-fits", "spec.replicatedJobs"), &["needs 64 nvidia.com/gpu"]);
    assert_says(
        api.dry_run().create(&queued("team-a", &[4])).warned("kueue/never-fits", "spec.replicatedJobs[0]"),
        &["32 nvidia.com/gpu on one type of node", "at most 24"],
    );
    api.dry_run().create(&queued("team-a", &[3, 1])).silent();

    let mut with_cpu = queued("team-a", &[1]);
    with_cpu["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"] =
        json!({"cpu": 1});
    assert_says(
        api.dry_run().create(&with_cpu).warned("kueue/uncovered-resource", "spec.replicatedJobs"),
        &["request cpu"],
    );

    for (queue, kind) in
        [(&local, "LocalQueue \\\"team-a\\\" is stopped"), (&research, "ClusterQueue \\\"research\\\" is stopped")]
    {
        api.patch(queue, json!({"spec": {"stopPolicy": "Hold"}})).allowed();
        once_it_says(&cluster, &queued("team-a", &[1]), kind).warned("kueue/queue", LABEL);
    }

    // Kueue's own webhook suspends what it manages.
    let managed = |count: usize| with(&queued("team-a", &vec![1; count]), json!({"spec": {"suspend": true}}));
    assert_says(
        once_it_says(&cluster, &managed(19), "allows").denied("kueue/pod-sets", "spec.replicatedJobs"),
        &["at most 18"],
    );
    assert!(api.dry_run().create(&managed(18)).is_allowed());
    api.dry_run().create(&queued("team-a", &[1; 19])).warned("kueue/pod-sets", "spec.replicatedJobs");
    api.dry_run().create(&with(&managed(19), owned_by_a("trainer.kubeflow.org/v1alpha1", "TrainJob"))).silent();

    cluster.kubectl("delete crd localqueues.kueue.x-k8s.io workloads.kueue.x-k8s.io", "").ok();
    until("silence", || {
        Some(api.dry_run().create(&queued("team-a", &[1; 19])))
            .is_some_and(|answer| answer.is_allowed() && answer.warnings.is_empty())
    });
}

fn try_create(cluster: &Cluster, jobset: &Value) -> Answer {
    cluster.api().dry_run().create(jobset)
}

#[test]
fn a_jobset_is_judged_as_kueue_would_judge_it() {
    let (cluster, _server) = Cluster::start(json!({"config": {"rules": {"kueue/queue-required": "enforce"}}}));

    a_queue_can_be_required(&cluster);
    warns_of_a_label_that_kueue_refuses(&cluster);
    warns_of_an_annotation_that_kueue_ignores(&cluster);
    warns_of_a_topology_that_kueue_refuses(&cluster);
    sends_no_note_about_sets_that_wait_for_each_other(&cluster);
    an_older_kueues_default_queue_counts(&cluster);
}

fn a_queue_can_be_required(cluster: &Cluster) {
    let unqueued = with(&queued("q", &[1]), json!({"metadata": {"labels": null}}));
    try_create(cluster, &unqueued).denied("kueue/queue-required", "metadata.labels");
    try_create(cluster, &with(&unqueued, owned_by_a("trainer.kubeflow.org/v1alpha1", "TrainJob"))).silent();
    try_create(cluster, &with(&unqueued, owned_by_a("example.com/v1", "Pipeline"))).silent();
}

fn warns_of_a_label_that_kueue_refuses(cluster: &Cluster) {
    try_create(cluster, &queued("Team_A", &[1])).warned("kueue/labels", LABEL);
    let timed =
        with(&queued("q", &[1]), json!({"metadata": {"labels": {"kueue.x-k8s.io/max-exec-time-seconds": "0"}}}));
    try_create(cluster, &timed).warned("kueue/labels", "metadata.labels[kueue.x-k8s.io/max-exec-time-seconds]");
}

fn warns_of_an_annotation_that_kueue_ignores(cluster: &Cluster) {
    let misplaced = with(
        &queued("q", &[1]),
        json!({"metadata": {"annotations": {"kueue.x-k8s.io/podset-required-topology": "rack"}}}),
    );
    try_create(cluster, &misplaced)
        .warned("kueue/misplaced", "metadata.annotations[kueue.x-k8s.io/podset-required-topology]");
}

fn warns_of_a_topology_that_kueue_refuses(cluster: &Cluster) {
    let layers = "slice-required-topology-constraints";
    let two_layers = r#"[{"topology": "rack", "size": 4}, {"topology": "host", "size": 2}]"#;
    for (annotations, faulty) in [
        (vec![(layers, two_layers)], None),
        (vec![(layers, two_layers), ("slice-required-topology", "rack"), ("slice-size", "4")], Some(layers)),
        (vec![(layers, "rack")], Some(layers)),
        (vec![(layers, "[]")], Some(layers)),
        (vec![(layers, r#"[{"topology": "rack", "size": 5}]"#)], Some(layers)),
        (vec![(layers, r#"[{"topology": "no level", "size": 4}]"#)], Some(layers)),
        (vec![(layers, r#"[{"topology": "rack", "size": 4}, {"topology": "host", "size": 0}]"#)], Some(layers)),
        (vec![(layers, r#"[{"topology": "rack", "size": 4}, {"topology": "host", "size": 3}]"#)], Some(layers)),
        (vec![(layers, r#"[{"topology": "rack", "size": 4}, {"topology": "rack", "size": 2}]"#)], Some(layers)),
        (vec![("required-topology", "rack"), ("preferred-topology", "rack")], Some("preferred-topology")),
        (vec![("slice-required-topology", "rack"), ("slice-size", "5")], Some("slice-size")),
        (vec![("slice-required-topology", "rack")], Some("slice-required-topology")),
        (vec![("required-topology", "rack"), ("group-name", "alone")], Some("group-name")),
        (vec![("required-topology", "block"), ("slice-required-topology", "rack"), ("slice-size", "4")], None),
    ] {
        let mut jobset = queued("q", &[4]);
        let annotations: Value =
            annotations.into_iter().map(|(key, value)| (format!("kueue.x-k8s.io/podset-{key}"), value)).collect();
        jobset["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["metadata"] =
            json!({"annotations": annotations});
        match faulty {
            Some(key) => _ = try_create(cluster, &jobset).warned(
                "kueue/topology",
                &format!(
                    "spec.replicatedJobs[0].template.spec.template.metadata.annotations[kueue.x-k8s.io/podset-{key}]"
                ),
            ),
            None => try_create(cluster, &jobset).silent(),
        }
    }
}

fn sends_no_note_about_sets_that_wait_for_each_other(cluster: &Cluster) {
    let mut staged = queued("q", &[1, 1]);
    staged["spec"]["replicatedJobs"][1]["dependsOn"] = json!([{"name": "w0", "status": "Complete"}]);
    let stored = cluster.api().create(&staged);
    stored.silent();
}

fn an_older_kueues_default_queue_counts(cluster: &Cluster) {
    let unqueued = with(&queued("q", &[1]), json!({"metadata": {"labels": null}}));
    // An older Kueue, which serves only v1beta1.
    cluster.kubectl("create -f -", read("tests/cluster/crds/kueue.yaml").replace("v1beta2", "v1beta1")).ok();
    let default = with(
        &kueue("LocalQueue", "default", json!({"clusterQueue": "lab"})),
        json!({"apiVersion": "kueue.x-k8s.io/v1beta1"}),
    );
    until("the CRD", || cluster.api().create(&default).is_allowed());
    let unqueued = with(&unqueued, json!({"metadata": {"name": "other"}}));
    until("the default queue to be seen", || try_create(cluster, &unqueued).is_allowed());
    once_it_says(cluster, &with(&queued("defualt", &[1]), json!({"metadata": {"name": "other"}})), "did you mean")
        .warned("kueue/queue", LABEL);
}
