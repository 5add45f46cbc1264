//! What jobgate cannot be sure of never denies, and what it can be sure of does.

use serde_json::{Value, json};

use crate::rig::answer::{GATES_OFF, Offline, assert_says};
use crate::rig::cluster::Api;
use crate::rig::objects::{POD, ephemeral_job, jobset, jobset_of, replicated_job};
use crate::rig::shared::namespace;
use crate::rig::with;

#[test]
fn a_feature_gate_that_the_config_does_not_name_is_a_note() {
    let (cluster, here) = namespace("gates");
    let api = cluster.api();
    let restarting =
        with(&jobset_of(json!({})), json!({"spec": {"failurePolicy": {"rules": [{"action": "RestartJob"}]}}}));
    let action = "spec.failurePolicy.rules[0].action";
    api.dry_run().create(&here(&restarting)).silent();
    Offline::default().assert_notes(&restarting, None, "jobset/feature-gate", action);
    Offline::with_config(GATES_OFF).create(&restarting).denied("jobset/feature-gate", action);

    let sized = |count: u32, cpu: u32, is_suspended: bool| {
        let pod = json!({"containers": [{"name": "a", "image": "i", "resources": {"requests": {"cpu": cpu}}}]});
        let job = with(
            &replicated_job("w", pod),
            json!({"template": {"spec": {"parallelism": count, "completions": count}}}),
        );
        here(&with(&jobset("demo", json!([job])), json!({"spec": {"suspend": is_suspended}})))
    };
    let cpu = format!("{POD}.containers[0].resources.requests[cpu]");
    let stored = api.create(&sized(2, 1, false)).allowed();
    let change = |to: Value| api.dry_run().patch(&stored, json!({"spec": to["spec"]}));
    change(sized(4, 1, false)).silent();
    change(sized(2, 2, true)).silent();
    Offline::default().assert_notes(&sized(2, 2, true), Some(&stored), "jobset/immutable", &cpu);
    change(sized(2, 2, false)).denied("jobset/immutable", &cpu);
    Offline::with_config(GATES_OFF).admit(&sized(2, 2, true), Some(&stored)).denied("jobset/immutable", &cpu);
}

#[test]
fn exclusive_placement_needs_a_label_key_or_a_short_enough_selector() {
    let (cluster, here) = namespace("research-vision-foundation-models-staging");
    let create = |name: &str, annotations: Value| {
        let named = json!({"metadata": {"name": name, "annotations": annotations}});
        cluster.api().dry_run().create(&here(&with(&jobset_of(json!({})), named)))
    };
    let (topology, strategy) =
        ("alpha.jobset.sigs.k8s.io/exclusive-topology", "alpha.jobset.sigs.k8s.io/node-selector");
    create("a", json!({topology: "example.com/rack"})).silent();
    for key in ["one rack", ""] {
        create("a", json!({topology: key}))
            .denied("jobset/exclusive-placement", &format!("metadata.annotations[{topology}]"));
    }
    // With this strategy the topology is never used as a key.
    let by_selector = json!({topology: "one rack", strategy: "true"});
    create(&"n".repeat(17), by_selector.clone()).silent();
    assert_says(
        create(&"n".repeat(18), by_selector).denied("jobset/generated-name", "spec.replicatedJobs[0].name"),
        &["remove 1 character"],
    );
    create(&"n".repeat(18), json!({strategy: "true"})).silent();
}

#[test]
fn this_cluster_says_nothing_of_a_jobset_that_runs_elsewhere() {
    let (cluster, here) = namespace("elsewhere");
    let create = |pod: &Value, manager: &str| {
        cluster.api().dry_run().create(&here(&with(&jobset_of(pod.clone()), json!({"spec": {"managedBy": manager}}))))
    };
    let (local, remote) = ("jobset.sigs.k8s.io/jobset-controller", "kueue.x-k8s.io/multikueue");
    let account = json!({"serviceAccountName": "trainer"});
    create(&account, local).warned("jobset/missing-reference", &format!("{POD}.serviceAccountName"));
    create(&account, remote).silent();
    let newer = json!({"tolerations": [{"key": "a", "operator": "Gt", "value": "1"}]});
    create(&newer, local).denied("pod/tolerations", &format!("{POD}.tolerations[0].operator"));
    create(&newer, remote).silent();
}

/// The admin's requests, those of a user who may only patch jobs, and a job that a finalizer holds.
fn finished_job(name: &'static str) -> (Api<'static>, Api<'static>, Value) {
    let (cluster, here) = namespace(name);
    cluster.grant("carol", "patch", "ephemeraljobs,ephemeraljobs/status");
    let (api, carol) = (cluster.api(), cluster.api().user("carol", &[]));
    let held = json!({"metadata": {"finalizers": ["example.com/hold"]}});
    let job = api.create(&here(&with(&ephemeral_job("probe", json!({})), held))).allowed();
    api.set_status(&job, json!({"phase": "Succeeded"})).allowed();
    (api, carol, job)
}

#[test]
fn rejects_a_status_write_by_one_who_may_not_debug() {
    let (_, carol, job) = finished_job("guarded-status");
    carol.set_status(&job, json!({"phase": "Running"})).denied("ephemeraljob/rights", "status");
}

#[test]
fn the_requester_cannot_be_forged_during_a_deletion() {
    let (api, carol, job) = finished_job("guarded-requester");
    api.delete(&job).allowed();
    for forged in [json!("alice"), Value::Null] {
        let stored =
            carol.patch(&job, json!({"metadata": {"annotations": {"jobgate.dev/requested-by": forged}}})).allowed();
        assert_eq!(stored["metadata"]["annotations"]["jobgate.dev/requested-by"], "admin");
    }
}

#[test]
fn slips_are_admitted_with_a_warning_once() {
    let (cluster, here) = namespace("slips");
    let api = cluster.api();
    let written = |memory: &str, variable: &str, key: &str| {
        let args = [format!("--name=$({variable})")];
        let main = json!({"name": "a", "image": "i", "args": args, "resources": {"limits": {"memory": memory}}});
        let annotated = json!({"metadata": {"annotations": {key: "kueue/"}}});
        here(&with(&jobset_of(json!({"containers": [main]})), annotated))
    };
    api.dry_run().create(&written("512Mi", "JOBSET_NAME", "jobgate.dev/ignore")).silent();

    let answer = api.create(&written("512m", "JOBSET_NMAE", "jobgate.dev/ignroe"));
    answer.warned("resources/unit", &format!("{POD}.containers[0].resources.limits[memory]"));
    answer.warned("container/unknown-variable", &format!("{POD}.containers[0].args[0]"));
    answer.warned("metadata/unknown-annotation", "metadata.annotations[jobgate.dev/ignroe]");

    let stored = answer.allowed();
    api.patch(&stored, json!({"spec": {"suspend": true}})).silent();
    let annotated = api.patch(&stored, json!({"metadata": {"annotations": {"jobgate.dev/ignore": "prefligt"}}}));
    annotated.warned("metadata/unknown-annotation", "metadata.annotations[jobgate.dev/ignore]");
    assert_eq!(annotated.warnings.len(), 1);
}
