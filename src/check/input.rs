//! Everything that `check` was given.

use crate::inventory::Inventory;
use crate::manifest::{Manifest, Object, Unreadable};

#[derive(Default)]
pub struct Input {
    pub files: Vec<File>,
    /// Objects that are only facts, as their kind and their JSON.
    pub background: Vec<(&'static str, String)>,
}

pub struct File {
    pub name: String,
    pub manifest: Manifest,
    pub fault: Option<Unreadable>,
}

pub fn is_fact(object: &Object<'_>) -> bool {
    let group = object.api_version.split_once('/').map_or("", |(group, _)| group);
    Inventory::wants(group, object.kind, object.metadata("name"))
}

pub fn namespace<'a>(object: &Object<'a>) -> Option<&'a str> {
    Some(object.metadata("namespace")).filter(|namespace| !namespace.is_empty())
}

impl Input {
    pub fn add(&mut self, name: String, text: anyhow::Result<String>) {
        let (manifest, fault) = match text {
            Ok(text) => Manifest::read(text),
            Err(error) => {
                (Manifest::default(), Some(Unreadable { span: None, problem: format!("cannot be read: {error:#}") }))
            }
        };
        self.files.push(File { name, manifest, fault });
    }

    pub fn for_each_fact<'a>(&'a self, mut visit: impl FnMut(Object<'a>)) {
        for file in &self.files {
            file.manifest.for_each_object(|object| {
                if let Some(fact) = object.ok().filter(is_fact) {
                    visit(fact);
                }
            });
        }
    }
}
