//! All that `why` reads of a cluster: one list of each kind, however many jobs there are.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::Context;
use futures_util::future::join_all;
use indicatif::ProgressBar;
use kube::Client;

use crate::api::{Timestamp, kinds, kueue};
use crate::cluster::list::{self, Scope};
use crate::cluster::log;
use crate::cluster::lookup::{self, Error, within};
use crate::document::Document;
use crate::facts::namespace::Namespace;
use crate::facts::{Coverage, Fact, FactId, Store};
use crate::finding::CauseKind;
use crate::policy::Settings;
use crate::why::error_line::{self, SEARCHED_LINES};
use crate::why::reads::{self, Read};
use crate::why::{self, Answer, LogSource};
use crate::workload::{self, JobName};

const BUDGET: Duration = Duration::from_secs(15);

struct Reader<'a> {
    client: &'a Client,
    namespace: Option<&'a str>,
    store: RefCell<Store>,
    progress: &'a ProgressBar,
}

/// Of one job, or of every job in the namespace or the cluster. `progress` counts the objects read.
pub async fn answer(
    client: &Client,
    namespace: Option<&str>,
    job: Option<&JobName>,
    settings: &Settings,
    progress: &ProgressBar,
) -> anyhow::Result<Answer> {
    let kubernetes = within(BUDGET, lookup::version(client)).await?;
    let reader = Reader { client, namespace, store: RefCell::default(), progress };
    let has_ephemeral_jobs = match job {
        Some(job) => {
            reader.get_job(job).await?;
            job.kind == kinds::EPHEMERAL_JOB
        }
        None => {
            // They come first, because they decide what is kept of the pods.
            reader.list_here(&reads::jobs(kinds::EPHEMERAL_JOB)).await;
            reader.store.borrow().jobs().next().is_some()
        }
    };
    let lists = reads::lists(job, has_ephemeral_jobs);
    join_all(lists.iter().map(|read| reader.list_here(read))).await;
    reader.get_own_namespace().await;

    let answer = || {
        let store = reader.store.borrow();
        Answer::new(&why::Context::new(&store, settings, kubernetes, Timestamp::now()), namespace, job)
    };
    let mut verdicts = answer()?;
    if reader.list_other_namespaces(&verdicts, &lists).await {
        verdicts = answer()?;
    }
    if verdicts.is_stuck_for_room() && (job.is_some() || namespace.is_some()) {
        reader.list_elastic_jobs().await;
        verdicts = answer()?;
    }
    Ok(verdicts)
}

/// Adds the line that matters and the last `tail` lines to each cause that has a log.
pub async fn add_logs(client: &Client, answer: &mut Answer, tail: usize) {
    for diagnosis in &mut answer.reports {
        let namespace = &diagnosis.namespace;
        let read = async |source: &LogSource| {
            let lines = tail.max(SEARCHED_LINES);
            within(BUDGET, log::tail(client, namespace, &source.pod, &source.container, source.is_previous, lines))
                .await
        };
        for cause in &mut diagnosis.causes {
            let sources = cause.log_sources.clone();
            let Some((first, peers)) = sources.split_first() else { continue };
            let mut chosen = match read(first).await {
                Ok(text) => (first, text),
                Err(error) => {
                    answer.unread.add("pods/log", &error.to_string());
                    continue;
                }
            };
            if cause.needs_another_log(&chosen.1) {
                let logs = peers.iter().zip(join_all(peers.iter().map(&read)).await);
                let mut readable = logs.filter_map(|(peer, text)| Some((peer, text.ok()?)));
                let has_its_own_error =
                    |text: &str| error_line::find(text).is_some_and(|it| !it.may_come_from_a_peer());
                chosen = readable.find(|(_, text)| has_its_own_error(text)).unwrap_or(chosen);
            }
            cause.set_log(namespace, chosen.0, &chosen.1, tail);
        }
    }
}

impl Reader<'_> {
    /// Returns whether the cluster serves the kind.
    async fn list(&self, read: &Read, scope: &Scope) -> Result<bool, Error> {
        let mut take = |json: &[u8]| {
            if let Ok(document) = Document::parse(json) {
                read.add_to(&mut self.store.borrow_mut(), document.root());
                self.progress.inc(1);
            }
        };
        Ok(list::each(self.client, read.source.kind, scope, &mut take).await?.is_some())
    }

    /// What cannot be read is noted, and the rest is still answered.
    async fn list_here(&self, read: &Read) {
        let kind = read.source.kind;
        let namespace = self.namespace.filter(|_| kind.is_namespaced);
        let whole = Scope { has_long_pages: true, ..Scope::for_source(&read.source, namespace) };
        let narrowed = |selector: &&str| Scope { fields: Some((*selector).to_owned()), ..whole.clone() };
        let scopes: Vec<Scope> = match read.source.selectors {
            [] => vec![whole.clone()],
            selectors => selectors.iter().map(narrowed).collect(),
        };
        let results = join_all(scopes.iter().map(|scope| self.list(read, scope))).await;
        let mut store = self.store.borrow_mut();
        match results.into_iter().collect::<Result<Vec<bool>, Error>>() {
            Ok(served) if served.contains(&false) => {
                read.facts.iter().for_each(|fact| store.cover(*fact, Coverage::NotInstalled))
            }
            Ok(_) => read.facts.iter().for_each(|fact| store.complete(*fact, namespace)),
            Err(error) => store.mark_unread(kind.plural, &error.to_string()),
        }
    }

    async fn get_job(&self, job: &JobName) -> anyhow::Result<()> {
        let json = within(BUDGET, lookup::get(self.client, job.kind, self.namespace, &job.name)).await?;
        let json = json.with_context(|| job.not_found(self.namespace))?;
        self.store.borrow_mut().add_job(job.kind, Document::parse(json.as_bytes())?.root(), "");
        Ok(())
    }

    /// Many who may not list namespaces may read their own.
    async fn get_own_namespace(&self) {
        let kind = Namespace::SOURCE.kind;
        let is_unread = self.store.borrow().unread.has(kind.plural);
        if let Some(own) = self.namespace.filter(|_| is_unread)
            && let Ok(Some(json)) = within(BUDGET, lookup::get(self.client, kind, None, own)).await
            && let Ok(document) = Document::parse(json.as_bytes())
        {
            let mut store = self.store.borrow_mut();
            store.read_into(FactId::for_type::<Namespace>(), document.root(), "");
            std::sync::Arc::make_mut(&mut store.unread).remove(kind.plural);
        }
    }

    /// The job in the way may need none of its waiting pods. Without the right to see that, it counts as a gang.
    async fn list_elastic_jobs(&self) {
        for adapter in workload::kinds::ALL.iter().filter(|adapter| adapter.may_be_elastic()) {
            let read = reads::jobs(adapter.api());
            if self.list(&read, &Scope::default()).await.is_err() {
                _ = self.list(&read, &Scope::for_source(&read.source, self.namespace)).await;
            }
        }
    }

    /// Reads who holds what the jobs wait for, as far as the caller may see. Returns whether it tried.
    async fn list_other_namespaces(&self, answer: &Answer, lists: &[Read]) -> bool {
        let Some(home) = self.namespace else { return false };
        let mut has_tried = false;
        for (cause, kind, more) in [
            // A pod that has succeeded shows that its set takes turns.
            (CauseKind::Nodes, kinds::POD, ",status.phase!=Failed"),
            (CauseKind::Kueue, kueue::WORKLOAD, ""),
        ] {
            let Some(read) = lists.iter().find(|read| read.source.kind == kind && answer.wait_for(cause)) else {
                continue;
            };
            let scope = Scope { fields: Some(format!("metadata.namespace!={home}{more}")), ..Scope::default() };
            has_tried = true;
            if let Err(error) = self.list(read, &scope).await {
                self.store.borrow_mut().mark_unread(&format!("other namespaces' {}", kind.plural), &error.to_string());
            }
        }
        has_tried
    }
}
