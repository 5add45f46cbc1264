//! `why`, `status` and `snapshot` on a real API server, where the test plays the controllers.

use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::cluster::Cluster;
use crate::rig::objects::{KRUISE, jobset_of};
use crate::rig::process::jobgate;
use crate::rig::shared::{SHARED, api_in};
use crate::rig::{Ran, eventually, run, text, with};

pub fn command(kubeconfig: &str, args: &str, input: &str) -> Ran {
    run(jobgate().env("KUBECONFIG", SHARED.cluster.file(kubeconfig)).args(args.split(' ')), input)
}

pub fn json_of(ran: &Ran) -> Value {
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"))
}

fn verdict(ran: &Ran) -> (String, String) {
    let report = &json_of(ran)["reports"][0];
    (text(&report["state"]).to_owned(), text(&report["causes"][0]["cause"]).to_owned())
}

fn owned_by(owner: &Value) -> Value {
    json!([{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"], "controller": true}])
}

/// A kubeconfig for somebody who may read only these resources.
pub fn reader(cluster: &Cluster, user: &str, resources: &str) {
    cluster.grant(user, "get,list", resources);
    let mut config: Value =
        serde_saphyr::from_str(&std::fs::read_to_string(cluster.file("kubeconfig")).unwrap()).unwrap();
    config["users"][0]["user"]["as"] = json!(user);
    std::fs::write(cluster.file(user), config.to_string()).unwrap();
}

#[test]
fn every_way_of_asking_gives_the_same_verdict() {
    let api = api_in("why");
    let env = json!([{"name": "TOKEN", "value": "hunter2"}, {"name": "RATE", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "rate"}}}]);
    let pod_spec = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "i:1", "env": env}]});
    let jobset = api.create(&with(&jobset_of(pod_spec.clone()), json!({"metadata": {"name": "train"}}))).allowed();
    let set = &jobset["spec"]["replicatedJobs"][0]["name"];
    api.set_status(&jobset, json!({"restarts": 2, "replicatedJobsStatus": [{"name": set, "active": 1, "ready": 0, "failed": 0, "succeeded": 0, "suspended": 0}]})).allowed();
    let labels = json!({"jobset.sigs.k8s.io/jobset-name": "train", "jobset.sigs.k8s.io/replicatedjob-name": set});
    let child = |api_version: &str, kind: &str, owner: &Value, spec: Value| {
        let metadata = json!({"name": "train-0", "labels": labels, "ownerReferences": owned_by(owner)});
        api.create(&json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})).allowed()
    };
    let job = child("batch/v1", "Job", &jobset, json!({"template": {"spec": pod_spec}}));
    let pod = child("v1", "Pod", &job, with(&pod_spec, json!({"nodeName": "far-away"})));
    let scheduled = json!([{"type": "PodScheduled", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}]);
    let waiting =
        json!({"waiting": {"reason": "CreateContainerConfigError", "message": "configmap \"settings\" not found"}});
    let status = |phase: &str, state: Value| json!({"phase": phase, "conditions": scheduled, "containerStatuses": [{"name": "main", "image": "i:1", "imageID": "", "ready": false, "restartCount": 0, "state": state}]});
    api.set_status(&pod, status("Pending", waiting)).allowed();

    let stuck = ("Stuck".to_owned(), "reference".to_owned());
    let ran = command("kubeconfig", "why jobset/train -n why -o json", "");
    assert_eq!((ran.code, verdict(&ran)), (1, stuck.clone()));
    assert!(
        text(&json_of(&ran)["reports"][0]["causes"][0]["field"]).ends_with("env[1].valueFrom.configMapKeyRef.name"),
        "{ran:?}"
    );
    assert!(json_of(&ran)["unread"].is_null(), "{ran:?}");
    assert_eq!(verdict(&command("kubeconfig", "why job/train-0 -n why -o json", "")), stuck);

    assert_says(
        &command("kubeconfig", "status jobset/train -n why", "").ok(),
        &["Stuck, after 2 restarts\nStuck, reference: the pod train-0 cannot start"],
    );
    let of_status = json_of(&command("kubeconfig", "status jobset/train -n why -o json", ""));
    assert_eq!((&of_status["restarts"], &of_status["cause"]), (&json!(2), &json!("reference")));
    let everywhere = command("kubeconfig", "status -A", "").ok();
    assert!(everywhere.lines().any(|line| line.starts_with("why ") && line.contains("reference: ")), "{everywhere}");

    let snapshot = command("kubeconfig", "snapshot jobset/train -n why", "").ok();
    assert!(!snapshot.contains("hunter2"));
    assert_eq!(
        json_of(&command("none", "why -f - -o json", &snapshot))["reports"][0]["causes"],
        json_of(&ran)["reports"][0]["causes"]
    );

    reader(&SHARED.cluster, "why-reader", "jobsets.jobset.x-k8s.io,jobs,pods");
    let ask = || command("why-reader", "why jobset/train -n why -o json", "");
    let limited = eventually("the grant", || Some(ask()).filter(|ran| ran.code == 1));
    assert_eq!(verdict(&limited), stuck);
    assert_says(text(&json_of(&limited)["unread"]["events"]), &["forbidden"]);
    assert!(json_of(&limited)["unread"]["configmaps"].is_string() && json_of(&limited)["unread"]["pods"].is_null());

    api.set_status(&pod, status("Running", json!({"waiting": null, "running": {}}))).allowed();
    let ran = command("kubeconfig", "why jobset/train -n why -o json", "");
    assert_eq!((ran.code, verdict(&ran).0.as_str()), (0, "Running"));
}

#[test]
fn an_ephemeral_job_is_explained_from_its_pods_alone() {
    let api = api_in("why-ejob");
    let container = json!({"name": "probe", "image": "localhost/absent:v1"});
    let spec = json!({"selector": {"matchLabels": {"app": "shop"}}, "template": {"ephemeralContainers": [container]}});
    let job = api.create(&json!({"apiVersion": "apps.kruise.io/v1alpha1", "kind": "EphemeralJob", "metadata": {"name": "look"}, "spec": spec})).allowed();
    api.set_status(&job, json!({"phase": "Waiting"})).allowed();
    let ask = || command("kubeconfig", "why ejob/look -n why-ejob -o json", "");
    assert_eq!(verdict(&ask()), ("Stuck".to_owned(), "reference".to_owned()));

    let metadata = json!({"name": "shop-0", "labels": {"app": "shop"}});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"nodeName": "far-away", "containers": [{"name": "app", "image": "i:1"}]}});
    let pod = api.create(&pod).allowed();
    // Kruise marks its containers with this variable, and writes no record of each pod.
    let marked = with(&container, json!({"env": [{"name": "KRUISE_EJOB_ID", "value": job["metadata"]["uid"]}]}));
    api.user(KRUISE, &["system:masters"]).add_ephemeral(&pod, json!([marked])).allowed();
    let status = |state: Value| json!({"phase": "Running", "ephemeralContainerStatuses": [{"name": "probe", "image": "i", "imageID": "", "ready": false, "restartCount": 0, "state": state}]});
    api.set_status(
        &pod,
        status(json!({"waiting": {"reason": "ErrImagePull", "message": "localhost/absent:v1: not found"}})),
    )
    .allowed();
    let ran = ask();
    assert_eq!(verdict(&ran), ("Stuck".to_owned(), "image".to_owned()));
    assert_eq!(json_of(&ran)["reports"][0]["causes"][0]["field"], "spec.template.ephemeralContainers[0].image");

    api.set_status(&pod, status(json!({"running": {"startedAt": "2026-01-01T00:00:00Z"}}))).allowed();
    assert_eq!(verdict(&ask()), ("Running".to_owned(), String::new()));
}
