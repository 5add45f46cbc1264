//! Every kind of fact as redacted objects, with a record of what could be read.

use std::collections::HashSet;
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
use crate::snapshot::{family, redacted};
use crate::text::sanitize::sanitize_json;
use crate::why::reads;
use crate::workload::JobName;
use crate::workload::job_search::searched_kinds;

const BUDGET: Duration = Duration::from_secs(120);

pub struct Snapshot {
    record: SnapshotRecord,
    objects: Vec<Item>,
    pub unreadable: Vec<(Kind, Error)>,
}

/// One redacted object.
struct Item {
    /// On one line.
    json: String,
    uid: String,
    /// The uid of its controller or, for an Event, of the object that it is about.
    parent: String,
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
            && let Ok(object) = Item::new(kind, json.as_bytes())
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
        let itself = Item::new(job.kind, json.as_bytes())?;
        let uid = itself.uid.clone();
        self.objects.retain(|item| item.uid != uid);
        self.objects.push(itself);

        let already_taken = sources();
        let mut candidates = Vec::new();
        for kind in reads::lists(Some(job), false).iter().map(|read| read.source.kind) {
            if already_taken.iter().any(|source| source.kind == kind) {
                continue;
            }
            let mut take = |json: &[u8]| {
                let Ok(item) = Item::new(kind, json) else { return };
                if Document::parse(json).is_ok_and(|document| is_always_of_use(kind, document.root(), job)) {
                    self.objects.push(item);
                } else {
                    candidates.push(item);
                }
            };
            let scope = Scope { namespace: Some(namespace.to_owned()), ..Scope::default() };
            if let Err(error) = within(BUDGET, list::each(client, kind, &scope, &mut take)).await {
                self.unreadable.push((kind, error));
            }
        }

        let links = self.objects.iter().chain(&candidates).map(|item| (item.uid.as_str(), item.parent.as_str()));
        let members: HashSet<String> = family(&uid, links).into_iter().map(str::to_owned).collect();
        self.objects.extend(candidates.into_iter().filter(|item| item.uid != uid && members.contains(&item.uid)));
        Ok(())
    }

    async fn list(&mut self, client: &Client, source: &Source, namespace: Option<&str>) {
        let (kind, mut is_whole) = (source.kind, true);
        let mut take = |json: &[u8]| match Item::new(kind, json) {
            Ok(item) => self.objects.push(item),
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
        let mut lines = vec![sanitize_json(&serde_json::to_string(&self.record)?)];
        lines.extend(self.objects.into_iter().map(|item| item.json));
        let list = format!("{{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [\n{}\n]}}\n", lines.join(",\n"));
        anyhow::ensure!(
            list.len() <= MAX_TEXT,
            "the snapshot would be larger than {} MiB, which jobgate cannot read; take one for each namespace with -n",
            MAX_TEXT >> 20
        );
        Ok(list)
    }
}

/// Whether the job's snapshot needs it even if it is not the job's own. Other jobs and their Events say nothing of it.
fn is_always_of_use(kind: Kind, object: Field<'_>, job: &JobName) -> bool {
    if kind != kinds::CORE_EVENT {
        return searched_kinds().all(|of_a_job| of_a_job != kind);
    }
    // A pod that is gone is known only by its name, which holds the job's. A claim may have any name.
    let about = object.get("involvedObject");
    about.get("kind").text() == Claim::SOURCE.kind.name || about.get("name").text().contains(&job.name)
}

impl Item {
    fn new(kind: Kind, json: &[u8]) -> serde_json::Result<Self> {
        let mut object: Map<String, Value> = serde_json::from_slice(json)?;
        // The items of a list of a built-in kind, or of metadata, do not say what they are.
        if object.get("kind").is_none_or(|written| written != kind.name) {
            object.insert("apiVersion".to_owned(), kind.api_version().into());
            object.insert("kind".to_owned(), kind.name.into());
        }
        let object = Value::from(redacted(&object));
        let mut owners = object["metadata"]["ownerReferences"].as_array().into_iter().flatten();
        let parent = owners.find(|owner| owner["controller"] == true).unwrap_or(&object["involvedObject"]);
        let uid_in = |reference: &Value| reference["uid"].as_str().unwrap_or_default().to_owned();
        Ok(Self { json: sanitize_json(&object.to_string()), uid: uid_in(&object["metadata"]), parent: uid_in(parent) })
    }
}
