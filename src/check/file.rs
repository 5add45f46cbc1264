//! One file of the input, and the facts in it.

use std::path::PathBuf;

use crate::document::Document;
use crate::facts::snapshot_record::SnapshotRecord;
use crate::facts::{Store, Trust};
use crate::manifest::{Encoding, Manifest, Object, Unreadable};

pub struct File {
    pub name: String,
    pub manifest: Manifest,
    pub fault: Option<Unreadable>,
    /// `None` for what was not read from a file.
    pub origin: Option<Origin>,
}

pub struct Origin {
    pub path: PathBuf,
    /// `None` if the text does not give the same bytes again.
    pub encoding: Option<Encoding>,
}

impl Origin {
    pub fn is_standard_input(&self) -> bool {
        self.path == *"-"
    }
}

pub fn is_fact(object: &Object<'_>) -> bool {
    Store::wants(object.api_version, object.kind, object.metadata("name"))
        || SnapshotRecord::is_one(object.api_version, object.kind)
}

pub fn namespace<'a>(object: &Object<'a>) -> Option<&'a str> {
    Some(object.metadata("namespace")).filter(|namespace| !namespace.is_empty())
}

impl File {
    pub fn new(name: String, text: anyhow::Result<String>) -> Self {
        let (manifest, fault) = match text {
            Ok(text) => Manifest::read(text),
            Err(error) => {
                (Manifest::default(), Some(Unreadable { span: None, problem: format!("cannot be read: {error:#}") }))
            }
        };
        Self { name, manifest, fault, origin: None }
    }

    pub(super) fn for_each_fact<'a>(&'a self, mut visit: impl FnMut(Object<'a>)) {
        self.manifest.for_each_object(|object| {
            if let Some(fact) = object.ok().filter(is_fact) {
                visit(fact);
            }
        });
    }

    /// What it says was read, if it is a snapshot. A record that cannot be decoded says that nothing was.
    pub(super) fn records(&self) -> Vec<SnapshotRecord> {
        let mut records = Vec::new();
        self.for_each_fact(|object| {
            if SnapshotRecord::is_one(object.api_version, object.kind) {
                records.push(object.to_json().and_then(|json| serde_json::from_str(&json)).unwrap_or_default());
            }
        });
        records
    }

    pub fn add_facts_to(&self, store: &mut Store, home: &str, trust: Trust) {
        self.for_each_fact(|fact| add_fact(store, &fact, home, trust));
    }
}

pub(super) fn add_fact(store: &mut Store, fact: &Object<'_>, home: &str, trust: Trust) {
    let json = fact.to_json().unwrap_or_default();
    if let Ok(document) = Document::parse(json.as_bytes()) {
        store.add(fact.api_version, fact.kind, document.root(), home, trust);
    }
}
