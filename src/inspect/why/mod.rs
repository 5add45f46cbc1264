//! Why a job is not running.
//!
//! It walks from the job down to its pods, and asks at each stage what the cluster says and what the rules foresee.
//! What is seen decides that there is a fault, and the rules give it a field and a fix.

mod answer;
mod case;
mod crash;
mod creation;
mod dependency;
mod dump;
mod ephemeral;
mod foreseen;
mod gang;
mod holders;
mod queue;
pub mod records;
mod scheduling;
mod startup;
mod verdicts;

pub use answer::{Cause, CauseKind, Diagnosis, DoomedClaim, Evidence, LogSource, State};
use case::Case;
use foreseen::Foreseen;
use gang::{Gang, Stage};
pub use holders::Holders;
use records::{Condition, Namespace, Records, StoredJob};
pub use verdicts::Verdicts;

use super::JobName;
use crate::api::{KubeVersion, SignedDuration, Timestamp, ephemeral_job, kinds};
use crate::document::{Document, Field};
use crate::facts::{Asking, Facts, Store};
use crate::policy::Settings;
use crate::rules::{self, Report};

/// Enough for a controller that is there to take notice.
const MOMENT: SignedDuration = SignedDuration::from_secs(5);

pub struct Inquiry<'a> {
    pub records: &'a Records,
    pub store: &'a Store,
    pub settings: &'a Settings,
    pub kubernetes: Option<KubeVersion>,
    pub now: Timestamp,
    /// Its "now" is the last thing that happened, so it cannot show how long nothing has.
    pub is_a_dump: bool,
    pub holders: Holders,
}

impl Inquiry<'_> {
    /// The job with that name, or else every job, in the namespace or in all. The worst come first.
    pub fn verdicts(&self, namespace: Option<&str>, job: Option<&JobName>) -> anyhow::Result<Verdicts> {
        let facts = Facts::new(self.store, Asking::Nobody, self.kubernetes, self.now);
        let is_wanted = |stored: &&StoredJob| {
            job.map_or(!stored.is_of_a_jobset, |job| job.kind.name == stored.kind && job.name == stored.name)
        };
        let mut diagnoses: Vec<Diagnosis> = Vec::new();
        for (name, records) in
            self.records.namespaces.iter().filter(|(name, _)| namespace.is_none_or(|only| only == *name))
        {
            for stored in records.jobs.iter().filter(is_wanted) {
                let document = Document::parse(stored.json.as_bytes())?;
                diagnoses.push(match stored.kind.as_str() {
                    ephemeral_job::KIND => ephemeral::diagnose(self, document.root(), records, &facts),
                    _ => self.of_workload(document.root(), name, records, &facts),
                });
            }
        }
        if let Some(job) = job.filter(|_| diagnoses.is_empty()) {
            anyhow::bail!(job.not_found(namespace));
        }
        diagnoses.sort_by_cached_key(Diagnosis::rank);
        Ok(Verdicts {
            reports: diagnoses,
            unread: self.records.unread.clone(),
            may_miss_jobs: job.is_none()
                && [kinds::JOBSET, kinds::JOB].iter().any(|kind| self.records.unread.has(kind.plural)),
            now: self.now,
            namespace: namespace.map(str::to_owned),
        })
    }

    fn has_had_time(&self, since: Option<Timestamp>) -> bool {
        self.is_a_dump || since.is_none_or(|since| self.now.duration_since(since) > MOMENT)
    }

    fn of_workload(&self, object: Field<'_>, namespace: &str, records: &Namespace, facts: &Facts<'_>) -> Diagnosis {
        let gang = Gang::of(object, records);
        let has = |condition: &str| Condition::find(object.get("status"), condition).is_some_and(|found| found.is_true);
        let is_over = has("Completed") || has("Complete") || has("Failed");
        let report = Report::with_modes(self.settings.modes_in(namespace, facts), namespace, self.kubernetes);
        if !is_over && gang.groups.iter().any(|group| group.stage() != Stage::Nothing) {
            rules::foresee(&report, object, facts);
        }
        let foreseen = Foreseen::new(report.finish().violations, &gang);
        let mut case = Case { inquiry: self, facts, namespace, gang: &gang, foreseen, causes: Vec::new() };

        let (state, causes) = if has("Failed") {
            crash::explain(&mut case, true);
            (State::Failed, case.causes.into_iter().map(|(_, cause)| cause).collect())
        } else if is_over {
            (State::Succeeded, Vec::new())
        } else {
            let at_best = case.walk();
            case.conclude(at_best)
        };
        let (object, namespace) = (gang.title(), namespace.to_owned());
        Diagnosis {
            object,
            namespace,
            state,
            causes,
            pods: gang.counts(),
            holds: gang.holdings(),
            restarts: gang.restarts(),
            claims_deleted_with_it: gang.claims_deleted_with_it(),
            created_at: gang.created,
        }
    }
}
