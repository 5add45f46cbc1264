//! Reviews in which two things grow together, so that any walk of one for each entry of the other shows.

use jobgate::Stage;
use serde_json::{Value, json};

use super::answer::review;
use super::objects::{KRUISE, ephemeral_job, jobset, jobset_of, pod, replicated_job};
use super::with;

pub struct Shape {
    pub name: &'static str,
    pub stage: Stage,
    /// Makes a review of a size. Ten times the size is ten times the bytes.
    pub review: fn(usize) -> Value,
}

fn many(count: usize, item: impl Fn(String) -> Value) -> Value {
    (0..count).map(|index| item(format!("n{index:06}"))).collect()
}

fn map(count: usize, prefix: &str, value: &str) -> Value {
    (0..count).map(|index| (format!("{prefix}n{index:06}"), value)).collect()
}

fn containers(count: usize) -> Value {
    many(count, |name| json!({"name": name, "image": "i"}))
}

fn container(fields: Value) -> Value {
    json!([with(&json!({"name": "main", "image": "i"}), fields)])
}

fn long(size: usize) -> String {
    "x".repeat(40 * size)
}

fn create(object: Value) -> Value {
    review(&object, None, "")
}

fn with_pod(metadata: Value, spec: Value) -> Value {
    let mut jobset = jobset_of(spec);
    jobset["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["metadata"] = metadata;
    jobset
}

fn of_jobs(count: usize, change: Value) -> Value {
    jobset("demo", many(count, |name| with(&replicated_job(&name, json!({})), change.clone())))
}

fn debugged(ephemeral: Value, spec: Value) -> Value {
    with(&with(&pod("p"), json!({"spec": spec})), json!({"spec": {"ephemeralContainers": ephemeral}}))
}

fn jobset_pod(name: &str, containers: Value) -> Value {
    let labels = json!({"jobset.sigs.k8s.io/jobset-name": name});
    with(&pod("p"), json!({"metadata": {"labels": labels}, "spec": {"containers": containers}}))
}

fn terms(size: usize) -> Value {
    many(size, |key| json!({"topologyKey": key, "labelSelector": {}, "matchLabelKeys": [key], "maxSkew": 1}))
}

const fn validate(name: &'static str, review: fn(usize) -> Value) -> Shape {
    Shape { name, stage: Stage::Validate, review }
}

const fn mutate(name: &'static str, review: fn(usize) -> Value) -> Shape {
    Shape { name, stage: Stage::Mutate, review }
}

pub const SHAPES: &[Shape] = &[
    validate("replicatedJobs", |size| create(of_jobs(size, json!({})))),
    mutate("replicatedJobs to default", |size| create(of_jobs(size, json!({})))),
    validate("violations", |size| {
        create(jobset_of(
            json!({"containers": container(json!({"env": many(size, |name| json!({"name": name + "="}))}))}),
        ))
    }),
    validate("small values", |size| {
        create(jobset_of(json!({"containers": container(json!({"args": vec![""; 200 * size]}))})))
    }),
    validate("volumes by mounts", |size| {
        let mounts = many(size, |name| json!({"name": name, "mountPath": name}));
        let volumes = many(size, |name| json!({"name": name}));
        create(jobset_of(json!({"containers": container(json!({"volumeMounts": mounts})), "volumes": volumes})))
    }),
    validate("launcher flags by words", |size| {
        let fields = json!({"args": vec!["--nnodes=$(N)"; 3 * size], "env": vec![json!({"name": "NNODES"}); size]});
        create(jobset_of(json!({"containers": container(fields)})))
    }),
    validate("launchers by volumes", |size| {
        let fields = json!({
            "image": "i", "env": [{"name": "WORLD_SIZE", "value": "1"}], "resources": {"limits": {"memory": "1Gi"}},
            "volumeMounts": [{"name": "shm", "mountPath": "/dev/shm"}],
        });
        let containers = many(size, |name| with(&fields, json!({"name": name})));
        create(jobset_of(json!({"containers": containers, "volumes": many(size, |name| json!({"name": name}))})))
    }),
    validate("unknown fields by mounts", |size| {
        let mount = |name: String| json!({"name": name, "mountPath": name, "mountPropagation": "Bidirectional"});
        let fields = with(&map(size, "securit_", ""), json!({"volumeMounts": many(size, mount)}));
        create(jobset_of(json!({"containers": container(with(&fields, map(size, "s_______", "")))})))
    }),
    validate("labels by affinity terms", |size| {
        let affinity = json!({"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms(size)}});
        create(with_pod(json!({"labels": map(3 * size, "k", "v")}), json!({"affinity": affinity})))
    }),
    validate("labels by spread constraints", |size| {
        create(with_pod(json!({"labels": map(3 * size, "k", "v")}), json!({"topologySpreadConstraints": terms(size)})))
    }),
    validate("AppArmor by containers", |size| {
        let annotations = map(size, "container.apparmor.security.beta.kubernetes.io/", "unconfined");
        create(with_pod(json!({"annotations": annotations}), json!({"containers": containers(size)})))
    }),
    validate("annotations by replicatedJobs", |size| {
        let annotations = map(size, "alpha.jobset.sigs.k8s.io/xxxxxx", "");
        let jobs = of_jobs(size, json!({"template": {"spec": {"completionMode": "NonIndexed"}}}));
        create(with(&jobs, json!({"metadata": {"annotations": annotations}})))
    }),
    validate("long name by replicatedJobs", |size| {
        create(with(&of_jobs(size, json!({})), json!({"metadata": {"name": long(size)}})))
    }),
    validate("long pod limit by containers", |size| {
        let limited = many(size, |name| json!({"name": name, "image": "i", "resources": {"limits": {"cpu": 1}}}));
        create(jobset_of(json!({"containers": limited, "resources": {"limits": {"cpu": "0".repeat(10 * size) + "9"}}})))
    }),
    validate("long key by stored violations", |size| {
        let affinity = json!({long(size): {"requiredDuringSchedulingIgnoredDuringExecution": vec![json!({}); size]}});
        let old = jobset_of(json!({"affinity": affinity}));
        review(&with(&old, json!({"spec": {"suspend": true}})), Some(&old), "")
    }),
    validate("conditions by resized Jobs", |size| {
        let sized = |count: u32| of_jobs(size / 2, json!({"template": {"spec": {"completions": count}}}));
        let status = json!({"conditions": many(size, |name| json!({"type": name, "status": "True"}))});
        review(&sized(2), Some(&with(&sized(1), json!({"status": status}))), "")
    }),
    validate("ephemeral containers of a job", |size| {
        let template = json!({"spec": {"template": {"ephemeralContainers": containers(size)}}});
        create(with(&ephemeral_job("a", json!({})), template))
    }),
    mutate("long key by dropped fields", |size| {
        let job = |inner: Value| ephemeral_job("a", json!({long(size): inner}));
        review(&job(json!({})), Some(&job(map(size, "", "v"))), KRUISE)
    }),
    mutate("long label by containers", |size| create(jobset_pod(&long(size), containers(size / 5)))),
    mutate("markers by containers", |size| create(jobset_pod("train", containers(4 * size)))),
    validate("new by old ephemeral containers", |size| {
        review(&debugged(containers(2 * size), json!({})), Some(&debugged(containers(size), json!({}))), "")
    }),
    mutate("ephemeral by regular containers", |size| {
        let own = json!({"containers": many(size, |name| json!({"name": format!("own-{name}")}))});
        review(&debugged(containers(size), own.clone()), Some(&debugged(json!([]), own)), "")
    }),
    mutate("long user by markers", |size| review(&debugged(containers(size), json!({})), Some(&pod("p")), &long(size))),
    validate("long user by audit entries", |size| {
        review(&debugged(containers(size), json!({})), Some(&pod("p")), &long(size))
    }),
];
