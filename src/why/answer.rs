//! All that one run of `why` has to say.

use std::collections::HashSet;

use serde::Serialize;

use super::context::Context;
use super::diagnose::diagnose;
use super::diagnosis::{Diagnosis, State};
use super::ephemeral;
use crate::api::Timestamp;
use crate::document::{Document, ParseError};
use crate::facts::Unread;
use crate::facts::stored_job::StoredJob;
use crate::finding::CauseKind;
use crate::workload::{self, JobName};

#[derive(Serialize)]
pub struct Answer {
    /// The worst first.
    pub reports: Vec<Diagnosis>,
    /// What could not be read, with the reason.
    #[serde(skip_serializing_if = "Unread::is_empty")]
    pub unread: Unread,
    /// No job was named, and there may be some that could not be listed.
    #[serde(skip)]
    pub may_miss_jobs: bool,
    #[serde(skip)]
    pub now: Timestamp,
    /// Where it looked, unless that is everywhere.
    #[serde(skip)]
    pub namespace: Option<String>,
}

pub fn diagnose_stored(job: &StoredJob, namespace: &str, context: &Context<'_>) -> Result<Diagnosis, ParseError> {
    let document = Document::parse(job.json.as_bytes())?;
    Ok(match workload::kinds::find(&job.kind.api_version(), job.kind.name) {
        Some(kind) => diagnose(&workload::expand(kind, document.root(), namespace, &context.facts), namespace, context),
        None => ephemeral::diagnose(document.root(), namespace, context),
    })
}

impl Answer {
    /// For the job with that name, or else for every job, in the namespace or in all.
    pub fn new(context: &Context<'_>, namespace: Option<&str>, job: Option<&JobName>) -> anyhow::Result<Self> {
        let mut reports: Vec<Diagnosis> = Vec::new();
        // A job is listed once, as the object that its user made.
        let uids: HashSet<&str> = context.store.jobs().map(|(_, stored)| stored.uid.as_str()).collect();
        let is_part_of_another_job =
            |stored: &StoredJob| stored.owner.as_ref().is_some_and(|owner| uids.contains(owner.uid.as_str()));
        for (its_namespace, stored) in context.store.jobs() {
            let is_wanted =
                job.map_or(!is_part_of_another_job(stored), |job| job.kind == stored.kind && job.name == stored.name);
            if !is_wanted || namespace.is_some_and(|only| only != its_namespace) {
                continue;
            }
            reports.push(diagnose_stored(stored, its_namespace, context)?);
        }
        if let Some(job) = job.filter(|_| reports.is_empty()) {
            anyhow::bail!(job.not_found(namespace));
        }
        reports.sort_by_cached_key(Diagnosis::rank);
        Ok(Self {
            reports,
            unread: (*context.store.unread).clone(),
            may_miss_jobs: job.is_none()
                && workload::kinds::ESSENTIAL.into_iter().any(|kind| context.facts.could_not_read(kind)),
            now: context.clock.now,
            namespace: namespace.map(str::to_owned),
        })
    }

    pub fn keep_the_unhealthy(&mut self) {
        self.reports.retain(|diagnosis| !diagnosis.is_healthy());
    }

    /// Whether somebody has to act.
    pub fn is_any_bad(&self) -> bool {
        self.reports.iter().any(|diagnosis| diagnosis.state <= State::Failed)
    }

    pub fn wait_for(&self, kind: CauseKind) -> bool {
        let mut causes = self.reports.iter().flat_map(|diagnosis| &diagnosis.causes);
        causes.any(|cause| cause.kind == kind && cause.state == State::Waiting)
    }

    pub fn is_stuck_for_room(&self) -> bool {
        let mut causes = self.reports.iter().flat_map(|diagnosis| &diagnosis.causes);
        causes.any(|cause| matches!(cause.kind, CauseKind::Nodes | CauseKind::Deadlock) && cause.state == State::Stuck)
    }
}
