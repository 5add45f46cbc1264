//! A cluster's jobs as the input of `check`, and the answers to what the rules ask about them.

use std::time::Duration;

use kube::Client;
use serde_json::json;

use crate::api::kinds::{self, Kind};
use crate::api::review::Subject;
use crate::check::file::File;
use crate::check::input::Input;
use crate::check::judge::{self, Options};
use crate::cluster::lookup::{self, within};
use crate::cluster::{Asker, MAX_ROUNDS, Raw};
use crate::facts::{Asking, Replies, Unread};
use crate::policy::Settings;
use crate::workload::{self, Workload};

const BUDGET: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct StoredJobs {
    pub files: Vec<File>,
    /// The kinds that could not be listed.
    pub unread: Unread,
    /// One of those is a kind of workload, so a clean report would be false comfort.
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
    let is_batch = |kind: &Kind| Subject::for_kind(*kind) == Subject::Batch;
    let mut listed: Vec<Kind> = workloads.chain([kinds::EPHEMERAL_JOB]).collect();
    listed.retain(|kind| batch_jobs || !is_batch(kind));
    listed.sort_by_key(is_batch);

    let mut jobs = StoredJobs::default();
    for kind in listed {
        let listing = lookup::list_raw(client, kind, namespace, "", |raw| {
            let home = raw.metadata.namespace.as_ref()?;
            let is_excluded = namespace.is_none() && settings.excludes(home);
            if is_excluded || (is_batch(&kind) && needs_no_verdict(kind, &raw)) {
                return None;
            }
            let name = format!("{home}/{}/{}", kind.name.to_lowercase(), raw.metadata.name.as_ref()?);
            Some(File::new(name, as_manifest(kind, &raw)))
        });
        match within(BUDGET, listing).await {
            Ok(files) => jobs.files.extend(files),
            Err(error) => {
                jobs.unread.add(kind.plural, &error.to_string());
                jobs.may_miss_workloads |= kind != kinds::EPHEMERAL_JOB;
            }
        }
    }
    jobs
}

/// It will create no more pods, or is judged with its owner.
fn needs_no_verdict(kind: Kind, job: &Raw) -> bool {
    let (Some(adapter), Ok(document)) = (workload::kinds::find_in_group(kind.group, kind.name), job.parse()) else {
        return false;
    };
    let job = Workload::new(adapter, document.root());
    job.lifecycle().outcome.is_some() || workload::kinds::is_judged_with_its_owner(job)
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
        let questions = judge::questions(input, &Options { asking: Asking::AfterLists(&replies), ..*options });
        if questions.is_empty() {
            break;
        }
        replies.extend(asker.ask(questions, None).await);
    }
    replies
}
