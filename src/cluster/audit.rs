//! All that `check --live` needs of a cluster.

use std::time::Duration;

use kube::Client;

use super::lookup::{self, within};
use super::{live, rehearse, survey};
use crate::api::{KubeVersion, Timestamp};
use crate::check::input::{File, Input};
use crate::check::judge::Options;
use crate::check::rehearsal::{self, Rehearsal};
use crate::facts::{Asking, Replies, Store, Trust};
use crate::policy::Settings;

const VERSION_BUDGET: Duration = Duration::from_secs(15);

pub struct Audit<'a> {
    pub input: Input,
    settings: &'a Settings,
    kubernetes: Option<KubeVersion>,
    home: &'a str,
    store: Store,
    replies: Replies,
    now: Timestamp,
    are_stored: bool,
    pub rehearsal: Rehearsal,
}

/// What to judge.
pub enum Jobs<'a> {
    /// Those that the cluster has in one namespace, or in all.
    Stored(Option<&'a str>),
    /// Those in these files, whose other objects are laid over the cluster's.
    InFiles(Vec<File>),
}

impl<'a> Audit<'a> {
    /// With no `kubernetes` version, the cluster's own applies.
    pub async fn gather(
        client: &Client,
        jobs: Jobs<'_>,
        home: &'a str,
        settings: &'a Settings,
        kubernetes: Option<KubeVersion>,
    ) -> anyhow::Result<Self> {
        let its_version = within(VERSION_BUDGET, lookup::version(client)).await?;
        let are_stored = matches!(jobs, Jobs::Stored(_));
        let (input, store) = match jobs {
            Jobs::Stored(scope) => {
                let files = live::stored_jobs(client, scope, settings).await?;
                (Input { files, dumps: Vec::new() }, survey(client, scope.as_ref().map(std::slice::from_ref)).await)
            }
            Jobs::InFiles(files) => {
                let input = Input { files, dumps: Vec::new() };
                let mut store = survey(client, Some(&input.job_namespaces(home))).await;
                input.files.iter().for_each(|file| file.add_facts_to(&mut store, home, Trust::Overlay));
                (input, store)
            }
        };
        let mut audit = Self {
            input,
            settings,
            kubernetes: kubernetes.or(its_version),
            home,
            store,
            replies: Replies::new(),
            now: Timestamp::now(),
            are_stored,
            rehearsal: Rehearsal::default(),
        };
        let replies = live::replies(client, &audit.input, &audit.options()).await;
        audit.replies = replies;
        Ok(audit)
    }

    /// Dry-runs a Job and a pod of each set.
    pub async fn rehearse(&mut self, client: &Client) {
        let trials = rehearsal::trials(&self.input, &self.options());
        self.rehearsal = Rehearsal::of(&self.input, self.home, rehearse::all(client, trials).await);
    }

    pub fn options(&self) -> Options<'_> {
        Options {
            settings: self.settings,
            kubernetes: self.kubernetes,
            home: self.home,
            store: &self.store,
            asking: Asking::AfterLists(&self.replies),
            now: self.now,
            are_stored: self.are_stored,
            rehearsal: Some(&self.rehearsal),
        }
    }
}
