//! Warnings as Events and log lines, for those who never see kubectl's output.

use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::cluster::Cluster;
use crate::rig::objects::{POD, ephemeral_job, jobset, replicated_job};
use crate::rig::process::Process;
use crate::rig::{items, text, until, with};

const RULE: &str = "jobset/missing-reference";

fn healthy(name: &str) -> Value {
    jobset(name, json!([replicated_job("w", json!({}))]))
}

fn doubtful(name: &str) -> Value {
    let container = json!({"name": "main", "image": "busybox:1", "env": [{"name": "TOKEN", "value": "hunter2"}]});
    jobset(name, json!([replicated_job("w", json!({"serviceAccountName": "gone", "containers": [container]}))]))
}

#[test]
fn warnings_reach_those_who_never_see_kubectl() {
    let (cluster, server) = Cluster::start(json!({"config": {"rules": {"ephemeraljob/counts": "warn"}}}));
    cluster.add_namespace("gitops", json!({}));
    server.await_watches();

    only_what_is_stored_gets_an_event(&cluster, &server);
    only_the_validating_webhooks_declare_side_effects(&cluster);
    a_lost_right_to_events_is_logged_once(&cluster, &server);
}

fn only_what_is_stored_gets_an_event(cluster: &Cluster, server: &Process) {
    let (api, field) = (cluster.api().within("gitops"), format!("{POD}.serviceAccountName"));
    until("the first warning", || !api.dry_run().create(&doubtful("dry")).warnings.is_empty());

    api.create(&healthy("twin")).silent();
    // jobgate admits this one, and the API server then finds its name taken.
    assert_eq!(api.create(&doubtful("twin")).code, 409);
    let denied = with(&doubtful("denied"), json!({"spec": {"coordinator": {"replicatedJob": "nobody"}}}));
    assert_eq!(api.create(&denied).code, 422);

    let answer = api.create(&with(&doubtful(""), json!({"metadata": {"name": null, "generateName": "train-"}})));
    let warning = answer.warned(RULE, &field).to_owned();
    let train = answer.allowed()["metadata"].take();
    let job = api.create(&ephemeral_job("probe", json!({}))).allowed();
    api.patch(&job, json!({"spec": {"parallelism": 0}})).warned("ephemeraljob/counts", "spec.parallelism");

    let describe = |object: &str| cluster.kubectl(&format!("describe -n gitops {object}"), "").ok();
    until("the JobSet's Event", || describe(&format!("jobset/{}", text(&train["name"]))).contains(&warning));
    until("the update's Event", || describe("ephemeraljob/probe").contains("[ephemeraljob/counts]"));
    let events = api.fetch("/apis/events.k8s.io/v1/namespaces/gitops/events").allowed();
    for event in items(&events["items"]) {
        assert!([&train["uid"], &job["metadata"]["uid"]].contains(&&event["regarding"]["uid"]), "{event}");
        assert_eq!((text(&event["type"]), text(&event["reason"])), ("Warning", "AdmissionWarning"));
    }

    let lines = server.logged("checked");
    let line = lines.iter().find(|line| line["name"] == train["name"]).unwrap();
    assert_eq!(line["namespace"], "gitops");
    assert_says(text(&line["violations"]), &[&format!("warn {RULE} at {field}")]);
    assert!(lines.iter().all(|line| line["name"] != "dry"));
    assert!(!server.output().contains("hunter2") && !events.to_string().contains("hunter2"));
}

fn only_the_validating_webhooks_declare_side_effects(cluster: &Cluster) {
    let with_effects = |kind: &str| {
        let path = r#"{.webhooks[?(@.sideEffects=="NoneOnDryRun")].name}"#;
        cluster.kubectl(&format!("get {kind}webhookconfiguration jobgate -o jsonpath={path}"), "").ok()
    };
    assert_eq!(
        with_effects("validating"),
        "jobsets.jobgate.dev ephemeraljobs.jobgate.dev batch-jobs.jobgate.dev operator-jobs.jobgate.dev"
    );
    assert_eq!(with_effects("mutating"), "");
}

fn a_lost_right_to_events_is_logged_once(cluster: &Cluster, server: &Process) {
    let (api, field) = (cluster.api().within("gitops"), format!("{POD}.serviceAccountName"));
    let count = |outcome: &str| server.metric(&format!("jobgate_warned_jobs_total{{outcome=\"{outcome}\"}}"));
    cluster.revoke("jobgate", "events", "create");
    let question = "auth can-i create events.events.k8s.io --as system:serviceaccount:jobgate-system:jobgate";
    until("the right to go", || cluster.kubectl(question, "").code != 0);
    for name in ["first", "second"] {
        api.create(&doubtful(name)).warned(RULE, &field);
    }
    until("both to fail", || count("failed") >= 2);
    assert_eq!(server.logged("a permission is missing, so warnings are not recorded as Events").len(), 1);
}
