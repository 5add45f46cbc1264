//! `jobgate check --batch-jobs`.

use serde_json::{Value, json};

use crate::rig::answer::assert_says;
use crate::rig::objects::{JOB, jobset_of};
use crate::rig::process::jobgate;
use crate::rig::stuck::{self, Finding, batch_job, cron_job_of};
use crate::rig::{items, run, text, with, yaml};

const QUEUE: &str = "kueue.x-k8s.io/queue-name";
const MIN_PARALLELISM: &str = "kueue.x-k8s.io/job-min-parallelism";

fn report(object: &Value, flags: &[&str]) -> (i32, Value) {
    let ran = run(jobgate().args(["check", "-", "-o", "json"]).args(flags), object.to_string());
    (ran.code, serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}")))
}

/// Each finding's rule and field. None of them may speak of a JobSet.
fn findings_among(object: &Value, given: &[Value]) -> Vec<Finding> {
    let diagnostics = stuck::check(object, given, &["--batch-jobs"]);
    for found in &diagnostics {
        let words = format!("{} {}", found["message"], found["fix"]);
        assert!(!words.contains("JobSet") && !words.contains("replicatedJob"), "{found}");
    }
    stuck::findings_in(&diagnostics)
}

#[track_caller]
fn assert_finds(object: &Value, rule: &str, field: &str) {
    assert_eq!(findings_among(object, &[]), [(rule.to_owned(), field.to_owned())]);
}

#[track_caller]
fn assert_silent(object: &Value) {
    assert_eq!(findings_among(object, &[]), []);
}

/// A Job with this YAML merged into it.
fn job(patch: &str) -> Value {
    with(&batch_job("demo", json!({})), yaml(patch))
}

#[test]
fn a_batch_job_is_judged_only_when_it_is_asked_for() {
    let broken = batch_job("demo", json!({"restartPolicy": null}));
    for (object, job_spec) in [(cron_job_of(&broken), "spec.jobTemplate.spec"), (broken, "spec")] {
        let (code, skipped) = report(&object, &[]);
        assert_eq!((code, &skipped["summary"]["skipped"], &skipped["diagnostics"]), (0, &json!(1), &json!([])));

        let (code, judged) = report(&object, &["--batch-jobs"]);
        let expected = ("job/restart-policy".to_owned(), format!("{job_spec}.template.spec.restartPolicy"));
        assert_eq!((code, stuck::findings_in(items(&judged["diagnostics"]))), (1, vec![expected]));
        assert_says(text(&judged["diagnostics"][0]["message"]), &["Always by default"]);
    }
}

#[test]
fn a_job_has_the_defaults_of_the_batch_api() {
    assert_silent(&job("spec: {parallelism: 4}"));
    assert_finds(&job("spec: {parallelism: 4, completionMode: Indexed}"), "job/completion-mode", "spec.completions");
    assert_finds(&job("spec: {backoffLimitPerIndex: 1}"), "job/completion-mode", "spec.backoffLimitPerIndex");

    let indexed = job("spec: {backoffLimitPerIndex: 1, completionMode: Indexed}");
    assert_silent(&indexed);
    assert_finds(&cron_job_of(&indexed), "job/completion-mode", "spec.jobTemplate.spec.completions");

    let retried = job("spec: {podFailurePolicy: {rules: []}, template: {spec: {restartPolicy: OnFailure}}}");
    assert_finds(&retried, "job/restart-policy", "spec.template.spec.restartPolicy");

    let manual = job("spec: {manualSelector: true, selector: {}}");
    assert_silent(&manual);
    let unselected = cron_job_of(&with(&manual, json!({"spec": {"selector": null}})));
    assert_finds(&unselected, "job/selector", "spec.jobTemplate.spec.manualSelector");
}

#[test]
fn a_name_leaves_room_for_what_is_built_from_it() {
    let named = |length: usize| batch_job(&"a".repeat(length), json!({}));
    let indexed =
        |job: Value, count: u32| with(&job, json!({"spec": {"completionMode": "Indexed", "completions": count}}));
    let dotted = batch_job("llama-3.1", json!({}));
    for (fits, does_not) in [
        (named(63), named(64)),
        (cron_job_of(&named(52)), cron_job_of(&named(53))),
        (indexed(named(61), 10), indexed(named(61), 11)),
        (dotted.clone(), indexed(dotted, 2)),
    ] {
        assert_silent(&fits);
        assert_finds(&does_not, "job/name", "metadata.name");
    }
}

#[test]
fn rejects_a_misspelt_field_of_a_job() {
    assert_finds(&job("spec: {backofLimit: 1}"), "schema/misspelt-field", "spec.backofLimit");
}

#[test]
fn rejects_a_wrong_type() {
    assert_finds(&job("spec: {backoffLimit: many}"), "schema/type", "spec.backoffLimit");
}

#[test]
fn rejects_a_misspelt_field_of_a_cron_job() {
    let nightly = cron_job_of(&job("spec: {backoffLimit: 1}"));
    assert_silent(&with(&nightly, json!({"spec": {"timeZone": "Etc/UTC"}})));
    assert_finds(&with(&nightly, json!({"spec": {"timezone": "Etc/UTC"}})), "schema/misspelt-field", "spec.timezone");
}

#[test]
fn what_only_the_jobset_crd_refuses_is_no_fault_in_a_job() {
    let pod = stuck::pod_with_repeats();
    assert_silent(&batch_job("demo", pod.clone()));
    let mut rules: Vec<String> =
        stuck::findings_in(&stuck::check(&jobset_of(pod), &[], &[])).into_iter().map(|(rule, _)| rule).collect();
    rules.dedup();
    assert_eq!(
        rules,
        ["container/env", "container/ports", "pod/dns", "pod/settings", "resources/claims", "schema/type"]
    );
}

#[test]
fn a_job_that_a_jobset_or_a_cron_job_made_is_not_judged_again() {
    let broken = batch_job("demo", json!({"dnsPolicy": "None"}));
    assert_silent(&stuck::made_by(&broken, "jobset.x-k8s.io/v1alpha2", "JobSet"));
    assert_silent(&stuck::made_by(&broken, "batch/v1", "CronJob"));
    assert_finds(&stuck::made_by(&broken, "example.com/v1", "CronJob"), "pod/dns", "spec.template.spec.dnsConfig");
}

#[test]
fn kueues_labels_count_where_the_job_will_have_them() {
    let labelled = json!({"metadata": {"labels": {QUEUE: "team"}}});
    let plain = batch_job("demo", json!({}));
    assert_silent(&cron_job_of(&with(&plain, labelled.clone())));
    let on_the_cron_job = with(&cron_job_of(&plain), labelled.clone());
    assert_finds(&on_the_cron_job, "kueue/misplaced", &format!("metadata.labels[{QUEUE}]"));

    // A Job with no labels takes those of its pods.
    let on_the_pods = with(&plain, json!({"spec": {"template": labelled}}));
    let field = format!("spec.template.metadata.labels[{QUEUE}]");
    assert_silent(&on_the_pods);
    let other_queue = yaml("{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: other}}");
    assert_eq!(findings_among(&on_the_pods, &[other_queue]), [("kueue/queue".to_owned(), field.clone())]);
    assert_finds(&with(&on_the_pods, json!({"metadata": {"labels": {"app": "a"}}})), "kueue/misplaced", &field);
}

#[test]
fn a_job_that_may_be_admitted_in_part_needs_only_its_fewest_pods() {
    let case = stuck::cases().into_iter().find(|case| case["id"] == "kueue-over-quota").unwrap();
    let (whole, given) = (stuck::as_a_job(&case).unwrap(), stuck::given(&case));
    let at_least = |least: &str| with(&whole, json!({"metadata": {"annotations": {MIN_PARALLELISM: least}}}));
    let never_fits = ("kueue/never-fits".to_owned(), "spec".to_owned());
    assert_eq!(findings_among(&whole, &given), std::slice::from_ref(&never_fits));
    assert_eq!(findings_among(&at_least("1"), &given), []);
    let refused = ("kueue/labels".to_owned(), format!("metadata.annotations[{MIN_PARALLELISM}]"));
    assert_eq!(findings_among(&at_least("3"), &given), [refused, never_fits]);

    let follows = "kueue.x-k8s.io/job-completions-equal-parallelism";
    let following =
        with(&job("spec: {parallelism: 2, completions: 2}"), json!({"metadata": {"annotations": {follows: "true"}}}));
    assert_finds(&following, "kueue/labels", &format!("metadata.annotations[{follows}]"));
    let indexed = with(&following, json!({"spec": {"completionMode": "Indexed"}}));
    assert_silent(&indexed);
    assert_finds(&with(&indexed, json!({"spec": {"completions": 3}})), "kueue/labels", "spec.completions");
}

/// The field that stands for a JobSet's, in a Job or under a CronJob's `spec.jobTemplate.`.
fn corresponding(field: &str, within: &str) -> String {
    match field.strip_prefix(JOB) {
        Some(rest) => format!("{within}spec{rest}"),
        None if field.starts_with("metadata.") => format!("{within}{field}"),
        None if within.is_empty() => "spec".to_owned(),
        None => within.trim_end_matches('.').to_owned(),
    }
}

#[test]
fn the_stuck_cases_give_the_findings_of_their_jobsets() {
    let (mut wrong, mut named, mut taking_turns) = (Vec::new(), 0, 0);
    for case in stuck::cases() {
        let Some(job) = stuck::as_a_job(&case) else { continue };
        let given = stuck::given(&case);
        let mut of_the_jobset = stuck::findings_in(&stuck::check(&case["object"], &given, &[]));
        // Of the unqueued cases, those with several pods are stuck only because a JobSet wants them at once.
        if job["spec"]["parallelism"] != 1 && job["metadata"]["labels"][QUEUE].is_null() {
            taking_turns += usize::from(!of_the_jobset.is_empty());
            of_the_jobset.clear();
        }
        named += usize::from(!of_the_jobset.is_empty());
        for (object, within) in [(cron_job_of(&job), "spec.jobTemplate."), (job, "")] {
            let mut expected: Vec<Finding> =
                of_the_jobset.iter().map(|(rule, field)| (rule.clone(), corresponding(field, within))).collect();
            expected.sort();
            let found = findings_among(&object, &given);
            if found != expected {
                wrong.push(format!("{} as a {}: expected {expected:?}, got {found:?}", case["id"], object["kind"]));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(named >= 40 && taking_turns >= 5, "{named} were named, and {taking_turns} take turns");
}

#[test]
fn rejects_malformed_metadata() {
    assert_finds(&job("metadata: {labels: {owner: ml team}}"), "metadata/labels", "metadata.labels[owner]");
    assert_finds(&job("metadata: {namespace: ml.team}"), "metadata/name", "metadata.namespace");
    assert_silent(&job("metadata: {namespace: ml-team, labels: {owner: ml-team}}"));
}
