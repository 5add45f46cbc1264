//! The annotation with which an object's author silences warnings.

use std::collections::BTreeSet;

use crate::finding::Rule;

/// The annotation's entries. They are sorted once, because it can be as long as the object and is asked about each warning.
#[derive(Default)]
pub struct Ignored<'a> {
    /// Rule ids and families.
    names: BTreeSet<&'a str>,
    prefixes: BTreeSet<&'a str>,
}

impl<'a> Ignored<'a> {
    pub const ANNOTATION: &'static str = "jobgate.dev/ignore";

    pub fn read(annotation: &'a str) -> Self {
        let mut ignored = Self::default();
        for entry in annotation.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
            match entry.strip_suffix('*') {
                Some(prefix) => ignored.prefixes.insert(prefix),
                None if entry.ends_with('/') => ignored.prefixes.insert(entry),
                None => ignored.names.insert(entry),
            };
        }
        ignored
    }

    /// Only a `*` ends a prefix inside a word, so `job` leaves `jobset/` alone, and `kueue/queue` does `kueue/queue-required`.
    pub fn covers(&self, rule: &Rule) -> bool {
        let mut beginnings = (0..=rule.id.len()).filter_map(|end| rule.id.get(..end));
        self.names.contains(rule.id)
            || self.names.contains(rule.family())
            || beginnings.any(|beginning| self.prefixes.contains(beginning))
    }
}
