//! `jobgate check --live --rehearse`.

use serde_json::{Value, json};

use crate::preflight::cluster::references::{acting_as, command, findings};
use crate::rig::answer::assert_says;
use crate::rig::objects::{JOB, jobset_of};
use crate::rig::shared::SHARED;
use crate::rig::{Ran, eventually, until, with, yaml};

const POLICY: &str = "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: costs}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations:
    - {expression: \"'cost-center' in object.metadata.labels\", message: pods need a cost-center}
    - expression: object.metadata.labels['jobset.sigs.k8s.io/jobset-name'] == 'demo'
    - expression: object.metadata.ownerReferences[0].name == 'demo-w-0' && object.spec.hostname == 'demo-w-0-0'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: costs}
spec:
  policyName: costs
  validationActions: [Deny]
  matchResources: {namespaceSelector: {matchLabels: {costs: counted}}}
";

fn asking_for(cpu: &str) -> Value {
    jobset_of(json!({"containers": [{"name": "main", "image": "busybox:1", "resources": {"limits": {"cpu": cpu}}}]}))
}

/// The flag for a user who can read no fact, so that the dry run is all that there is to go by.
fn creator(user: &str) -> String {
    SHARED.cluster.grant(user, "create", "pods,jobs.batch");
    until("the right", || SHARED.cluster.kubectl(&format!("auth can-i create pods --as {user}"), "").code == 0);
    acting_as(&SHARED.cluster, user)
}

/// `flags` start with `-n NAMESPACE`. Asserts that the rehearsal stores nothing there.
fn rehearse(flags: &str, objects: &[&Value]) -> Ran {
    let ran = command(&SHARED.cluster, &format!("check --live --rehearse - -o json {flags}"), objects);
    let namespace = flags.split(' ').nth(1).unwrap();
    for list in [format!("/api/v1/namespaces/{namespace}/pods"), format!("/apis/batch/v1/namespaces/{namespace}/jobs")]
    {
        assert_eq!(SHARED.cluster.api().fetch(&list).allowed()["items"], json!([]));
    }
    ran
}

fn only(flags: &str, jobset: &Value) -> String {
    let found = findings(&rehearse(flags, &[jobset]));
    assert_eq!(found.len(), 1, "{found:#?}");
    found.concat()
}

fn silent(flags: &str, objects: &[&Value]) -> String {
    let ran = rehearse(flags, objects);
    assert_eq!(findings(&ran), [""; 0]);
    ran.stderr
}

#[test]
fn a_policys_refusal_is_reported_once() {
    SHARED.cluster.add_namespace("rehearsal-policy", json!({"costs": "counted"}));
    SHARED.cluster.kubectl("create -f -", POLICY).ok();

    let plain = jobset_of(json!({}));
    eventually("the policy", || findings(&rehearse("-n rehearsal-policy", &[&plain])).pop());
    assert_says(
        &only("-n rehearsal-policy", &plain),
        &[&format!("{JOB}.template: "), "need a cost-center", "[preflight/rehearsal]"],
    );
    let mut labelled = plain.clone();
    labelled["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["metadata"] =
        json!({"labels": {"cost-center": "42"}});
    assert_eq!(silent("-n rehearsal-policy", &[&labelled]), "");
}

#[test]
fn a_user_who_cannot_create_gets_a_note() {
    SHARED.cluster.add_namespace("rehearsal-visited", json!({}));
    let plain = jobset_of(json!({}));
    assert_says(
        &silent(&format!("-n rehearsal-visited {}", acting_as(&SHARED.cluster, "rehearsal-visitor")), &[&plain]),
        &["note: a pod", "cannot create"],
    );
}

#[test]
fn a_pod_security_refusal_is_reported_once() {
    SHARED.cluster.add_namespace("rehearsal-secure", json!({"pod-security.kubernetes.io/enforce": "baseline"}));
    let on_the_host = jobset_of(json!({"hostPID": true}));
    assert_says(&only("-n rehearsal-secure", &on_the_host), &["hostPID"]);
}

#[test]
fn a_missing_account_is_reported_once_unless_it_is_in_the_input() {
    SHARED.cluster.add_namespace("rehearsal-account", json!({"pod-security.kubernetes.io/enforce": "baseline"}));
    let with_account = jobset_of(json!({"serviceAccountName": "trainer"}));
    assert_says(&only("-n rehearsal-account", &with_account), &["serviceAccountName: ", "[jobset/missing-reference]"]);
    let account = yaml("{apiVersion: v1, kind: ServiceAccount, metadata: {name: trainer}}");
    assert_says(
        &silent("-n rehearsal-account", &[&account, &with_account]),
        &["ServiceAccount that has not been applied yet"],
    );
}

#[test]
fn a_dry_run_names_the_rule_where_no_fact_can_be_read() {
    SHARED.cluster.add_namespace("rehearsal-blind", json!({"pod-security.kubernetes.io/enforce": "baseline"}));
    let with_account = jobset_of(json!({"serviceAccountName": "trainer"}));
    let creator = creator("rehearsal-creator");
    assert_says(
        &only(&format!("-n rehearsal-blind {creator}"), &with_account),
        &["dry run", "[jobset/missing-reference]"],
    );
}

#[test]
fn only_a_quota_that_can_never_hold_the_pod_is_reported() {
    SHARED.cluster.add_namespace("rehearsal-full", json!({}));
    let creator = creator("rehearsal-spender");
    let api = SHARED.cluster.api().within("rehearsal-full");
    let quota = yaml("{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}}");
    let amounts = json!({"limits.cpu": "4"});
    api.create(&with(&quota, json!({"spec": {"hard": amounts}}))).allowed();
    api.set_status(&quota, json!({"hard": amounts, "used": amounts})).allowed();
    assert_says(&only(&format!("-n rehearsal-full {creator}"), &asking_for("5")), &["exceeded quota"]);
    assert_eq!(silent("-n rehearsal-full", &[&asking_for("4")]), "");
}
