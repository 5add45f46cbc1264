//! All that `check --live` needs of a cluster.

use std::time::Duration;

use kube::Client;

use super::{dry_run, fetch};
use crate::api::{KubeVersion, Timestamp};
use crate::check::file::File;
use crate::check::input::Input;
use crate::check::judge::Options;
use crate::check::rehearsal::Rehearsal;
use crate::check::trials;
use crate::cluster::list_facts;
use crate::cluster::lookup::{self, within};
use crate::facts::{LookUpMode, Replies, Store, Trust, Unread};
use crate::policy::Settings;

const VERSION_BUDGET: Duration = Duration::from_secs(15);

pub struct LiveCheck<'a> {
    pub input: Input,
    settings: &'a Settings,
    kubernetes: Option<KubeVersion>,
    home: &'a str,
    store: Store,
    replies: Replies,
    now: Timestamp,
    are_stored: bool,
    /// Whether Jobs and CronJobs are judged too.
    pub batch_jobs: bool,
    pub rehearsal: Rehearsal,
    /// The kinds of job that could not be listed.
    pub unread_jobs: Unread,
    pub may_miss_workloads: bool,
}

/// What to judge.
pub enum Jobs<'a> {
    /// Those that the cluster has in one namespace, or in all.
    Stored(Option<&'a str>),
    /// Those in these files, whose other objects are laid over the cluster's.
    InFiles(Vec<File>),
}

impl<'a> LiveCheck<'a> {
    /// With no `kubernetes` version, the cluster's own applies.
    pub async fn gather(
        client: &Client,
        jobs: Jobs<'_>,
        home: &'a str,
        settings: &'a Settings,
        kubernetes: Option<KubeVersion>,
        batch_jobs: bool,
    ) -> anyhow::Result<Self> {
        let its_version = within(VERSION_BUDGET, lookup::version(client)).await?;
        let are_stored = matches!(jobs, Jobs::Stored(_));
        let mut unread_jobs = Unread::default();
        let mut may_miss_workloads = false;
        let (input, store) = match jobs {
            Jobs::Stored(scope) => {
                let stored = fetch::stored_jobs(client, scope, settings, batch_jobs).await;
                unread_jobs = stored.unread;
                may_miss_workloads = stored.may_miss_workloads;
                let files = stored.files;
                (Input { files, dumps: Vec::new() }, list_facts(client, scope.as_ref().map(std::slice::from_ref)).await)
            }
            Jobs::InFiles(files) => {
                let input = Input { files, dumps: Vec::new() };
                let mut store = list_facts(client, Some(&input.job_namespaces(home, batch_jobs))).await;
                input.files.iter().for_each(|file| file.add_facts_to(&mut store, home, Trust::Overlay));
                input.add_promises_to(&mut store, home);
                (input, store)
            }
        };
        let mut check = Self {
            input,
            settings,
            kubernetes: kubernetes.or(its_version),
            home,
            store,
            replies: Replies::new(),
            now: Timestamp::now(),
            are_stored,
            batch_jobs,
            rehearsal: Rehearsal::default(),
            unread_jobs,
            may_miss_workloads,
        };
        let replies = fetch::replies(client, &check.input, &check.options()).await;
        check.replies = replies;
        Ok(check)
    }

    /// Dry-runs a Job and a pod of each set.
    pub async fn rehearse(&mut self, client: &Client) {
        let trials = trials::for_input(&self.input, &self.options());
        self.rehearsal = Rehearsal::from_answers(&self.input, self.home, dry_run::run_trials(client, trials).await);
    }

    pub fn options(&self) -> Options<'_> {
        Options {
            settings: self.settings,
            kubernetes: self.kubernetes,
            home: self.home,
            store: &self.store,
            asking: LookUpMode::AfterLists(&self.replies),
            now: self.now,
            are_stored: self.are_stored,
            rehearsal: Some(&self.rehearsal),
            batch_jobs: self.batch_jobs,
            expects_all_facts: true,
        }
    }
}
