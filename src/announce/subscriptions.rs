//! What the watcher keeps of a cluster: all that `why` reads, with each job cut down as for a snapshot.

use std::sync::Arc;

use serde_json::Value;

use crate::api::controller;
use crate::api::kinds::Kind;
use crate::document::{Document, Field};
use crate::facts::owner_link::OwnerLink;
use crate::facts::stored_job::StoredJob;
use crate::facts::{Stored, Subscription, TableId};
use crate::policy::Settings;
use crate::why::reads;
use crate::{snapshot, workload};

pub fn subscriptions(settings: &Settings) -> Vec<Subscription> {
    let mut subscriptions = Vec::new();
    for read in reads::lists(None, false).into_iter().filter(|read| settings.preflight.allows(&read.source)) {
        let kind = read.source.kind;
        let mut subscription = Subscription::new(read.source, &read.facts);
        if read.keeps_jobs {
            subscription.tables.push((TableId::Jobs(kind.name), Box::new(move |_, object| read_job(kind, object))));
        }
        if read.keeps_links {
            subscription.tables.push((TableId::Links(kind.name), Box::new(|_, object| read_link(object))));
        }
        subscriptions.push(subscription);
    }
    subscriptions
}

fn read_link(object: Field<'_>) -> Option<Stored> {
    Some(Arc::new(OwnerLink::read(object)?))
}

/// Only the object that a user made, and without its commands and env values.
fn read_job(kind: Kind, object: Field<'_>) -> Option<Stored> {
    if is_part_of_another_job(object) || !reads::is_listed(kind, object) {
        return None;
    }
    let Value::Object(mut whole) = object.to_json() else { return None };
    whole.insert("kind".to_owned(), kind.name.into());
    let json = Value::from(snapshot::redacted(&whole)).to_string();
    let document = Document::parse(json.as_bytes()).ok()?;
    Some(Arc::new(StoredJob::read(kind, document.root())))
}

fn is_part_of_another_job(object: Field<'_>) -> bool {
    let Some(owner) = controller(object.get("metadata")) else { return false };
    workload::kinds::find(owner.get("apiVersion").text(), owner.get("kind").text()).is_some_and(|kind| kind.runs_pods())
}
