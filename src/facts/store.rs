//! The one store of facts.
//!
//! A clone shares everything, and a change copies only the table and the namespace that it touches. So a review keeps
//! the store that it started with, holds no lock, and cannot delay a watch or another review.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use super::owner_link::OwnerLink;
use super::stored_job::StoredJob;
use super::{ALL, FactId, Stored, Unread};
use crate::api::kinds::Kind;
use crate::document::Field;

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

/// The objects of one kind in one namespace.
#[derive(Clone, Default)]
pub(super) struct Objects {
    pub by_name: BTreeMap<Arc<str>, Stored>,
    /// By the uid of the object that each belongs to, and then by name.
    pub by_parent: HashMap<Box<str>, BTreeMap<Arc<str>, Stored>>,
}

impl Objects {
    fn insert(&mut self, name: &str, fact: Stored) {
        self.remove(name);
        let name: Arc<str> = name.into();
        if let Some(parent) = fact.parent() {
            self.by_parent.entry(parent.into()).or_default().insert(Arc::clone(&name), Arc::clone(&fact));
        }
        self.by_name.insert(name, fact);
    }

    fn remove(&mut self, name: &str) {
        let Some(fact) = self.by_name.remove(name) else { return };
        let Some(parent) = fact.parent() else { return };
        let Some(siblings) = self.by_parent.get_mut(parent) else { return };
        siblings.remove(name);
        if siblings.is_empty() {
            self.by_parent.remove(parent);
        }
    }
}

/// The objects of one kind. Those of a cluster-wide kind are in the namespace `""`.
#[derive(Clone, Default)]
pub struct Table {
    pub coverage: Coverage,
    by_namespace: HashMap<Arc<str>, Arc<Objects>>,
    /// Worked out from the objects when it is first asked for, and dropped when one of them changes.
    pub(super) summary: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl Table {
    pub fn not_installed() -> Self {
        Self { coverage: Coverage::NotInstalled, ..Self::default() }
    }

    pub fn insert(&mut self, namespace: &str, name: &str, fact: Stored) {
        self.summary.take();
        Arc::make_mut(self.by_namespace.entry(namespace.into()).or_default()).insert(name, fact);
    }

    fn remove(&mut self, namespace: &str, name: &str) {
        let Some(objects) = self.by_namespace.get_mut(namespace) else { return };
        self.summary.take();
        Arc::make_mut(objects).remove(name);
        if objects.by_name.is_empty() {
            self.by_namespace.remove(namespace);
        }
    }

    pub(super) fn objects(&self, namespace: &str) -> Option<&Objects> {
        self.by_namespace.get(namespace).map(Arc::as_ref)
    }

    pub(super) fn get(&self, namespace: &str, name: &str) -> Option<&Stored> {
        self.objects(namespace)?.by_name.get(name)
    }

    /// Every object with its namespace, in the order of the namespaces and then of the names.
    pub(super) fn everywhere(&self) -> impl Iterator<Item = (&str, &Stored)> {
        let mut namespaces: Vec<_> = self.by_namespace.iter().collect();
        namespaces.sort_by_key(|(namespace, _)| *namespace);
        namespaces
            .into_iter()
            .flat_map(|(namespace, objects)| objects.by_name.values().map(|fact| (&**namespace, fact)))
    }

    pub(super) fn is_complete_in(&self, namespace: &str) -> bool {
        match &self.coverage {
            Coverage::Everywhere => true,
            Coverage::Namespaces(listed) => listed.iter().any(|name| name == namespace),
            Coverage::Partial | Coverage::Stale | Coverage::NotInstalled => false,
        }
    }
}

/// Names one of a store's tables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TableId {
    Fact(FactId),
    /// The jobs of the kind with this name.
    Jobs(&'static str),
    /// The objects of the kind with this name that stand between a job and its pods.
    Links(&'static str),
}

impl From<FactId> for TableId {
    fn from(fact: FactId) -> Self {
        Self::Fact(fact)
    }
}

#[derive(Clone)]
pub struct Store {
    tables: Vec<Arc<Table>>,
    /// The jobs that `why` may be asked about, by the name of their kind.
    jobs: BTreeMap<&'static str, Arc<Table>>,
    links: BTreeMap<&'static str, Arc<Table>>,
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
            jobs: BTreeMap::new(),
            links: BTreeMap::new(),
            is_stale: false,
            is_a_bare_dump: false,
            is_untouched: true,
            unread: Arc::default(),
        }
    }
}

impl Store {
    pub(super) fn table(&self, id: impl Into<TableId>) -> Option<&Table> {
        let table = match id.into() {
            TableId::Fact(fact) => self.tables.get(fact.0),
            TableId::Jobs(kind) => self.jobs.get(kind),
            TableId::Links(kind) => self.links.get(kind),
        };
        table.map(Arc::as_ref)
    }

    fn table_to_change(&mut self, id: TableId) -> Option<&mut Arc<Table>> {
        match id {
            TableId::Fact(fact) => {
                self.is_untouched = false;
                self.tables.get_mut(fact.0)
            }
            TableId::Jobs(kind) => Some(self.jobs.entry(kind).or_default()),
            TableId::Links(kind) => Some(self.links.entry(kind).or_default()),
        }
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

    pub fn replace(&mut self, id: impl Into<TableId>, table: Table) {
        if let Some(old) = self.table_to_change(id.into()) {
            *old = Arc::new(table);
        }
    }

    pub fn get(&self, id: TableId, namespace: &str, name: &str) -> Option<&Stored> {
        self.table(id)?.get(namespace, name)
    }

    /// Every object of the kind, with its namespace.
    pub fn objects(&self, fact: FactId) -> impl Iterator<Item = (&str, &Stored)> {
        self.table(fact).into_iter().flat_map(Table::everywhere)
    }

    pub fn insert(&mut self, id: impl Into<TableId>, namespace: &str, name: &str, object: Stored) {
        self.change(id.into(), |table| table.insert(namespace, name, object));
    }

    /// Keeps what one kind of fact takes from an object. If that is namespaced and names no namespace, it is in `home`.
    pub fn read_into(&mut self, fact: FactId, object: Field<'_>, home: &str) {
        let Some(declaration) = fact.declaration() else { return };
        let metadata = object.get("metadata");
        let is_namespaced = declaration.source.kind.is_namespaced;
        let namespace = if is_namespaced { metadata.get("namespace").text_or(home) } else { "" };
        self.insert(fact, namespace, metadata.get("name").text(), (declaration.read)(namespace, object));
    }

    pub fn add_job(&mut self, kind: Kind, object: Field<'_>, home: &str) {
        let namespace = object.get("metadata").get("namespace").text_or(home);
        let name = object.get("metadata").get("name").text();
        self.insert(TableId::Jobs(kind.name), namespace, name, Arc::new(StoredJob::read(kind, object)));
    }

    /// Keeps only who owns the object, if anything does.
    pub fn add_link(&mut self, kind: Kind, object: Field<'_>, home: &str) {
        let metadata = object.get("metadata");
        let (namespace, name) = (metadata.get("namespace").text_or(home), metadata.get("name").text());
        if let Some(link) = OwnerLink::read(object) {
            self.insert(TableId::Links(kind.name), namespace, name, Arc::new(link));
        }
    }

    /// Those that the object with this uid owns.
    pub fn links<'s>(&'s self, namespace: &str, uid: &str) -> impl Iterator<Item = &'s OwnerLink> {
        let owned = self.links.values().filter_map(move |table| table.objects(namespace)?.by_parent.get(uid));
        owned.flat_map(BTreeMap::values).filter_map(|link| link.downcast_ref())
    }

    pub fn link(&self, namespace: &str, kind: &str, name: &str) -> Option<&OwnerLink> {
        self.links.get(kind)?.get(namespace, name)?.downcast_ref()
    }

    /// Every job with its namespace.
    pub fn jobs(&self) -> impl Iterator<Item = (&str, &StoredJob)> {
        let jobs = self.jobs.values().flat_map(|table| table.everywhere());
        jobs.filter_map(|(namespace, job)| Some((namespace, job.downcast_ref()?)))
    }

    pub fn job(&self, namespace: &str, kind: &str, name: &str) -> Option<&StoredJob> {
        self.jobs.get(kind)?.get(namespace, name)?.downcast_ref()
    }

    pub fn remove(&mut self, id: TableId, namespace: &str, name: &str) {
        self.change(id, |table| table.remove(namespace, name));
    }

    pub fn cover(&mut self, id: impl Into<TableId>, coverage: Coverage) {
        let id = id.into();
        if self.table(id).is_some_and(|table| table.coverage != coverage) {
            self.change(id, |table| table.coverage = coverage);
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

    fn change(&mut self, id: TableId, change: impl FnOnce(&mut Table)) {
        if let Some(table) = self.table_to_change(id) {
            change(Arc::make_mut(table));
        }
    }
}
