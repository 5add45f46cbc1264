//! A cluster's jobs as the input of `check`, and the answers to what the rules ask about them.

use std::time::Duration;

use anyhow::Context;
use kube::Client;

use crate::api::kinds;
use crate::check::input::{File, Input};
use crate::check::judge::{self, Options};
use crate::cluster::lookup::{self, within};
use crate::cluster::{Asker, MAX_ROUNDS};
use crate::facts::{Asking, Replies};
use crate::policy::Settings;

const BUDGET: Duration = Duration::from_secs(120);

/// The jobs of one namespace, or of all that the webhooks are called for.
pub async fn stored_jobs(client: &Client, namespace: Option<&str>, settings: &Settings) -> anyhow::Result<Vec<File>> {
    let mut files = Vec::new();
    for kind in [kinds::JOBSET, kinds::EPHEMERAL_JOB] {
        let listing = lookup::list_raw(client, kind, namespace, "", |raw| {
            let home =
                raw.metadata.namespace.as_ref().filter(|home| namespace.is_some() || !settings.excludes(home))?;
            let text = || Ok(serde_json::to_string_pretty(&raw.parse()?.root().to_json())?);
            Some(File::new(format!("{home}/{}/{}", kind.name.to_lowercase(), raw.metadata.name.as_ref()?), text()))
        });
        files.extend(within(BUDGET, listing).await.with_context(|| format!("cannot list {}", kind.plural))?);
    }
    Ok(files)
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
