//! What an answer leaves out, because it could not be read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The reason for each kind, by its plural. `-o json` prints it under `unread`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(transparent)]
pub struct Unread(BTreeMap<String, String>);

impl Unread {
    /// The first reason for a kind is kept.
    pub fn add(&mut self, plural: &str, reason: &str) {
        if !self.has(plural) {
            self.0.insert(plural.to_owned(), reason.to_owned());
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        for (plural, reason) in other.iter() {
            self.add(plural, reason);
        }
    }

    pub fn remove(&mut self, plural: &str) {
        self.0.remove(plural);
    }

    pub fn has(&self, plural: &str) -> bool {
        self.0.contains_key(plural)
    }

    pub fn reason(&self, plural: &str) -> Option<&str> {
        self.0.get(plural).map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(plural, reason)| (plural.as_str(), reason.as_str()))
    }
}
