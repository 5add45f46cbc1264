use serde_json::{Value, json};

use super::*;
use crate::document::Document;

fn only_set<T>(object: Value, read: impl Fn(PodSet<'_>) -> T) -> T {
    let text = object.to_string();
    let document = Document::parse(text.as_bytes()).unwrap();
    read(kinds::read(document.root()).unwrap().pod_sets().next().unwrap())
}

#[test]
fn each_kind_is_read_into_the_same_model() {
    let job = json!({"parallelism": 8, "completions": 4, "template": {"spec": {"containers": []}}});
    let jobset = json!({"replicatedJobs": [{"name": "w", "replicas": 3, "template": {"spec": job}}]});
    for (kind, spec, path, count, is_indexed) in [
        ("JobSet", jobset, "spec.replicatedJobs[0].template.spec.template.spec", 12, true),
        ("Job", job.clone(), "spec.template.spec", 4, false),
        ("CronJob", json!({"jobTemplate": {"spec": job}}), "spec.jobTemplate.spec.template.spec", 4, false),
    ] {
        only_set(json!({"kind": kind, "metadata": {"name": "a"}, "spec": spec}), |set| {
            assert_eq!((set.pod.path().to_string().as_str(), set.pod_count()), (path, count));
            assert_eq!(set.is_indexed, is_indexed, "{kind}");
            assert_eq!(set.label("jobset.sigs.k8s.io/jobset-name") == Label::Is("a"), kind == "JobSet");
            assert_eq!(set.label("batch.kubernetes.io/job-name"), Label::OfEachJob);
        });
    }
}

#[test]
fn only_placement_by_node_selector_pins_the_pod() {
    let pod_with = |annotations: Value| {
        let set = json!({"name": "w", "template": {"spec": {"template": {"spec": {"containers": []}}}}});
        let metadata = json!({"name": "a", "annotations": annotations});
        let jobset = json!({"kind": "JobSet", "metadata": metadata, "spec": {"replicatedJobs": [set]}});
        only_set(jobset, |set| set.first_job("lab").unwrap())["spec"]["template"]["spec"].take()
    };
    let (topology, strategy) =
        ("alpha.jobset.sigs.k8s.io/exclusive-topology", "alpha.jobset.sigs.k8s.io/node-selector");
    let selecting = pod_with(json!({topology: "rack", strategy: "true"}));
    assert_eq!(selecting["nodeSelector"], json!({"alpha.jobset.sigs.k8s.io/namespaced-job": "lab_a-w-0"}));
    assert_eq!(selecting["tolerations"][0]["key"], "alpha.jobset.sigs.k8s.io/no-schedule");
    let plain = pod_with(json!({topology: "rack"}));
    assert!(plain["nodeSelector"].is_null() && plain["tolerations"].is_null(), "{plain}");
}

#[test]
fn only_an_indexed_jobs_first_pod_is_marked_with_its_index() {
    let marks = |mode: &str| {
        let pod = first_pod(&json!({"metadata": {"name": "a"}, "spec": {"completionMode": mode}}));
        let index = &pod["metadata"]["labels"]["batch.kubernetes.io/job-completion-index"];
        json!([pod["metadata"]["generateName"], index, pod["spec"]["hostname"]])
    };
    assert_eq!(marks("Indexed"), json!(["a-0-", "0", "a-0"]));
    assert_eq!(marks("NonIndexed"), json!(["a-", null, null]));
}

#[test]
fn the_chart_sends_every_operators_kind_to_the_webhook() {
    use crate::api::review::Subject;

    let template = include_str!("../../charts/jobgate/templates/_webhooks.tpl");
    let mut sent = Vec::new();
    for line in template.lines().filter_map(|line| line.strip_prefix("- {group")) {
        let entry: serde_json::Value = serde_saphyr::from_str(&format!("{{group{line}")).unwrap();
        let [group, version] = ["group", "version"].map(|key| entry[key].as_str().unwrap());
        let resources = entry["resources"].as_array().unwrap().iter();
        sent.extend(resources.map(|plural| format!("{group}/{version}/{}", plural.as_str().unwrap())));
    }
    let operators = super::kinds::ALL
        .iter()
        .map(|adapter| adapter.api())
        .filter(|kind| Subject::for_kind(*kind) == Subject::Operator);
    let mut known: Vec<String> = operators.map(|kind| format!("{}/{}", kind.api_version(), kind.plural)).collect();
    sent.sort();
    known.sort();
    assert_eq!(sent, known, "update jobgate.operatorKinds");
}
