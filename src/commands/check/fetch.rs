//! A cluster's jobs as the input of `check`, and the answers to what the rules ask about them.

use std::time::Duration;

use kube::Client;
use serde_json::json;

use crate::api::controller;
use crate::api::kinds::{self, Kind};
use crate::api::review::Subject;
use crate::check::file::File;
use crate::check::input::Input;
use crate::check::judge::{self, Options};
use crate::cluster::lookup::{self, within};
use crate::cluster::{Asker, MAX_ROUNDS, Raw};
use crate::facts::{LookUpMode, Replies, Unread};
use crate::policy::Settings;
use crate::workload::kinds::{is_judged_with_its_owner, is_worth_judging};
use crate::workload::{self, Workload};

const BUDGET: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct StoredJobs {
    pub files: Vec<File>,
    /// The kinds that could not be listed.
    pub unread: Unread,
    /// One of those is a kind that was asked for, so a clean report would be false comfort.
    pub may_miss_workloads: bool,
}

/// The jobs of one namespace, or of all that the webhooks are called for.
pub async fn stored_jobs(
    client: &Client,
    namespace: Option<&str>,
    settings: &Settings,
    batch_jobs: bool,
) -> StoredJobs {
    let workloads = workload::kinds::ALL.iter().map(|adapter| adapter.api());
    let mut jobs = StoredJobs::default();
    // Each with the kind of the job that made it.
    let mut files: Vec<(File, Option<Kind>)> = Vec::new();
    let mut listed: Vec<Kind> = workloads.chain([kinds::EPHEMERAL_JOB]).collect();
    listed.retain(|kind| kind.is_namespaced || namespace.is_none());
    listed.sort_by_key(|kind| Subject::for_kind(*kind) == Subject::Batch);

    for kind in listed {
        let wants_all = batch_jobs && kind.group == kinds::JOB.group;
        let listing = lookup::list_raw(client, kind, namespace, "", |raw| {
            let home = raw.metadata.namespace.as_deref();
            let is_excluded = namespace.is_none() && home.is_some_and(|home| settings.excludes(home));
            if is_excluded || needs_no_verdict(kind, &raw, wants_all) {
                return None;
            }
            let folder = home.map(|home| format!("{home}/")).unwrap_or_default();
            let name = format!("{folder}{}/{}", kind.name.to_lowercase(), raw.metadata.name.as_ref()?);
            Some((File::new(name, as_manifest(kind, &raw)), owner_kind(&raw).filter(|owner| *owner != kind)))
        });
        match within(BUDGET, listing).await {
            Ok(found) => files.extend(found),
            Err(error) => {
                jobs.unread.add(kind.plural, &error.to_string());
                jobs.may_miss_workloads |= wants_all || Subject::for_kind(kind) == Subject::JobSet;
            }
        }
    }
    // A TrainJob's JobSet is judged as the TrainJob, unless that could not be read.
    files.retain(|(_, owner)| owner.is_none_or(|owner| jobs.unread.has(owner.plural)));
    jobs.files = files.into_iter().map(|(file, _)| file).collect();
    jobs
}

/// It will create no more pods, or is one of Kubernetes' own kinds that `check` would skip.
fn needs_no_verdict(kind: Kind, job: &Raw, wants_all: bool) -> bool {
    let (Some(adapter), Ok(document)) = (workload::kinds::find_in_group(kind.group, kind.name), job.parse()) else {
        return false;
    };
    let job = Workload::new(adapter, document.root());
    let is_over = job.lifecycle().outcome.is_some();
    match Subject::for_kind(kind) {
        Subject::Batch => is_over || is_judged_with_its_owner(job) || !(wants_all || is_worth_judging(job)),
        Subject::Operator => is_over,
        _ => false,
    }
}

/// The kind of its controller, if that is a job.
fn owner_kind(job: &Raw) -> Option<Kind> {
    let document = job.parse().ok()?;
    let owner = controller(document.root().get("metadata"))?;
    Some(workload::kinds::find(owner.get("apiVersion").text(), owner.get("kind").text())?.api())
}

fn as_manifest(kind: Kind, job: &Raw) -> anyhow::Result<String> {
    let mut object = job.parse()?.root().to_json();
    // The items of a built-in list do not say what they are.
    json_patch::merge(&mut object, &json!({"apiVersion": kind.api_version(), "kind": kind.name}));
    Ok(serde_json::to_string_pretty(&object)?)
}

pub async fn replies(client: &Client, input: &Input, options: &Options<'_>) -> Replies {
    let (asker, mut replies) = (Asker::patient(client.clone(), BUDGET), Replies::new());
    for _ in 0..MAX_ROUNDS {
        let questions = judge::questions(input, &Options { asking: LookUpMode::AfterLists(&replies), ..*options });
        if questions.is_empty() {
            break;
        }
        replies.extend(asker.ask(questions, None).await);
    }
    replies
}
