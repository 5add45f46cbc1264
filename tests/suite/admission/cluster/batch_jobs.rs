//! Jobs and CronJobs, in the webhook and in `check --live`.

use serde_json::{Value, json};

use crate::preflight::cluster::references::{command, findings};
use crate::rig::answer::assert_says;
use crate::rig::cluster::Api;
use crate::rig::shared::{self, SHARED};
use crate::rig::stuck::{batch_job, cron_job_of, made_by, pod_with_repeats};
use crate::rig::{eventually, items, text, until, with, yaml};

const MISSING: &str = "jobset/missing-reference";
const ACCOUNT: &str = "spec.template.spec.serviceAccountName";
const CRON_ACCOUNT: &str = "spec.jobTemplate.spec.template.spec.serviceAccountName";

fn healthy(name: &str) -> Value {
    batch_job(name, json!({}))
}

fn doubtful(name: &str) -> Value {
    batch_job(name, json!({"serviceAccountName": "gone"}))
}

/// A new namespace, once its Jobs are seen to be judged.
fn opted_in(namespace: &'static str) -> Api<'static> {
    SHARED.cluster.add_namespace(namespace, json!({"jobgate.dev/batch-jobs": "enabled"}));
    let api = SHARED.cluster.api().within(namespace);
    until("the first warning", || !api.dry_run().create(&doubtful("first")).warnings.is_empty());
    api
}

#[test]
fn batch_jobs_are_judged_where_the_namespace_asks() {
    let api = opted_in("batch-in").dry_run();
    api.create(&doubtful("a")).warned(MISSING, ACCOUNT);
    api.create(&cron_job_of(&doubtful("a"))).warned(MISSING, CRON_ACCOUNT);
    api.create(&healthy("a")).silent();
    api.create(&cron_job_of(&healthy("a"))).silent();
}

#[test]
fn batch_jobs_are_not_judged_in_other_namespaces() {
    let elsewhere = shared::api_in("batch-out").dry_run();
    elsewhere.create(&doubtful("a")).silent();
    elsewhere.create(&cron_job_of(&doubtful("a"))).silent();
}

#[test]
fn a_job_that_a_jobset_or_a_cron_job_made_is_not_judged_again() {
    let api = opted_in("batch-owned").dry_run();
    api.create(&made_by(&doubtful("a"), "jobset.x-k8s.io/v1alpha2", "JobSet")).silent();
    api.create(&made_by(&doubtful("a"), "batch/v1", "CronJob")).silent();
    api.create(&made_by(&doubtful("a"), "example.com/v1", "Pipeline")).warned(MISSING, ACCOUNT);
}

#[test]
fn accepts_what_the_batch_api_can_run() {
    let api = opted_in("batch-valid").dry_run();
    for valid in [
        "metadata: {name: null, generateName: train-}",
        "spec: {parallelism: 4}",
        "spec: {completionMode: Indexed, completions: 4, backoffLimitPerIndex: 1}",
        "spec: {manualSelector: true, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}}}",
        "spec: {podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}}",
    ] {
        api.create(&with(&healthy("a"), yaml(valid))).silent();
    }
    // The API server has warnings of its own for these.
    api.create(&batch_job("a", pod_with_repeats())).allowed();
    api.create(&cron_job_of(&batch_job("a", pod_with_repeats()))).allowed();
}

#[test]
fn rejects_a_job_whose_children_would_be_refused() {
    let api = opted_in("batch-children").dry_run();
    // The API server takes these, and then refuses their children.
    api.create(&batch_job("a", json!({"overhead": {"cpu": "1"}})))
        .denied("pod/settings", "spec.template.spec.overhead");
    let indexed = |name| cron_job_of(&with(&healthy(name), yaml("spec: {completionMode: Indexed, completions: 2}")));
    api.create(&indexed("llama-3.1")).denied("job/name", "metadata.name");
    api.create(&indexed("llama-3-1")).silent();
}

#[test]
fn pods_may_take_turns_unless_the_job_is_queued() {
    let api = opted_in("batch-gang");
    api.create(&yaml("{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: 2}}}"))
        .allowed();
    let wide = with(&healthy("a"), yaml("spec: {parallelism: 3, completions: 3}"));
    let queued = with(&wide, yaml("metadata: {labels: {kueue.x-k8s.io/queue-name: team}}"));
    let answer = eventually("the quota", || {
        Some(api.dry_run().create(&queued)).filter(|answer| answer.warnings.concat().contains("ResourceQuota"))
    });
    assert_says(answer.warned("preflight/quota", "spec.parallelism"), &["needs 3 "]);
    api.dry_run().create(&cron_job_of(&queued)).warned("preflight/quota", "spec.jobTemplate.spec.parallelism");
    api.dry_run().create(&wide).silent();
    api.dry_run().create(&cron_job_of(&wide)).silent();
}

#[test]
fn a_cron_jobs_update_is_judged_on_what_it_changes() {
    let api = opted_in("batch-update");
    let stored = api.create(&cron_job_of(&doubtful("nightly"))).allowed();
    let of_the_pod = |pod: Value| json!({"spec": {"jobTemplate": {"spec": {"template": {"spec": pod}}}}});
    api.patch(&stored, json!({"spec": {"suspend": true}})).silent();
    api.patch(&stored, of_the_pod(json!({"restartPolicy": "OnFailure"}))).silent();
    api.patch(&stored, of_the_pod(json!({"serviceAccountName": "also-gone"}))).warned(MISSING, CRON_ACCOUNT);
    api.patch(&stored, of_the_pod(json!({"overhead": {"cpu": "1"}})))
        .denied("pod/settings", "spec.jobTemplate.spec.template.spec.overhead");
}

#[test]
fn warnings_become_events() {
    let api = opted_in("batch-events");
    for (object, field) in [(doubtful("a"), ACCOUNT), (cron_job_of(&doubtful("a")), CRON_ACCOUNT)] {
        let answer = api.create(&object);
        let warning = answer.warned(MISSING, field);
        let event = eventually("the Event", || {
            let events = api.fetch("/apis/events.k8s.io/v1/namespaces/batch-events/events").allowed();
            items(&events["items"])
                .iter()
                .find(|event| event["regarding"]["uid"] == answer.body["metadata"]["uid"])
                .cloned()
        });
        assert_eq!((&event["regarding"]["kind"], text(&event["note"])), (&object["kind"], warning));
    }
}

#[test]
fn check_live_covers_the_stored_jobs_that_may_still_run() {
    let api = shared::api_in("batch-live");
    let owned = made_by(&doubtful("owned"), "batch/v1", "CronJob");
    api.create_all(&[healthy("fine"), doubtful("waits"), doubtful("failed"), owned, cron_job_of(&doubtful("nightly"))]);
    let now = "2025-01-01T00:00:00Z";
    let conditions = ["FailureTarget", "Failed"].map(|kind| json!({"type": kind, "status": "True"}));
    api.set_status(&doubtful("failed"), json!({"startTime": now, "conditions": conditions})).allowed();

    let check = |flags: &str| findings(&command(&SHARED.cluster, &format!("check -n batch-live -o json {flags}"), &[]));
    assert_eq!(check("--live"), [""; 0]);
    // A rehearsal of a stored Job adds nothing, for all its generated selector and its taken name.
    for flags in ["--live --batch-jobs", "--live --batch-jobs --rehearse"] {
        let found = check(flags);
        let fields: Vec<&str> = found.iter().filter_map(|line| Some(line.split_once(": ")?.0)).collect();
        assert_eq!(fields, [CRON_ACCOUNT, ACCOUNT], "{found:#?}");
        found.iter().for_each(|line| assert_says(line, &[MISSING]));
    }
}

const POLICY: &str = "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: batch-costs}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations: [{expression: \"'cost-center' in object.metadata.labels\", message: pods need a cost-center}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: batch-costs}
spec:
  policyName: batch-costs
  validationActions: [Deny]
  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: batch-rehearsal}}}
";

#[test]
fn a_rehearsal_meets_the_policies_on_a_jobs_pods() {
    opted_in("batch-rehearsal");
    SHARED.cluster.kubectl("create -f -", POLICY).ok();
    let rehearse = |object: &Value| {
        findings(&command(
            &SHARED.cluster,
            "check --live --rehearse --batch-jobs -n batch-rehearsal -o json -",
            &[object],
        ))
    };
    let only = |object: &Value| {
        let found = rehearse(object);
        assert_eq!(found.len(), 1, "{found:#?}");
        found.concat()
    };
    eventually("the policy", || rehearse(&healthy("a")).pop());
    assert_says(&only(&healthy("a")), &["spec.template: ", "need a cost-center", "[preflight/rehearsal]"]);
    assert_says(&only(&cron_job_of(&healthy("a"))), &["spec.jobTemplate.spec.template: ", "[preflight/rehearsal]"]);

    let paid_for = |job: Value| with(&job, yaml("spec: {template: {metadata: {labels: {cost-center: a}}}}"));
    assert_eq!(rehearse(&paid_for(healthy("a"))), [""; 0]);
    assert_eq!(rehearse(&cron_job_of(&paid_for(healthy("a")))), [""; 0]);
    // jobgate's own webhook refuses this dry run, which is no second finding.
    assert_says(&only(&paid_for(batch_job("a", json!({"overhead": {"cpu": "1"}})))), &["overhead: ", "[pod/settings]"]);
}
