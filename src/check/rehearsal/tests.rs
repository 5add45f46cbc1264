use serde_json::json;

use super::*;
use crate::api::Timestamp;
use crate::check::file::File;
use crate::check::judge::Options;
use crate::check::trials;
use crate::document::tests::merged;
use crate::facts::Store;
use crate::policy::Settings;

fn input(objects: &[Value]) -> Input {
    let documents: Vec<String> = objects.iter().map(|object| format!("---\n{object}\n")).collect();
    Input { files: vec![File::new("jobs.yaml".to_owned(), Ok(documents.concat()))], dumps: Vec::new() }
}

fn job_spec() -> Value {
    json!({"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox"}]}}})
}

fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}, "spec": spec})
}

fn jobset(replicas: &[i64]) -> Value {
    let set = |(name, replicas)| json!({"name": name, "replicas": replicas, "template": {"spec": job_spec()}});
    let sets: Vec<Value> = ["x", "y", "z"].into_iter().zip(replicas).map(set).collect();
    object("jobset.x-k8s.io/v1alpha2", "JobSet", json!({"replicatedJobs": sets}))
}

fn trials_of(input: &Input, config: &str, batch_jobs: bool) -> Vec<RehearsalJob> {
    let (settings, store) = (Settings::from_yaml(config).unwrap(), Store::default());
    let options = Options { batch_jobs, ..Options::offline(&settings, None, "lab", &store, Timestamp::UNIX_EPOCH) };
    trials::for_input(input, &options)
}

fn rehearsed(object: Value, config: &str, batch_jobs: bool) -> Vec<String> {
    let name = |trial: RehearsalJob| format!("{}/{}", trial.namespace, trial.job["metadata"]["name"].as_str().unwrap());
    trials_of(&input(&[object]), config, batch_jobs).into_iter().map(name).collect()
}

#[test]
fn each_set_that_has_pods_is_rehearsed() {
    assert_eq!(rehearsed(jobset(&[1, 0, 2]), "{}", false), ["lab/a-x-0", "lab/a-z-0"]);
}

#[test]
fn a_namespace_can_switch_the_rehearsal_off() {
    let config = "namespaces: [{names: [lab], rules: {preflight/rehearsal: off}}]";
    assert_eq!(rehearsed(jobset(&[1]), config, false), [""; 0]);
    assert_eq!(
        rehearsed(merged(jobset(&[1]), json!({"metadata": {"namespace": "dev"}})), config, false),
        ["dev/a-x-0"]
    );
}

#[test]
fn a_plain_job_is_rehearsed_only_if_jobs_are_asked_for() {
    let found = [false, true].map(|batch_jobs| rehearsed(object("batch/v1", "Job", job_spec()), "{}", batch_jobs));
    assert_eq!(found, [vec![], vec!["lab/a"]]);
}

#[test]
fn a_job_that_is_not_created_here_from_this_file_is_not_rehearsed() {
    let owner = json!({"apiVersion": "trainer.kubeflow.org/v1alpha1", "kind": "TrainJob", "controller": true});
    for change in [
        json!({"apiVersion": "jobset.x-k8s.io/v1"}),
        json!({"spec": {"managedBy": "kueue.x-k8s.io/multikueue"}}),
        json!({"metadata": {"ownerReferences": [owner]}}),
    ] {
        assert_eq!(rehearsed(merged(jobset(&[1]), change.clone()), "{}", true), [""; 0], "{change}");
    }
}

#[test]
fn a_jobset_is_rehearsed_with_its_defaults() {
    assert_eq!(trials_of(&input(&[jobset(&[1])]), "{}", false)[0].job["spec"]["completionMode"], "Indexed");
}

#[test]
fn a_rehearsal_points_at_the_templates_in_the_manifest() {
    let cron_job = object("batch/v1", "CronJob", json!({"jobTemplate": {"spec": job_spec()}}));
    let trials = trials_of(&input(&[jobset(&[1]), object("batch/v1", "Job", job_spec()), cron_job]), "{}", true);
    let paths: Vec<String> =
        trials.iter().map(|it| format!("{} {} {}", it.set, it.job_template, it.pod_template)).collect();
    assert_eq!(
        paths,
        [
            "spec.replicatedJobs[0] spec.replicatedJobs[0].template spec.replicatedJobs[0].template.spec.template",
            "spec spec spec.template",
            "spec.jobTemplate spec.jobTemplate spec.jobTemplate.spec.template",
        ]
    );
}

/// The notes and the number of refusals of each object, once the first job's pod has been refused.
fn outcome(cause: &Cause, others: &[Value]) -> (Vec<String>, Vec<usize>) {
    let input = input(&[&[jobset(&[1])], others].concat());
    let (path, set, cause) = (Path::default(), Path::default(), cause.clone());
    let refusal = Refusal { child: "pod", path, set, cause, message: "no".to_owned() };
    let answers = vec![(trials_of(&input, "{}", false).remove(0), vec![refusal])];
    let (rehearsal, mut counts) = (Rehearsal::from_answers(&input, "lab", answers), Vec::new());
    input.files[0].manifest.for_each_object(|object| {
        let Ok(object) = object else { return };
        assert!(rehearsal.refusals_of("other.yaml", &object).is_empty());
        counts.push(rehearsal.refusals_of("jobs.yaml", &object).len());
    });
    (rehearsal.notes.into_iter().collect(), counts)
}

fn note(why: &str) -> Vec<String> {
    vec![format!("a pod in lab was not rehearsed: {why}")]
}

fn missing(kind: &'static str, name: &str) -> Cause {
    Cause::Missing { kind, name: name.to_owned() }
}

#[test]
fn only_a_verdict_on_the_job_is_a_refusal() {
    for (cause, notes, refusals) in [
        (Cause::Policy, Vec::new(), 1),
        (missing("PriorityClass", "default"), Vec::new(), 1),
        (Cause::Busy, Vec::new(), 0),
        (Cause::NoVerdict, note("no"), 0),
        (Cause::UnknownOwner, note("no"), 0),
        (missing("ServiceAccount", "default"), note("it needs a ServiceAccount that has not been applied yet"), 0),
    ] {
        assert_eq!(outcome(&cause, &[jobset(&[1])]), (notes, vec![refusals, 0]), "{cause:?}");
    }
}

#[test]
fn a_refusal_that_the_files_may_lift_is_only_noted() {
    for (cause, kind, namespace, name, may_lift) in [
        (Cause::PodSecurity, "Namespace", "", "lab", true),
        (Cause::PodSecurity, "Namespace", "", "dev", false),
        (Cause::PodSecurity, "ConfigMap", "", "lab", false),
        (Cause::LimitRange, "LimitRange", "", "a", true),
        (Cause::LimitRange, "LimitRange", "dev", "a", false),
        (Cause::LimitRange, "ResourceQuota", "lab", "a", false),
        (Cause::Quota, "ResourceQuota", "lab", "a", true),
        (Cause::Quota, "LimitRange", "lab", "a", true),
        (Cause::Quota, "ResourceQuota", "dev", "a", false),
        (Cause::Quota, "ConfigMap", "lab", "a", false),
        (missing("ServiceAccount", "a"), "ServiceAccount", "lab", "a", true),
        (missing("ServiceAccount", "a"), "ServiceAccount", "dev", "a", false),
        (missing("ServiceAccount", "a"), "ServiceAccount", "lab", "b", false),
        (missing("PriorityClass", "a"), "PriorityClass", "dev", "a", true),
        (missing("PriorityClass", "a"), "RuntimeClass", "", "a", false),
        (Cause::Invalid, "ConfigMap", "lab", "a", false),
    ] {
        let other = json!({"apiVersion": "v1", "kind": kind, "metadata": {"namespace": namespace, "name": name}});
        let noted = (note(&format!("it needs a {kind} that has not been applied yet")), vec![0, 0]);
        let expected = if may_lift { noted } else { (Vec::new(), vec![1, 0]) };
        assert_eq!(outcome(&cause, &[other]), expected, "{cause:?} beside {kind} {namespace}/{name}");
    }
}
