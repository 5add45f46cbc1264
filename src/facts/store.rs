//! The one store of facts.
//!
//! A clone shares everything, and a change copies only the table and the namespace that it touches. So a review keeps
//! the store that it started with, holds no lock, and cannot delay a watch or another review.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use super::{ALL, FactId, Stored, Unread};

/// Which of a kind's objects a table has.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Coverage {
    /// What it has exists, and there may be more.
    #[default]
    Partial,
    Everywhere,
    Namespaces(Vec<String>),
    /// What it has may be out of date.
    Stale,
    /// The cluster does not serve the kind.
    NotInstalled,
}

pub(super) type Objects = BTreeMap<Arc<str>, Stored>;

/// The objects of one kind. Those of a cluster-wide kind are in the namespace `""`.
#[derive(Clone, Default)]
pub struct Table {
    pub coverage: Coverage,
    by_namespace: HashMap<Arc<str>, Arc<Objects>>,
    /// Worked out from the objects when it is first asked for, and dropped when one of them changes.
    pub(super) summary: OnceLock<Stored>,
}

impl Table {
    pub fn not_installed() -> Self {
        Self { coverage: Coverage::NotInstalled, ..Self::default() }
    }

    pub fn insert(&mut self, namespace: &str, name: &str, fact: Stored) {
        self.summary.take();
        Arc::make_mut(self.by_namespace.entry(namespace.into()).or_default()).insert(name.into(), fact);
    }

    fn remove(&mut self, namespace: &str, name: &str) {
        let Some(objects) = self.by_namespace.get_mut(namespace) else { return };
        self.summary.take();
        Arc::make_mut(objects).remove(name);
        if objects.is_empty() {
            self.by_namespace.remove(namespace);
        }
    }

    pub(super) fn objects(&self, namespace: &str) -> Option<&Objects> {
        self.by_namespace.get(namespace).map(Arc::as_ref)
    }

    pub(super) fn get(&self, namespace: &str, name: &str) -> Option<&Stored> {
        self.objects(namespace)?.get(name)
    }

    pub(super) fn is_complete_in(&self, namespace: &str) -> bool {
        match &self.coverage {
            Coverage::Everywhere => true,
            Coverage::Namespaces(listed) => listed.iter().any(|name| name == namespace),
            Coverage::Partial | Coverage::Stale | Coverage::NotInstalled => false,
        }
    }
}

#[derive(Clone)]
pub struct Store {
    tables: Vec<Arc<Table>>,
    is_stale: bool,
    /// It was filled from a dump that does not say which kinds were read. `kubectl get` prints nothing for a kind with no objects.
    pub(super) is_a_bare_dump: bool,
    pub(super) is_untouched: bool,
    /// The kinds that a command tried to read, and could not.
    pub unread: Arc<Unread>,
}

/// Nothing is known.
impl Default for Store {
    fn default() -> Self {
        Self {
            tables: vec![Arc::default(); ALL.len()],
            is_stale: false,
            is_a_bare_dump: false,
            is_untouched: true,
            unread: Arc::default(),
        }
    }
}

impl Store {
    pub(super) fn table(&self, fact: FactId) -> Option<&Table> {
        self.tables.get(fact.0).map(Arc::as_ref)
    }

    /// The table, unless it may be out of date.
    pub(super) fn current(&self, fact: FactId) -> Option<&Table> {
        self.table(fact).filter(|table| !self.is_stale && table.coverage != Coverage::Stale)
    }

    pub fn mark_unread(&mut self, plural: &str, reason: &str) {
        Arc::make_mut(&mut self.unread).add(plural, reason);
    }

    /// Has the rules ask about the cluster even if nothing is added, so that what they miss is known.
    pub fn expect_a_cluster(&mut self) {
        self.is_untouched = false;
    }

    /// The same objects, none of which can be relied on.
    pub fn gone_stale(&self) -> Self {
        Self { is_stale: true, ..self.clone() }
    }

    pub fn replace(&mut self, fact: FactId, table: Table) {
        if let Some(old) = self.tables.get_mut(fact.0) {
            *old = Arc::new(table);
            self.is_untouched = false;
        }
    }

    /// Whether it has this object as it is. Most updates change nothing that is kept, and then nothing is copied.
    pub fn has(&self, fact: FactId, namespace: &str, name: &str, object: &Stored) -> bool {
        let stored = self.table(fact).and_then(|table| table.get(namespace, name));
        stored.zip(fact.declaration()).is_some_and(|(stored, declaration)| (declaration.is_same)(stored, object))
    }

    pub fn insert(&mut self, fact: FactId, namespace: &str, name: &str, object: Stored) {
        self.change(fact, |table| table.insert(namespace, name, object));
    }

    pub fn remove(&mut self, fact: FactId, namespace: &str, name: &str) {
        self.change(fact, |table| table.remove(namespace, name));
    }

    pub fn cover(&mut self, fact: FactId, coverage: Coverage) {
        if self.table(fact).is_some_and(|table| table.coverage != coverage) {
            self.change(fact, |table| table.coverage = coverage);
        }
    }

    /// Adds one namespace, or all, to those in which it has every object of the kind.
    pub fn complete(&mut self, fact: FactId, namespace: Option<&str>) {
        let wider = match (self.table(fact).map(|table| &table.coverage), namespace) {
            (Some(Coverage::Everywhere), _) | (_, None) => Coverage::Everywhere,
            (Some(Coverage::Namespaces(listed)), Some(new)) => {
                Coverage::Namespaces(listed.iter().cloned().chain([new.to_owned()]).collect())
            }
            (_, Some(new)) => Coverage::Namespaces(vec![new.to_owned()]),
        };
        self.cover(fact, wider);
    }

    fn change(&mut self, fact: FactId, change: impl FnOnce(&mut Table)) {
        if let Some(table) = self.tables.get_mut(fact.0) {
            change(Arc::make_mut(table));
            self.is_untouched = false;
        }
    }
}
