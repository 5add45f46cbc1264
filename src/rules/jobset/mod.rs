//! Rules for a JobSet, and for everything that its controller will create.

pub mod claims;
pub mod coordinator;
pub mod exclusive;
pub mod existing_claims;
pub mod names;
pub mod policies;
pub mod start_order;
pub mod update;

use super::repeats::Repeats;
use super::schema::Strictness;
use super::{Check, NOT_NEGATIVE, Report, container, job, kueue, metadata, pod, preflight, schema};
use crate::api::jobset::label;
use crate::api::schema::JOBSET;
use crate::document::{Field, SmallSet};
use crate::facts::Facts;
use crate::text::format::{CONTROLLER_NAME, SERVICE_NAME};
use crate::workload::{JobSet, JobTemplate, PodSet};

rules! {
    /// There must be at least one replicatedJob. Each needs a unique name, a template and a valid groupName.
    JOBSET_REPLICATED_JOBS: "jobset/replicated-jobs", Enforce, needs Nothing, in Replicated {
        fails: "groupName: Workers",
        at: "groupName",
        passes: "groupName: workers",
    }

    /// Replicas and the TTL must not be negative. Replicas multiplied by parallelism must fit in 32 bits.
    JOBSET_COUNTS: "jobset/counts", Enforce, needs Nothing, in Replicated {
        fails: "replicas: -1",
        at: "replicas",
        passes: "replicas: 2",
    }

    /// A replicatedJob with zero replicas or zero parallelism starts no pod.
    JOBSET_NO_PODS: "jobset/no-pods", Warn, needs Nothing, in Replicated {
        fails: "replicas: 0",
        at: "replicas",
        passes: "replicas: 1",
    }

    /// managedBy must be a domain and a path, such as example.com/controller.
    JOBSET_MANAGED_BY: "jobset/managed-by", Enforce, needs Nothing, in JobSet {
        fails: "spec: {managedBy: multikueue}",
        at: "managedBy",
        passes: "spec: {managedBy: kueue.x-k8s.io/multikueue}",
    }
}

/// More than this, each with a container, do not fit in a request to the API server.
const MAX_REPLICATED_JOBS: usize = 25_000;

pub fn check(report: &Report<'_>, object: Field<'_>, old: Option<Field<'_>>, facts: &Facts<'_>) {
    let jobset = JobSet::new(object);
    let list = jobset.spec.get("replicatedJobs");
    if list.len() > MAX_REPLICATED_JOBS {
        let problem = format_args!("has more than {MAX_REPLICATED_JOBS} entries, which Kubernetes cannot store");
        return report.check(&JOBSET_REPLICATED_JOBS).fail(list, problem, "use replicas, or several JobSets");
    }
    // Apart from the rest, because an update that only annotates is judged no further.
    report.judge_changes(object, old, |object| {
        metadata::annotations::check_workload(report.check(&JOBSET_REPLICATED_JOBS), object.get("metadata"));
    });
    if let Some(old) = old.map(JobSet::new) {
        if jobset.spec.is_identical_to(old.spec) && exclusive::is_unchanged(jobset, old) {
            return;
        }
        update::check(report, jobset, old);
    }
    report.judge_changes(object, old, |object| {
        schema::check(report, object, &JOBSET, if facts.no_api_server { Strictness::AsCrd } else { Strictness::Types });
        spec(report, JobSet::new(object));
    });
    if old.is_none() {
        let (check, workload) = (report.check(&JOBSET_REPLICATED_JOBS), jobset.workload());
        start_order::at_creation(check, jobset);
        let sets: Vec<PodSet<'_>> = workload.pod_sets().collect();
        kueue::check(check, workload, &sets, facts);
        if !workload.runs_elsewhere() {
            existing_claims::check(check, workload, facts);
        }
        preflight::check(check, workload, &sets, facts);
    }
}

fn spec(report: &Report<'_>, jobset: JobSet<'_>) {
    let check = report.check(&JOBSET_REPLICATED_JOBS);
    let (name, list) = (jobset.workload().name(), jobset.spec.get("replicatedJobs"));
    metadata::own(check, jobset.metadata);
    if list.is_empty() {
        check.fail(list, "has no Job to run", "add an entry to spec.replicatedJobs");
    }
    check.unique(list.each("name"));
    check.under(&JOBSET_MANAGED_BY).format(jobset.spec.get("managedBy"), &CONTROLLER_NAME);
    check.under(&JOBSET_COUNTS).range(jobset.spec.get("ttlSecondsAfterFinished"), NOT_NEGATIVE);

    let jobs: Vec<JobTemplate<'_>> = jobset.replicated_jobs().collect();
    let by_name = list.by_name();
    names::check(check, jobset, &name, &jobs);
    policies::check(check, jobset, &by_name, report.settings.job_set_feature_gates);
    start_order::check(check, jobset);
    coordinator::check(check, jobset, &name, &by_name);
    let claim_volumes = claims::check(check, jobset);
    let mut repeats = Repeats::default();
    for job in jobs {
        replicated_job(check, job);
        exclusive::check(check, job.set);
        children(check, job, &claim_volumes, &mut repeats);
    }
}

fn replicated_job(check: Check<'_>, job: JobTemplate<'_>) {
    for field in ["name", "template"].map(|key| job.set.origin.get(key)) {
        if !field.exists() {
            check.required(field);
        }
    }
    check.format(job.set.origin.get("groupName"), &SERVICE_NAME);

    let (replicas, parallelism) = (job.set.origin.get("replicas"), job.spec.get("parallelism"));
    check.under(&JOBSET_COUNTS).range(replicas, NOT_NEGATIVE);
    if job.set.replicas.value.saturating_mul(job.parallelism()) > i32::MAX.into() {
        check.under(&JOBSET_COUNTS).fail(
            replicas,
            format_args!("multiplied by parallelism is more than {}", i32::MAX),
            "lower replicas or parallelism",
        );
    }
    for count in [replicas, parallelism].into_iter().filter(|count| count.int() == Some(0)) {
        check.under(&JOBSET_NO_PODS).fail(count, "is 0, so no pod will run", "raise it, unless that is intended");
    }
}

fn children<'a>(check: Check<'_>, job: JobTemplate<'a>, claim_volumes: &SmallSet<&str>, repeats: &mut Repeats<'a>) {
    let check = if job.set.replicas.value == 0 { check.warning("no Job is made while replicas is 0") } else { check };
    metadata::template(check, job.metadata(), label::is_generated);
    metadata::template(check, job.set.pod_metadata, label::is_generated);
    metadata::annotations::check_templates(check, job.set);
    job::check(check, job);
    repeats.judge(check, job.set, || {
        pod::check(check, job.set, claim_volumes);
        pod::keyed_lists::check(check, job.set.pod);
        container::variables::in_pods(check, job.set);
    });
}
