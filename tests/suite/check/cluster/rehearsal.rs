//! `jobgate check --live --rehearse`.

use serde_json::{Value, json};

use crate::preflight::cluster::references::{acting_as, command, findings};
use crate::rig::answer::assert_says;
use crate::rig::cluster::Cluster;
use crate::rig::objects::{JOB, jobset_of};
use crate::rig::{eventually, with, yaml};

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

#[test]
fn a_refusal_is_reported_once_under_its_rule_and_nothing_is_stored() {
    let cluster = Cluster::bare();
    cluster.add_namespace("policy", json!({"costs": "counted"}));
    cluster.add_namespace("secure", json!({"pod-security.kubernetes.io/enforce": "baseline"}));
    cluster.add_namespace("full", json!({}));
    cluster.kubectl("create -f -", POLICY).ok();
    let rehearse = |flags: &str, objects: &[&Value]| {
        command(&cluster, &format!("check --live --rehearse - -o json {flags}"), objects)
    };
    let only = |flags: &str, jobset: &Value| {
        let found = findings(&rehearse(flags, &[jobset]));
        assert_eq!(found.len(), 1, "{found:#?}");
        found.concat()
    };
    let silent = |flags: &str, objects: &[&Value]| {
        let ran = rehearse(flags, objects);
        assert_eq!(findings(&ran), [""; 0]);
        ran.stderr
    };

    let plain = jobset_of(json!({}));
    eventually("the policy", || findings(&rehearse("-n policy", &[&plain])).pop());
    assert_says(
        &only("-n policy", &plain),
        &[&format!("{JOB}.template: "), "need a cost-center", "[preflight/rehearsal]"],
    );
    let mut labelled = plain.clone();
    labelled["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["metadata"] =
        json!({"labels": {"cost-center": "42"}});
    assert_eq!(silent("-n policy", &[&labelled]), "");
    assert_says(
        &silent(&format!("-n policy {}", acting_as(&cluster, "visitor")), &[&plain]),
        &["note: a pod", "cannot create"],
    );

    let on_the_host = jobset_of(json!({"hostPID": true}));
    assert_says(&only("-n secure", &on_the_host), &["hostPID"]);
    let with_account = jobset_of(json!({"serviceAccountName": "trainer"}));
    assert_says(&only("-n secure", &with_account), &["serviceAccountName: ", "[jobset/missing-reference]"]);
    let account = yaml("{apiVersion: v1, kind: ServiceAccount, metadata: {name: trainer}}");
    assert_says(&silent("-n secure", &[&account, &with_account]), &["ServiceAccount that has not been applied yet"]);

    // This user can read no fact, so the dry run is all that there is to go by.
    cluster.grant("creator", "create", "pods,jobs.batch");
    let creator = acting_as(&cluster, "creator");
    assert_says(&only(&format!("-n secure {creator}"), &with_account), &["dry run", "[jobset/missing-reference]"]);

    let api = cluster.api().within("full");
    let quota = yaml("{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}}");
    let amounts = json!({"limits.cpu": "4"});
    api.create(&with(&quota, json!({"spec": {"hard": amounts}}))).allowed();
    api.set_status(&quota, json!({"hard": amounts, "used": amounts})).allowed();
    assert_says(&only(&format!("-n full {creator}"), &asking_for("5")), &["exceeded quota"]);
    assert_eq!(silent("-n full", &[&asking_for("4")]), "");

    assert_eq!(cluster.kubectl("get jobs,pods -A -o name", "").ok(), "");
}
