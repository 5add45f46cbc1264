//! The item of a snapshot that says what was read. Without it, a kind with no objects looks like one that nobody listed.

use serde::{Deserialize, Serialize};

use super::namespace::Namespace;
use super::{Coverage, Fact, FactId, Names, Reader, Store, Unread};
use crate::api::kinds::Kind;
use crate::api::{KubeVersion, Timestamp};

const API_VERSION: &str = "jobgate.dev/v1";
const KIND: &str = "Snapshot";

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SnapshotRecord {
    api_version: String,
    kind: String,
    metadata: Metadata,
    #[serde(skip_serializing_if = "Option::is_none")]
    kubernetes: Option<String>,
    /// The kinds that were listed to the end, each named as kubectl names it.
    read: Vec<String>,
    not_installed: Vec<String>,
    #[serde(skip_serializing_if = "Unread::is_empty")]
    pub unread: Unread,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Metadata {
    name: String,
    /// Where the namespaced kinds were read, unless that is everywhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<String>,
    #[serde(rename = "creationTimestamp", skip_serializing_if = "Option::is_none")]
    taken_at: Option<String>,
}

/// Such as `pods` or `localqueues.kueue.x-k8s.io`.
pub fn resource_name(kind: Kind) -> String {
    if kind.group.is_empty() { kind.plural.to_owned() } else { format!("{}.{}", kind.plural, kind.group) }
}

impl SnapshotRecord {
    pub fn new(namespace: Option<&str>, kubernetes: Option<KubeVersion>, now: Timestamp) -> Self {
        Self {
            api_version: API_VERSION.to_owned(),
            kind: KIND.to_owned(),
            metadata: Metadata {
                name: "facts".to_owned(),
                namespace: namespace.map(str::to_owned),
                taken_at: Some(format!("{now:.0}")),
            },
            kubernetes: kubernetes.map(|version| version.to_string()),
            ..Self::default()
        }
    }

    pub fn is_one(api_version: &str, kind: &str) -> bool {
        (api_version, kind) == (API_VERSION, KIND)
    }

    pub fn mark_read(&mut self, kind: Kind) {
        self.read.push(resource_name(kind));
    }

    pub fn mark_not_installed(&mut self, kind: Kind) {
        self.not_installed.push(resource_name(kind));
    }

    pub fn kubernetes(&self) -> Option<KubeVersion> {
        self.kubernetes.as_ref()?.parse().ok()
    }
}

impl Store {
    /// Takes the kinds that the snapshot read to be complete where it read them.
    pub fn add_record(&mut self, record: &SnapshotRecord) {
        for (plural, reason) in record.unread.iter() {
            self.mark_unread(plural, &format!("the snapshot could not read them: {reason}"));
        }
        for (fact, declaration) in FactId::all() {
            let (kind, name) = (declaration.source.kind, resource_name(declaration.source.kind));
            if record.read.contains(&name) {
                // A snapshot of one namespace says nothing of the others, not even whether they exist.
                let is_local = kind.is_namespaced || kind == Namespace::SOURCE.kind;
                self.complete(fact, record.metadata.namespace.as_deref().filter(|_| is_local));
            } else if record.not_installed.contains(&name) {
                self.cover(fact, Coverage::NotInstalled);
            } else if declaration.source.names == Names::All && declaration.source.reader == Reader::Rules {
                self.mark_unread(kind.plural, "the snapshot did not read them");
            }
        }
    }
}
