//! The commands on the operators' kinds, where the test plays the operator.

use serde_json::{Value, json};

use super::live::{command, json_of, reader};
use crate::rig::answer::assert_says;
use crate::rig::cluster::Api;
use crate::rig::objects::{jobset_of, pod};
use crate::rig::operators::{controlled_by, pytorch_job, ray_cluster, ray_job, train_job, training_runtime};
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{Ran, items, text, until, with, yaml};

fn jobgate(args: &str) -> Ran {
    command("kubeconfig", args, "")
}

fn objects(ran: &Ran) -> Vec<String> {
    items(&json_of(ran)["reports"]).iter().map(|report| text(&report["object"]).to_owned()).collect()
}

/// The RayJob `tune`, with its cluster and a head pod whose image cannot be pulled.
fn stuck_ray_job(namespace: &'static str) -> Api<'static> {
    let api = api_in(namespace);
    let confidential = yaml(
        "spec:
           entrypoint: train --token hunter2
           runtimeEnvYAML: 'env_vars: {TOKEN: hunter2}'
           rayClusterSpec: {headGroupSpec: {rayStartParams: {redis-password: hunter2}}}",
    );
    let job = api.create(&with(&ray_job("tune", json!({})), confidential)).allowed();
    api.set_status(&job, json!({"jobDeploymentStatus": "Initializing", "rayClusterName": "tune-x"})).allowed();
    let cluster = api.create(&controlled_by(&ray_cluster("tune-x", json!({})), &job)).allowed();

    let labels = json!({"ray.io/cluster": "tune-x", "ray.io/group": "headgroup", "ray.io/node-type": "head"});
    let containers = json!([{"name": "ray-head", "image": "busybox:1"}]);
    let head = with(&pod("tune-x-head"), json!({"metadata": {"labels": labels}, "spec": {"containers": containers}}));
    let head = api.create(&controlled_by(&head, &cluster)).allowed();
    let state = json!({"waiting": {"reason": "ErrImageNeverPull", "message": "the image is not present"}});
    let status = json!({"name": "ray-head", "image": "busybox:1", "imageID": "", "ready": false, "restartCount": 0, "state": state});
    api.set_status(&head, json!({"phase": "Pending", "containerStatuses": [status]})).allowed();
    api
}

#[test]
fn a_name_alone_finds_the_object_that_its_user_made() {
    let api = api_in("kinds-name");
    let owner = api.create(&train_job("demo", "kinds-name")).allowed();
    api.create(&controlled_by(&jobset_of(json!({})), &owner)).allowed();
    assert_eq!(objects(&jobgate("-n kinds-name why demo -o json")), ["TrainJob/demo"]);
}

#[test]
fn a_name_that_two_jobs_share_needs_its_kind() {
    api_in("kinds-twins").create_all(&[jobset_of(json!({})), pytorch_job("demo", json!({}))]);
    jobgate("why demo -n kinds-twins").failed_with(&["write jobset/demo or pytorchjob/demo"]);
    jobgate("why other -n kinds-twins").failed_with(&["there is no job \"other\""]);
}

#[test]
fn a_pod_is_explained_as_its_job() {
    stuck_ray_job("kinds-pod");
    let ran = jobgate("why po/tune-x-head -n kinds-pod -o json");
    assert_eq!(objects(&ran), ["RayJob/tune"]);
    assert_eq!(json_of(&ran)["reports"][0]["causes"][0]["cause"], "image", "{ran:?}");
}

#[test]
fn status_shows_the_pods_of_an_operators_job() {
    stuck_ray_job("kinds-status");
    let report = json_of(&jobgate("status rayjob/tune -n kinds-status -o json"));
    assert_eq!([&report["kind"], &report["cause"]], ["RayJob", "image"], "{report:#}");
    assert_eq!([&report["runs"][0]["pod"], &report["runs"][0]["state"]], ["tune-x-head", "ErrImageNeverPull"]);
}

#[test]
fn status_counts_a_train_jobs_pods_from_its_runtime() {
    let job = with(&train_job("a", "kinds-runtime"), json!({"spec": {"trainer": {"numNodes": 3}}}));
    api_in("kinds-runtime").create_all(&[training_runtime("kinds-runtime", json!({})), job]);
    let report = json_of(&jobgate("status a -n kinds-runtime -o json"));
    assert_eq!(
        (text(&report["podSets"][0]["name"]), &report["podSets"][0]["count"]),
        ("node", &json!(3)),
        "{report:#}"
    );
}

#[test]
fn status_with_no_name_lists_each_job_of_the_namespace_once() {
    stuck_ray_job("kinds-list");
    assert_eq!(objects(&jobgate("status -n kinds-list -o json")), ["RayJob/tune"]);
}

#[test]
fn run_selects_the_pods_of_an_operators_job() {
    let api = stuck_ray_job("kinds-run");
    api.create(&pod("bystander")).allowed();
    // This user cannot see that the pods' node does not exist.
    reader(&SHARED.cluster, "kinds-run", "pods,rayjobs");
    let run = |job: &str| command("kinds-run", &format!("run {job} -n kinds-run --image i --dry-run -o json"), "");
    until("the grant", || !run("rayjob/tune").stderr.contains("forbidden"));
    let manifest = |job: &str| json_of(&run(job));
    assert_eq!(manifest("rayjob/tune")["spec"]["selector"]["matchLabels"]["ray.io/cluster"], "tune-x");
    assert_eq!(manifest("pod/tune-x-head")["spec"]["replicas"], 1);
    run("pod/bystander").failed_with(&["cannot be selected alone"]);
}

#[test]
fn a_snapshot_gives_the_live_verdict() {
    stuck_ray_job("kinds-snapshot");
    let snapshot = jobgate("snapshot tune -n kinds-snapshot").ok();
    let causes = |ran: Ran| -> Value { json_of(&ran)["reports"][0]["causes"].take() };
    let live = causes(jobgate("why tune -n kinds-snapshot -o json"));
    assert_eq!(live[0]["cause"], "image");
    for name in ["tune", "pod/tune-x-head"] {
        assert_eq!(causes(command("none", &format!("why {name} -f - -o json"), &snapshot)), live, "{name}");
    }
}

#[test]
fn a_snapshot_has_no_entrypoint_or_start_parameter() {
    stuck_ray_job("kinds-leaks");
    let snapshot = jobgate("snapshot rayjob/tune -n kinds-leaks").ok();
    assert_says(&snapshot, &["\"RayJob\"", "\"RayCluster\""]);
    assert!(!snapshot.contains("hunter2"), "{snapshot}");
}

#[test]
fn a_snapshot_leaves_out_other_jobs() {
    stuck_ray_job("kinds-others").create(&ray_cluster("unrelated", json!({}))).allowed();
    assert!(!jobgate("snapshot rayjob/tune -n kinds-others").ok().contains("unrelated"));
}
