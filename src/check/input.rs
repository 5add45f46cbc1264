//! Everything that `check` was given.

use std::collections::BTreeSet;

use crate::document::Document;
use crate::facts::{Store, Trust};
use crate::manifest::{Manifest, Object, Unreadable};

#[derive(Default)]
pub struct Input {
    pub files: Vec<File>,
    /// Files that are only facts.
    pub dumps: Vec<File>,
}

pub struct File {
    pub name: String,
    pub manifest: Manifest,
    pub fault: Option<Unreadable>,
}

pub fn is_fact(object: &Object<'_>) -> bool {
    Store::wants(object.api_version, object.kind, object.metadata("name"))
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
        Self { name, manifest, fault }
    }

    fn for_each_fact<'a>(&'a self, mut visit: impl FnMut(Object<'a>)) {
        self.manifest.for_each_object(|object| {
            if let Some(fact) = object.ok().filter(is_fact) {
                visit(fact);
            }
        });
    }
}

impl Input {
    /// Where objects that name no namespace go. If the facts all come from one, as after `kubectl get pods`, it is that one.
    pub fn home_namespace(&self) -> &str {
        let mut named = BTreeSet::new();
        for file in self.dumps.iter().chain(&self.files) {
            file.for_each_fact(|fact| named.extend(namespace(&fact)));
        }
        match named.first() {
            Some(only) if named.len() == 1 => only,
            _ => "default",
        }
    }

    /// The manifests come last, since they are about to replace what the cluster has.
    pub fn facts(&self, home: &str) -> Store {
        let mut store = Store::default();
        for (files, trust) in [(&self.dumps, Trust::Dump), (&self.files, Trust::Manifests)] {
            for file in files {
                file.for_each_fact(|fact| {
                    let json = fact.to_json().unwrap_or_default();
                    if let Ok(document) = Document::parse(json.as_bytes()) {
                        store.add(fact.api_version, fact.kind, document.root(), home, trust);
                    }
                });
            }
        }
        store
    }
}
