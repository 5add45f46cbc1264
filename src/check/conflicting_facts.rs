//! Facts that two files define differently, as the overlays of two clusters do.
//!
//! Nothing says which copy a job is meant for, and judging it against the other one raises false alarms.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::file::{File, namespace};
use crate::api::ephemeral_job;
use crate::manifest::Object;

/// The kind, the namespace and the name.
type Identity<'a> = (&'a str, &'a str, &'a str);

#[derive(Default)]
pub struct ConflictingFacts<'a> {
    home: &'a str,
    objects: BTreeSet<Identity<'a>>,
}

impl<'a> ConflictingFacts<'a> {
    pub fn among(files: &'a [File], home: &'a str) -> Self {
        let (mut earlier, mut objects) = (BTreeMap::new(), BTreeSet::new());
        for file in files {
            // Within one file the last copy counts, as it does for kubectl.
            let mut latest = BTreeMap::new();
            file.for_each_fact(|fact| {
                // An EphemeralJob is judged itself, and objects with generated names are never the same one.
                if fact.kind != ephemeral_job::KIND && !fact.metadata("name").is_empty() {
                    latest.insert(identity(&fact, home), fact);
                }
            });
            for (identity, fact) in latest {
                if earlier.get(&identity).is_some_and(|other| content(other) != content(&fact)) {
                    objects.insert(identity);
                }
                earlier.insert(identity, fact);
            }
        }
        Self { home, objects }
    }

    pub fn has(&self, fact: &Object<'a>) -> bool {
        self.objects.contains(&identity(fact, self.home))
    }

    pub fn has_kind(&self, kind: &'a str) -> bool {
        self.objects.range((kind, "", "")..).next().is_some_and(|(its_kind, ..)| *its_kind == kind)
    }

    /// Such as `ClusterQueue/research`.
    pub fn titles(&self) -> Vec<String> {
        self.objects.iter().map(|(kind, _, name)| format!("{kind}/{name}")).collect()
    }
}

fn identity<'a>(fact: &Object<'a>, home: &'a str) -> Identity<'a> {
    (fact.kind, namespace(fact).unwrap_or(home), fact.metadata("name"))
}

/// As a value, so that layout and the order of keys make no difference.
fn content(fact: &Object<'_>) -> Option<Value> {
    serde_json::from_str(&fact.to_json().ok()?).ok()
}
