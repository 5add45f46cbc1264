//! A pod that repeats a sound one is not judged again. One that differs in anything that a rule reads still is.

use serde_json::{Value, json};

use crate::rig::answer::Offline;
use crate::rig::objects::{POD, jobset_of};
use crate::rig::with;

/// Three sets with one pod, and `change` made to the template of the last.
fn three_of(pod: Value, change: Value) -> Value {
    let mut jobset = jobset_of(pod);
    let first = jobset["spec"]["replicatedJobs"][0].clone();
    let last = with(&first, json!({"name": "last", "template": change}));
    jobset["spec"]["replicatedJobs"] = json!([first, with(&first, json!({"name": "second"})), last]);
    jobset
}

fn in_set(index: usize, field: &str) -> String {
    format!("{}.{field}", POD.replace("[0]", &format!("[{index}]")))
}

fn container(fields: Value) -> Value {
    json!({"containers": [with(&json!({"name": "main", "image": "busybox:1"}), fields)]})
}

#[test]
fn a_fault_is_reported_in_every_set_that_has_it() {
    for (fields, rule, field) in [
        (json!({"imagePullPolicy": "always"}), "container/image", "containers[0].imagePullPolicy"),
        (json!({"args": "one"}), "schema/type", "containers[0].args"),
    ] {
        let answer = Offline::on("1.34").create(&three_of(container(fields), json!({})));
        let fields = [0, 1, 2].map(|index| in_set(index, field));
        assert_eq!(answer.denials(), fields.each_ref().map(|field| (rule, field.as_str())));
    }
    let answer = Offline::on("1.34").create(&three_of(container(json!({"image": "Busy/Box:1"})), json!({})));
    answer.warned("preflight/kubelet", &in_set(2, "containers[0].image"));
}

#[test]
fn the_same_pod_is_judged_again_in_a_job_that_is_not_indexed() {
    let pod = container(json!({"args": ["$(JOB_COMPLETION_INDEX)"]}));
    Offline::on("1.34").create(&three_of(pod.clone(), json!({}))).silent();
    let answer = Offline::on("1.34").create(&three_of(pod, json!({"spec": {"completionMode": "NonIndexed"}})));
    answer.warned("container/unknown-variable", &in_set(2, "containers[0].args[0]"));
}

#[test]
fn the_same_pod_is_judged_again_with_other_labels_or_annotations() {
    let term =
        json!({"topologyKey": "rack", "labelSelector": {"matchLabels": {"team": "a"}}, "matchLabelKeys": ["team"]});
    let pod = json!({"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}});
    let given = |metadata: Value| {
        Offline::on("1.34").create(&three_of(pod.clone(), json!({"spec": {"template": {"metadata": metadata}}})))
    };
    given(json!({"labels": {"other": "a"}})).silent();
    let at = in_set(2, "affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].matchLabelKeys[0]");
    given(json!({"labels": {"team": "a"}})).denied("pod/affinity", &at);

    let cost = "controller.kubernetes.io/pod-deletion-cost";
    let at = format!("spec.replicatedJobs[2].template.spec.template.metadata.annotations[{cost}]");
    given(json!({"annotations": {cost: "high"}})).denied("pod/settings", &at);
}
