//! An answer is bounded whatever the request. `benches/scaling` shows how the time grows.

use jobgate::{Settings, Stage};
use serde_json::{Value, json};

use crate::rig::answer::Offline;
use crate::rig::objects::{env, jobset, pod, replicated_job};
use crate::rig::shapes::SHAPES;
use crate::rig::with;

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
