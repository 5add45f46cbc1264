//! The answers of one inquiry.

use serde::Serialize;

use super::Inquiry;
use super::answer::{CauseKind, Diagnosis, State};
use super::holders::Holders;
use super::records::Records;
use crate::api::Timestamp;
use crate::check::input::Input;
use crate::facts::Unread;
use crate::inspect::JobName;
use crate::policy::Settings;

#[derive(Serialize)]
pub struct Verdicts {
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

impl Verdicts {
    /// "Now" is the newest time in the dumps.
    pub fn of_dumps(
        input: &Input,
        namespace: Option<&str>,
        job: Option<&JobName>,
        settings: &Settings,
    ) -> anyhow::Result<Self> {
        let (mut records, store) = (Records::of_dumps(&input.dumps)?, input.facts(input.home_namespace()));
        records.unread.add_all(&store.unread);
        records.note_missing_children();
        let has_a_job = records.namespaces.values().any(|namespace| !namespace.jobs.is_empty());
        anyhow::ensure!(
            has_a_job,
            "the files hold no JobSet, Job or EphemeralJob; `jobgate snapshot jobset/NAME` saves one"
        );
        let now = records.newest.unwrap_or(Timestamp::UNIX_EPOCH);
        Inquiry {
            records: &records,
            store: &store,
            settings,
            kubernetes: input.kubernetes(),
            now,
            is_a_dump: true,
            holders: Holders::default(),
        }
        .verdicts(namespace, job)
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
}
