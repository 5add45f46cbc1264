//! The form of an answer, and the modes.

use jobgate::Stage;
use serde_json::{Value, json};

use crate::rig::answer::{Answer, Offline, assert_says, review};
use crate::rig::objects::{JOB, POD, ephemeral_job, jobset, jobset_of, replicated_job};
use crate::rig::with;

fn bad_job() -> Value {
    with(&ephemeral_job("a", json!({})), json!({"spec": {"parallelism": 0}}))
}

#[test]
fn reports_every_problem_at_once_in_path_order() {
    let job = with(
        &ephemeral_job("a", json!({"command": "sh", "image": null, "stdn": true})),
        json!({"spec": {"replicas": "2", "parallelism": 0}}),
    );
    let container = |field: &str| format!("spec.template.ephemeralContainers[0].{field}");
    assert_eq!(
        Offline::default().create(&job).denials(),
        [
            ("ephemeraljob/counts", "spec.parallelism"),
            ("schema/type", "spec.replicas"),
            ("schema/type", &container("command")),
            ("container/image", &container("image")),
            ("schema/misspelt-field", &container("stdn")),
        ]
    );
}

#[test]
fn a_wrong_type_is_not_also_reported_as_missing() {
    Offline::default()
        .create(&jobset_of(json!({"containers": {"name": "main"}})))
        .denied("schema/type", &format!("{POD}.containers"));
}

fn create_with(container: Value) -> Answer {
    Offline::default().create(&ephemeral_job("a", container))
}

#[test]
fn a_field_like_no_other_is_a_warning() {
    create_with(json!({"futureField": 1}))
        .warned("schema/unknown-field", "spec.template.ephemeralContainers[0].futureField");
}

#[test]
fn rejects_a_patch_directive() {
    create_with(json!({"$patch": "delete"}))
        .denied("schema/misspelt-field", "spec.template.ephemeralContainers[0][$patch]");
}

#[test]
fn rejects_a_field_on_the_wrong_level() {
    let misplaced = create_with(json!({"privileged": true}));
    assert_says(
        misplaced.denied("schema/misspelt-field", "spec.template.ephemeralContainers[0].privileged"),
        &["under securityContext"],
    );
}

#[test]
fn stops_looking_for_typos_after_200_unknown_fields_but_not_for_patch_directives() {
    let after_unknown_fields = |count: usize, last: &str| {
        let mut env = vec![json!({"name": "A", "futureField": 1}); count];
        env.push(json!({"name": "B", last: "x"}));
        Offline::with_config("rules: {schema/unknown-field: 'off'}").create(&ephemeral_job("a", json!({"env": env})))
    };
    let env = "spec.template.ephemeralContainers[0].env";
    after_unknown_fields(199, "valeu").denied("schema/misspelt-field", &format!("{env}[199].valeu"));
    after_unknown_fields(200, "valeu").silent();
    after_unknown_fields(200, "$patch").denied("schema/misspelt-field", &format!("{env}[200][$patch]"));
}

fn with_500_faults() -> Value {
    let env: Vec<Value> = (0..500).map(|index| json!({"name": format!("a={index}")})).collect();
    ephemeral_job("a", json!({"env": env}))
}

#[test]
fn caps_the_causes() {
    let denied = Offline::default().create(&with_500_faults());
    assert_eq!(denied.denials().len(), 51);
    assert_says(&denied.body["message"].to_string(), &["and 450 more"]);
}

#[test]
fn caps_the_warnings() {
    let warned = Offline::with_config("rules: {'*': warn}").create(&with_500_faults());
    assert!(warned.warnings.concat().len() <= 4096 && warned.warnings.last().unwrap().contains("more warnings"));
}

#[test]
fn many_warnings_do_not_hide_a_denial() {
    let env: Vec<Value> = (0..500).map(|index| json!({"name": format!("a={index}")})).collect();
    let job = ephemeral_job("a", json!({"env": env, "ports": [{"containerPort": 1}]}));
    let answer = Offline::with_config("rules: {container/env: warn}").create(&job);
    answer.denied("ephemeraljob/forbidden-field", "spec.template.ephemeralContainers[0].ports");
}

#[test]
fn each_mode_does_what_it_says() {
    let respond = |mode: &str| {
        Offline::with_config(&format!("rules: {{ephemeraljob/*: {mode}}}"))
            .respond(Stage::Validate, &review(&bad_job(), None, ""))
    };
    let audited = |mode: &str| json!({"violations": json!([{"field": "spec.parallelism", "mode": mode, "rule": "ephemeraljob/counts"}]).to_string()});
    assert_eq!(respond("enforce")["status"]["reason"], "Invalid");
    let warning = "spec.parallelism: is 0; use at least 1 [ephemeraljob/counts]";
    assert_eq!(
        respond("warn"),
        json!({"uid": "7", "allowed": true, "warnings": [warning], "auditAnnotations": audited("warn")})
    );
    assert_eq!(respond("audit"), json!({"uid": "7", "allowed": true, "auditAnnotations": audited("audit")}));
    assert_eq!(respond("off"), json!({"uid": "7", "allowed": true}));
}

#[test]
fn allows_requests_that_are_not_its_to_judge() {
    for request in [
        json!({"operation": "DELETE", "object": null}),
        json!({"subResource": "status"}),
        json!({"kind": {"kind": "CloneSet"}}),
    ] {
        let review = with(&review(&bad_job(), None, ""), json!({"request": request}));
        for stage in [Stage::Mutate, Stage::Validate] {
            assert_eq!(Offline::default().respond(stage, &review), json!({"uid": "7", "allowed": true}));
        }
    }
}

#[test]
fn says_how_many_characters_to_remove() {
    let long = jobset(
        &"n".repeat(56),
        json!([with(&replicated_job("w", json!({})), json!({"template": {"spec": {"completions": 11}}}))]),
    );
    assert_says(
        Offline::default().create(&long).denied("jobset/generated-name", "spec.replicatedJobs[0].name"),
        &["remove 6 characters"],
    );
}

#[test]
fn exclusive_placement_needs_indexes_unless_it_goes_by_node_selector() {
    let job = with(&replicated_job("w", json!({})), json!({"template": {"spec": {"completionMode": "NonIndexed"}}}));
    let annotate = |object: &Value, key: &str| {
        with(object, json!({"metadata": {"annotations": {format!("alpha.jobset.sigs.k8s.io/{key}"): "rack"}}}))
    };
    let exclusive = annotate(&jobset("a", json!([job])), "exclusive-topology");
    Offline::default().create(&exclusive).denied("jobset/exclusive-placement", &format!("{JOB}.completionMode"));
    Offline::default().create(&annotate(&exclusive, "node-selector")).silent();
}

fn restarting_in_place() -> Value {
    with(&jobset_of(json!({})), json!({"spec": {"failurePolicy": {"restartStrategy": "InPlaceRestart"}}}))
}

fn gates_on() -> Offline {
    Offline::with_config("jobSetFeatureGates: {InPlaceRestart: true, RestartJob: true}")
}

#[test]
fn a_gated_feature_names_its_setting() {
    let refused = Offline::with_config("jobSetFeatureGates: {InPlaceRestart: false}").create(&restarting_in_place());
    assert_says(
        refused.denied("jobset/feature-gate", "spec.failurePolicy.restartStrategy"),
        &["jobSetFeatureGates.InPlaceRestart"],
    );
}

#[test]
fn an_in_place_restart_has_rules_of_its_own() {
    let fields = ["backoffLimit", "completions", "podReplacementPolicy"].map(|field| format!("{JOB}.{field}"));
    assert_eq!(
        gates_on().create(&restarting_in_place()).denials(),
        fields.each_ref().map(|field| ("jobset/feature-gate", field.as_str()))
    );
}

#[test]
fn rejects_restarting_a_job_among_too_many_replicas() {
    let mut restart =
        with(&jobset_of(json!({})), json!({"spec": {"failurePolicy": {"rules": [{"action": "RestartJob"}]}}}));
    gates_on().create(&restart).silent();
    restart["spec"]["replicatedJobs"][0]["replicas"] = json!(1025);
    gates_on().create(&restart).denied("jobset/feature-gate", "spec.replicatedJobs[0].replicas");
}

#[test]
fn a_replicated_job_that_makes_no_job_is_only_warned_about() {
    let idle = with(&replicated_job("w", json!({"dnsPolicy": "Nope"})), json!({"replicas": 0}));
    let answer = Offline::default().create(&jobset("a", json!([idle])));
    answer.warned("jobset/no-pods", "spec.replicatedJobs[0].replicas");
    answer.warned("pod/dns", &format!("{POD}.dnsPolicy"));
}
