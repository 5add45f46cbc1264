//! Rules for a JobSet, and for everything that its controller will create.

mod claims;
mod coordinator;
mod exclusive;
mod names;
mod policies;
pub mod references;
mod start_order;
mod update;

use super::catalogue::{JOBSET_COUNTS, JOBSET_MANAGED_BY, JOBSET_NO_PODS, JOBSET_REPLICATED_JOBS};
use super::schema::Scrutiny;
use super::{Check, NOT_NEGATIVE, Report, job, kueue, metadata, pod, schema};
use crate::api::jobset::{JobSet, ReplicatedJob, label};
use crate::api::schema::JOBSET;
use crate::facts::Facts;
use crate::field::format::{CONTROLLER_NAME, SERVICE_NAME};
use crate::field::{Node, SmallSet};

pub fn check(report: &Report<'_>, object: Node<'_>, old: Option<Node<'_>>, facts: &Facts) {
    let jobset = JobSet::new(object);
    if let Some(old) = old.map(JobSet::new) {
        if jobset.spec.is_identical_to(old.spec) && exclusive::is_unchanged(jobset, old) {
            return;
        }
        update::check(report, jobset, old);
    }
    report.judge_changes(object, old, |object| {
        schema::check(report, object, &JOBSET, if facts.no_api_server { Scrutiny::AsCrd } else { Scrutiny::Types });
        spec(report, JobSet::new(object));
    });
    if old.is_none() {
        kueue::check(report, jobset, facts);
        references::check(report, jobset, &facts.references);
    }
}

fn spec(report: &Report<'_>, jobset: JobSet<'_>) {
    let check = report.check(&JOBSET_REPLICATED_JOBS);
    let (name, list) = (jobset.name(), jobset.spec.get("replicatedJobs"));
    metadata::own(check, jobset.metadata);
    if list.is_empty() {
        check.fail(list, "has no Job to run", "add an entry to spec.replicatedJobs");
    }
    check.unique(list.each("name"));
    check.under(&JOBSET_MANAGED_BY).format(jobset.spec.get("managedBy"), &CONTROLLER_NAME);
    check.under(&JOBSET_COUNTS).range(jobset.spec.get("ttlSecondsAfterFinished"), NOT_NEGATIVE);

    let jobs = list.by_name();
    names::check(check, jobset, &name);
    policies::check(check, jobset, &jobs, report.settings.job_set_feature_gates);
    start_order::check(check, jobset);
    coordinator::check(check, jobset, &name, &jobs);
    let claim_volumes = claims::check(check, jobset);
    for job in jobset.replicated_jobs() {
        replicated_job(check, job);
        exclusive::check(check, jobset, job, &name);
        children(check, jobset, &name, job, &claim_volumes);
    }
}

fn replicated_job(check: Check<'_>, job: ReplicatedJob<'_>) {
    for field in ["name", "template"].map(|key| job.node.get(key)) {
        if !field.exists() {
            check.required(field);
        }
    }
    check.format(job.node.get("groupName"), &SERVICE_NAME);

    let (replicas, parallelism) = (job.node.get("replicas"), job.job.get("parallelism"));
    check.under(&JOBSET_COUNTS).range(replicas, NOT_NEGATIVE);
    if job.replicas().saturating_mul(job.parallelism()) > i32::MAX.into() {
        check.under(&JOBSET_COUNTS).fail(
            replicas,
            format_args!("times parallelism is over {}", i32::MAX),
            "lower either",
        );
    }
    for count in [replicas, parallelism].into_iter().filter(|count| count.int() == Some(0)) {
        check.under(&JOBSET_NO_PODS).fail(count, "is 0, so no pod will run", "raise it, unless that is intended");
    }
}

fn children(check: Check<'_>, jobset: JobSet<'_>, name: &str, job: ReplicatedJob<'_>, claim_volumes: &SmallSet<&str>) {
    let check = if job.replicas() == 0 { check.warning("no Job is made while replicas is 0") } else { check };
    metadata::template(check, job.job_metadata, label::is_generated);
    metadata::template(check, job.pod_metadata, label::is_generated);
    job::check(check, job, name);
    let template = pod::Template {
        metadata: job.pod_metadata,
        spec: job.pod,
        restart_policy: job.restart_policy(),
        claim_volumes,
        subdomain_is_replaced: jobset.has_dns_hostnames(),
    };
    pod::check(check, &template);
}
