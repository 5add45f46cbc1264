//! All that `why` reads of a cluster: one list of each kind, however many jobs there are.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::Context;
use futures_util::AsyncReadExt;
use futures_util::future::join_all;
use indicatif::ProgressBar;
use kube::Client;
use kube::api::LogParams;

use super::list::{self, Scope};
use super::lookup::{self, Error, within};
use super::survey;
use crate::api::jobset::label;
use crate::api::kinds::{self, Kind};
use crate::api::{Timestamp, kueue};
use crate::document::Document;
use crate::facts::namespace::Namespace;
use crate::facts::resource_quota::ResourceQuota;
use crate::facts::{Fact, Store, Trust};
use crate::inspect::JobName;
use crate::inspect::why::records::{Event, Records};
use crate::inspect::why::{CauseKind, Holders, Inquiry, LogSource, Verdicts};
use crate::policy::Settings;

const BUDGET: Duration = Duration::from_secs(15);
const LOG_LINES: i64 = 10;
const LOG_BYTES: i64 = 64 << 10;

struct Reader<'a> {
    client: &'a Client,
    namespace: Option<&'a str>,
    records: RefCell<Records>,
    progress: &'a ProgressBar,
}

/// Of one job, or of every job in the namespace or the cluster. `progress` counts the objects read.
pub async fn of(
    client: &Client,
    namespace: Option<&str>,
    job: Option<&JobName>,
    settings: &Settings,
    progress: &ProgressBar,
) -> anyhow::Result<Verdicts> {
    let kubernetes = within(BUDGET, lookup::version(client)).await?;
    let reader = Reader { client, namespace, records: RefCell::default(), progress };
    reader.jobs(job).await?;
    let (store, ()) = tokio::join!(reader.facts(), reader.surroundings(job));

    let judge = || {
        let records = &reader.records.borrow();
        Inquiry {
            records,
            store: &store,
            settings,
            kubernetes,
            now: Timestamp::now(),
            is_a_dump: false,
            holders: Holders::default(),
        }
        .verdicts(namespace, job)
    };
    let mut verdicts = judge()?;
    if reader.rivals(&verdicts).await {
        verdicts = judge()?;
    }
    for diagnosis in verdicts.reports.iter_mut().filter(|_| job.is_some()) {
        for cause in &mut diagnosis.causes {
            let Some(source) = &cause.log_source else { continue };
            match within(BUDGET, log(client, &diagnosis.namespace, source)).await {
                Ok(text) => cause.set_log(&text),
                Err(error) => verdicts.unread.add("pods/log", &error.to_string()),
            }
        }
    }
    Ok(verdicts)
}

async fn log(client: &Client, namespace: &str, source: &LogSource) -> Result<String, Error> {
    let params = LogParams {
        container: Some(source.container.clone()),
        previous: source.is_previous,
        tail_lines: Some(LOG_LINES),
        limit_bytes: Some(LOG_BYTES),
        ..LogParams::default()
    };
    let mut stream =
        std::pin::pin!(client.request_stream(kinds::POD.requests(Some(namespace)).logs(&source.pod, &params)?).await?);
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).await.map_err(|error| Error::Other(error.to_string()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl Reader<'_> {
    fn here(&self, labels: Option<String>, fields: Option<String>) -> Scope {
        Scope {
            namespace: self.namespace.map(str::to_owned),
            labels,
            fields,
            only_metadata: false,
            has_long_pages: true,
        }
    }

    async fn list(&self, kind: Kind, scope: Scope, is_asked_about: bool) -> Result<(), Error> {
        let mut take = |json: &[u8]| {
            if let Ok(document) = Document::parse(json) {
                self.records.borrow_mut().add(kind.name, document.root(), is_asked_about);
                self.progress.inc(1);
            }
        };
        list::each(self.client, kind, &scope, &mut take).await.map(drop)
    }

    /// What cannot be read is noted, and the rest is still answered.
    async fn try_list(&self, kind: Kind, scope: Scope, is_asked_about: bool) {
        if let Err(error) = self.list(kind, scope, is_asked_about).await {
            self.records.borrow_mut().unread.add(kind.plural, &error.to_string());
        }
    }

    async fn jobs(&self, job: Option<&JobName>) -> anyhow::Result<()> {
        let Some(job @ JobName { kind, name }) = job else {
            let all = [kinds::JOBSET, kinds::JOB, kinds::EPHEMERAL_JOB];
            join_all(all.map(|kind| self.try_list(kind, self.here(None, None), true))).await;
            let unread = &self.records.borrow().unread;
            return match unread.reason(kinds::JOB.plural) {
                Some(error) if all.iter().all(|kind| unread.has(kind.plural)) => {
                    Err(anyhow::anyhow!("cannot list jobs of any kind: {error}"))
                }
                _ => Ok(()),
            };
        };
        let json = within(BUDGET, lookup::get(self.client, *kind, self.namespace, name)).await?;
        let json = json.with_context(|| job.not_found(self.namespace))?;
        self.records.borrow_mut().add(kind.name, Document::parse(json.as_bytes())?.root(), true);
        Ok(())
    }

    async fn surroundings(&self, job: Option<&JobName>) {
        let mut lists = vec![(kinds::POD, self.here(None, None))];
        if job.is_none_or(|job| job.kind != kinds::EPHEMERAL_JOB) {
            let reasons = Event::SCALE_UP.map(|reason| format!("reason={reason}"));
            let events = reasons.into_iter().chain(["type=Warning".to_owned()]);
            lists.extend(events.map(|fields| (kinds::CORE_EVENT, self.here(None, Some(fields)))));
            lists.extend([kueue::WORKLOAD, ResourceQuota::SOURCE.kind].map(|kind| (kind, self.here(None, None))));
        }
        if let Some(jobset) = job.filter(|job| job.kind == kinds::JOBSET) {
            lists.push((kinds::JOB, self.here(Some(format!("{}={}", label::NAME, jobset.name)), None)));
        }
        join_all(lists.into_iter().map(|(kind, scope)| self.try_list(kind, scope, false))).await;
    }

    async fn facts(&self) -> Store {
        let mut store = survey(self.client, self.namespace.as_ref().map(std::slice::from_ref)).await;
        let mut unread = (*store.unread).clone();
        // Many who may not list namespaces may read their own.
        let kind = Namespace::SOURCE.kind;
        if let Some(own) = self.namespace.filter(|_| unread.has(kind.plural))
            && let Ok(Some(json)) = within(BUDGET, lookup::get(self.client, kind, None, own)).await
            && let Ok(document) = Document::parse(json.as_bytes())
        {
            store.add(kind.version, kind.name, document.root(), own, Trust::Overlay);
            unread.remove(kind.plural);
        }
        self.records.borrow_mut().unread.add_all(&unread);
        store
    }

    /// Reads who holds what the jobs wait for in other namespaces, as far as the caller may see. Returns whether it tried.
    async fn rivals(&self, verdicts: &Verdicts) -> bool {
        let Some(home) = self.namespace else { return false };
        let elsewhere =
            |more: &str| Scope { fields: Some(format!("metadata.namespace!={home}{more}")), ..Scope::default() };
        let (for_nodes, for_kueue) = (verdicts.wait_for(CauseKind::Nodes), verdicts.wait_for(CauseKind::Kueue));
        if for_nodes
            && let Err(error) = self
                .list(kinds::POD, elsewhere(",spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"), false)
                .await
        {
            self.records.borrow_mut().unread.add("other namespaces' pods", &error.to_string());
        }
        if for_kueue && let Err(error) = self.list(kueue::WORKLOAD, elsewhere(""), false).await {
            self.records.borrow_mut().unread.add("other namespaces' workloads", &error.to_string());
        }
        for_nodes || for_kueue
    }
}
