//! Every kind of fact as redacted objects, with a record of what could be read.

use std::time::Duration;

use anyhow::Context;
use kube::Client;
use serde_json::{Map, Value};

use crate::api::Timestamp;
use crate::api::kinds::{self, Kind};
use crate::cluster::list::{self, Scope};
use crate::cluster::lookup::{self, Error, within};
use crate::document::{Document, Field};
use crate::facts::claim::Claim;
use crate::facts::namespace::Namespace;
use crate::facts::snapshot_record::SnapshotRecord;
use crate::facts::{ALL, Fact, Feed, Names, Reader, Source};
use crate::manifest::MAX_TEXT;
use crate::snapshot::redacted;
use crate::text::sanitize::sanitize_json;
use crate::why::reads;
use crate::workload::{self, JobName};

const BUDGET: Duration = Duration::from_secs(120);

pub struct Snapshot {
    record: SnapshotRecord,
    /// Each as one line of JSON.
    objects: Vec<String>,
    pub unreadable: Vec<(Kind, Error)>,
}

/// One for each kind. Where several facts come from a kind, it is one that needs the whole object.
fn sources() -> Vec<Source> {
    // A Lease says what is so at this moment, which a file cannot.
    let mut sources: Vec<Source> = ALL
        .iter()
        .map(|declaration| declaration.source)
        .filter(|source| source.reader == Reader::Rules && source.names != Names::KruiseLease)
        .collect();
    sources.sort_by_key(|source| (source.kind.group, source.kind.plural, source.feed == Feed::WatchMetadata));
    sources.dedup_by_key(|source| source.kind);
    sources
}

impl Snapshot {
    /// Of one namespace, or of all.
    pub async fn take(client: &Client, namespace: Option<&str>) -> Result<Self, Error> {
        let record = SnapshotRecord::new(namespace, within(BUDGET, lookup::version(client)).await?, Timestamp::now());
        let mut snapshot = Self { record, objects: Vec::new(), unreadable: Vec::new() };
        for source in sources() {
            snapshot.list(client, &source, namespace).await;
        }
        // Many who may not list namespaces may read their own.
        let kind = Namespace::SOURCE.kind;
        if let Some(own) = namespace.filter(|_| snapshot.unreadable.iter().any(|(unread, _)| *unread == kind))
            && let Ok(Some(json)) = within(BUDGET, lookup::get(client, kind, None, own)).await
            && let Ok(object) = line(kind, json.as_bytes())
        {
            snapshot.objects.push(object);
            snapshot.unreadable.retain(|(unread, _)| *unread != kind);
            snapshot.record.mark_read(kind);
        }
        Ok(snapshot)
    }

    /// Adds what `why` reads beside the facts. The namespace's pods and EphemeralJobs are among those.
    pub async fn add_job(&mut self, client: &Client, namespace: &str, job: &JobName) -> anyhow::Result<()> {
        let json = within(BUDGET, lookup::get(client, job.kind, Some(namespace), &job.name)).await?;
        let json = json.with_context(|| job.not_found(Some(namespace)))?;
        if job.kind == kinds::EPHEMERAL_JOB {
            return Ok(());
        }
        self.objects.push(line(job.kind, json.as_bytes())?);
        let labels = workload::kinds::find("", job.kind.name).and_then(|kind| kind.name_label());
        let already_taken = sources();
        for read in reads::lists(Some(job), false) {
            let kind = read.source.kind;
            if already_taken.iter().any(|source| source.kind == kind) {
                continue;
            }
            let mut scope = Scope { namespace: Some(namespace.to_owned()), ..Scope::default() };
            if kind == kinds::JOB {
                // Other jobs' Jobs say nothing of this one.
                let Some(labels) = labels else { continue };
                scope.labels = Some(format!("{}={}", labels, job.name));
            }
            // The names of a job's Jobs, pods and Workload all hold its own. A claim may have any name.
            let is_its_own = |object: Field<'_>| {
                let about = object.get("involvedObject");
                about.get("kind").text() == Claim::SOURCE.kind.name
                    || about.get("name").str().is_none_or(|name| name.contains(&job.name))
            };
            let mut take = |json: &[u8]| {
                if Document::parse(json).is_ok_and(|document| is_its_own(document.root())) {
                    self.objects.extend(line(kind, json).ok());
                }
            };
            if let Err(error) = within(BUDGET, list::each(client, kind, &scope, &mut take)).await {
                self.unreadable.push((kind, error));
            }
        }
        Ok(())
    }

    async fn list(&mut self, client: &Client, source: &Source, namespace: Option<&str>) {
        let (kind, mut is_whole) = (source.kind, true);
        let mut take = |json: &[u8]| match line(kind, json) {
            Ok(line) => self.objects.push(line),
            Err(_) => is_whole = false,
        };
        let mut scope = Scope::for_source(source, namespace);
        if kind == Namespace::SOURCE.kind {
            scope.fields = namespace.map(|own| format!("metadata.name={own}"));
        }
        match within(BUDGET, list::each(client, kind, &scope, &mut take)).await {
            Ok(Some(_)) if is_whole => self.record.mark_read(kind),
            Ok(Some(_)) => self.unreadable.push((kind, Error::Other("an object cannot be decoded".to_owned()))),
            Ok(None) => self.record.mark_not_installed(kind),
            Err(error) => self.unreadable.push((kind, error)),
        }
    }

    /// A List in JSON, with an object on each line.
    pub fn into_list(mut self) -> anyhow::Result<String> {
        for (kind, error) in &self.unreadable {
            self.record.unread.add(kind.plural, &error.to_string());
        }
        self.objects.insert(0, sanitize_json(&serde_json::to_string(&self.record)?));
        let list =
            format!("{{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [\n{}\n]}}\n", self.objects.join(",\n"));
        anyhow::ensure!(
            list.len() <= MAX_TEXT,
            "the snapshot would be larger than {} MiB, which jobgate cannot read; take one for each namespace with -n",
            MAX_TEXT >> 20
        );
        Ok(list)
    }
}

fn line(kind: Kind, json: &[u8]) -> serde_json::Result<String> {
    let mut object: Map<String, Value> = serde_json::from_slice(json)?;
    // The items of a list of a built-in kind, or of metadata, do not say what they are.
    if object.get("kind").is_none_or(|written| written != kind.name) {
        object.insert("apiVersion".to_owned(), kind.api_version().into());
        object.insert("kind".to_owned(), kind.name.into());
    }
    Ok(sanitize_json(&serde_json::to_string(&redacted(&object))?))
}
