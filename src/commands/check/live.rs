//! All that `check --live` needs of a cluster.

use std::time::Duration;

use anyhow::Context;
use kube::Client;
use serde_json::json;

use super::{dry_run, fetch};
use crate::api::{KubeVersion, Timestamp, kinds};
use crate::check::input::{File, Input};
use crate::check::judge::Options;
use crate::check::rehearsal::{self, Rehearsal};
use crate::cluster::list_facts;
use crate::cluster::lookup::{self, within};
use crate::document::Field;
use crate::facts::{Asking, Replies, Store, Trust};
use crate::policy::Settings;
use crate::workload::Workload;
use crate::workload::kinds::is_judged_with_its_owner;
use crate::workload::kinds::job::JobKind;

const VERSION_BUDGET: Duration = Duration::from_secs(15);
const LIST_BUDGET: Duration = Duration::from_secs(120);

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
        let (input, store) = match jobs {
            Jobs::Stored(scope) => {
                let mut files = fetch::stored_jobs(client, scope, settings).await?;
                if batch_jobs {
                    files.extend(stored_batch_jobs(client, scope, settings).await?);
                }
                (Input { files, dumps: Vec::new() }, list_facts(client, scope.as_ref().map(std::slice::from_ref)).await)
            }
            Jobs::InFiles(files) => {
                let input = Input { files, dumps: Vec::new() };
                let mut store = list_facts(client, Some(&input.job_namespaces(home, batch_jobs))).await;
                input.files.iter().for_each(|file| file.add_facts_to(&mut store, home, Trust::Overlay));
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
        };
        let replies = fetch::replies(client, &check.input, &check.options()).await;
        check.replies = replies;
        Ok(check)
    }

    /// Dry-runs a Job and a pod of each set.
    pub async fn rehearse(&mut self, client: &Client) {
        let trials = rehearsal::trials(&self.input, &self.options());
        self.rehearsal = Rehearsal::from_answers(&self.input, self.home, dry_run::run_trials(client, trials).await);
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
            batch_jobs: self.batch_jobs,
            expects_all_facts: true,
        }
    }
}

/// The CronJobs, and the Jobs that may still make a pod and are not judged with their owner.
async fn stored_batch_jobs(client: &Client, namespace: Option<&str>, settings: &Settings) -> anyhow::Result<Vec<File>> {
    let mut files = Vec::new();
    for kind in [kinds::JOB, kinds::CRON_JOB] {
        let listing = lookup::list_raw(client, kind, namespace, "", |raw| {
            let home =
                raw.metadata.namespace.as_ref().filter(|home| namespace.is_some() || !settings.excludes(home))?;
            if kind == kinds::JOB && raw.parse().is_ok_and(|job| needs_no_verdict(job.root())) {
                return None;
            }
            // The items of a built-in list do not say what they are.
            let text = || {
                let mut object = raw.parse()?.root().to_json();
                json_patch::merge(&mut object, &json!({"apiVersion": kind.api_version(), "kind": kind.name}));
                Ok(serde_json::to_string_pretty(&object)?)
            };
            Some(File::new(format!("{home}/{}/{}", kind.name.to_lowercase(), raw.metadata.name.as_ref()?), text()))
        });
        files.extend(within(LIST_BUDGET, listing).await.with_context(|| format!("cannot list {}", kind.plural))?);
    }
    Ok(files)
}

fn needs_no_verdict(job: Field<'_>) -> bool {
    let job = Workload::new(&JobKind, job);
    job.lifecycle().outcome.is_some() || is_judged_with_its_owner(job)
}
