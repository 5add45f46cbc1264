//! An answer is bounded whatever the request. `benches/scaling` shows how the time grows.

use jobgate::{Settings, Stage};
use serde_json::{Value, json};

use crate::rig::answer::Offline;
use crate::rig::objects::{env, jobset, jobset_of, pod, replicated_job};
use crate::rig::shapes::SHAPES;
use crate::rig::{pointers, with};

#[test]
fn no_shape_gets_an_answer_over_1536_kib() {
    for shape in SHAPES {
        let request = (shape.review)(2000).to_string();
        let answer = jobgate::review(shape.stage, request.as_bytes(), &Settings::default(), None).unwrap();
        assert!(answer.len() < 3 << 19, "{}: {} bytes", shape.name, answer.len());
    }
}

#[test]
fn a_pod_whose_markers_would_be_absurd_is_admitted_without_them() {
    let marked = |name_length: usize, containers: usize| {
        let labels = json!({"jobset.sigs.k8s.io/jobset-name": "x".repeat(name_length)});
        let containers: Value = (0..containers).map(|index| json!({"name": format!("c{index}")})).collect();
        let pod = with(&pod("p"), json!({"metadata": {"labels": labels}, "spec": {"containers": containers}}));
        env(&Offline::default().create(&pod).allowed()["spec"]["containers"][0]) != json!({})
    };
    assert!(marked(253, 100));
    assert!(!marked(254, 1));
    assert!(!marked(63, 5000));
}

#[test]
fn a_jobset_whose_defaults_would_be_absurd_is_refused() {
    let of = |count: usize| {
        jobset("demo", (0..count).map(|index| replicated_job(&format!("w{index}"), json!({}))).collect())
    };
    Offline::default().stage(Stage::Mutate, &of(1000), None).silent();
    Offline::default().stage(Stage::Mutate, &of(8000), None).denied("jobset/replicated-jobs", "spec");
}

#[test]
fn a_jobset_that_could_never_be_stored_is_judged_no_further() {
    let causes = |count: usize| {
        let answer = Offline::default().stage(Stage::Validate, &jobset("demo", json!(vec![json!({}); count])), None);
        answer.body["details"]["causes"].to_string()
    };
    assert!(causes(25_001).contains("cannot store") && !causes(25_001).contains("replicatedJobs[0]"));
    assert!(!causes(25_000).contains("cannot store") && causes(25_000).contains("replicatedJobs[0]"));
}

#[test]
fn a_launcher_is_read_only_within_the_limits() {
    let is_read = |earlier_containers: usize, args: usize| {
        let mut containers: Vec<Value> =
            (0..earlier_containers).map(|index| json!({"name": format!("c{index}"), "image": "i:1"})).collect();
        let command = ["torchrun", "--nnodes=2"];
        containers.push(json!({"name": "main", "image": "i:1", "command": command, "args": vec!["a"; args]}));
        let answer = Offline::default().create(&jobset_of(json!({"containers": containers})));
        answer.warnings.iter().any(|warning| warning.contains("[training/size]"))
    };
    assert_eq!([is_read(63, 0), is_read(64, 0)], [true, false]);
    assert_eq!([is_read(0, 32_766), is_read(0, 32_767)], [true, false]);
}

#[test]
fn an_operators_job_with_too_many_fields_is_said_not_to_be_checked() {
    let with_values = |count: usize| {
        let job = |args: usize| {
            let pod = json!({"containers": [{"name": "pytorch", "image": "i:1", "args": vec!["a"; args]}]});
            let spec = json!({"pytorchReplicaSpecs": {"Worker": {"template": {"spec": pod}}}});
            json!({"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "metadata": {"name": "a"}, "spec": spec})
        };
        Offline::default().stage(Stage::Validate, &job(count - pointers(&job(0)).len()), None)
    };
    with_values(65_536).silent();
    with_values(65_537).warned("preflight/not-judged", "spec");
}
