//! A watch for what acts on changes: the reconciler and the certificates. It keeps, of each object, only what a reader
//! function takes from it.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Instant;

use kube::Client;

use super::list::Scope;
use super::watch::{self, Event, Schedule};
use crate::api::kinds::Kind;
use crate::document::{Document, Field};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// The watch has been broken, or not yet started, since this moment.
    Stale(Instant),
    /// The cluster does not serve this kind.
    NotInstalled,
    Current,
}

struct State<T> {
    freshness: Freshness,
    /// Counts full listings. An object that the latest one did not touch is gone.
    listing: u64,
    by_namespace: HashMap<String, BTreeMap<String, (u64, Arc<T>)>>,
}

pub struct Cache<T>(Arc<RwLock<State<T>>>);

impl<T> Clone for Cache<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: Send + Sync + 'static> Cache<T> {
    /// Watches every object of a kind.
    pub fn watch_all(client: &Client, kind: Kind, read: fn(Field<'_>) -> T) -> Self {
        Self::notifying(client, kind, read, |_, _| {})
    }

    /// Watches every object of a kind, and calls `changed` with each one's old and new state.
    pub fn notifying(
        client: &Client,
        kind: Kind,
        read: fn(Field<'_>) -> T,
        changed: impl Fn(Option<&Arc<T>>, Option<&Arc<T>>) + Send + Sync + 'static,
    ) -> Self {
        Self::start(client, kind, Scope::default(), read, changed)
    }

    /// Watches one object, which RBAC can grant by name.
    pub fn watch_one(
        client: &Client,
        kind: Kind,
        namespace: Option<&str>,
        name: &str,
        read: fn(Field<'_>) -> T,
    ) -> Self {
        let fields = Some(format!("metadata.name={name}"));
        let scope = Scope { namespace: namespace.map(str::to_owned), fields, ..Scope::default() };
        Self::start(client, kind, scope, read, |_, _| {})
    }

    fn start(
        client: &Client,
        kind: Kind,
        scope: Scope,
        read: fn(Field<'_>) -> T,
        changed: impl Fn(Option<&Arc<T>>, Option<&Arc<T>>) + Send + Sync + 'static,
    ) -> Self {
        let state = State { freshness: Freshness::Stale(Instant::now()), listing: 0, by_namespace: HashMap::new() };
        let cache = Self(Arc::new(RwLock::new(state)));
        let (filled, mut has_complained) = (cache.clone(), false);
        tokio::spawn(watch::follow(client.clone(), kind, scope, Schedule::default(), move |event| {
            match &event {
                Event::Broken(error) if !has_complained && !matches!(error.code(), Some(404 | 410)) => {
                    tracing::warn!(kind = kind.name, %error, "the watch failed and will be retried");
                    has_complained = true;
                }
                Event::Resumed | Event::CaughtUp(_) => has_complained = false,
                _ => {}
            }
            filled.apply(event, kind, read, &changed);
        }));
        cache
    }

    /// `changed` runs under the lock, so that nobody sees an object gone before it has been told.
    fn apply(
        &self,
        event: Event<'_>,
        kind: Kind,
        read: fn(Field<'_>) -> T,
        changed: &impl Fn(Option<&Arc<T>>, Option<&Arc<T>>),
    ) {
        let trimmed = |json: &[u8]| {
            let document = Document::parse(json);
            let document =
                document.inspect_err(|error| tracing::warn!(kind = kind.name, %error, "skipping an object")).ok()?;
            let metadata = document.root().get("metadata");
            let (namespace, name) = (metadata.get("namespace").text(), metadata.get("name").text());
            Some((namespace.to_owned(), name.to_owned(), Arc::new(read(document.root()))))
        };
        match event {
            Event::Listing => self.write().listing += 1,
            Event::Applied(json) => {
                let Some((namespace, name, object)) = trimmed(json) else { return };
                let mut state = self.write();
                let entry = (state.listing, Arc::clone(&object));
                let old = state.by_namespace.entry(namespace).or_default().insert(name, entry);
                changed(old.as_ref().map(|(_, old)| old), Some(&object));
            }
            Event::Deleted(json) => {
                // The last state may hold a result that no earlier event had.
                let Some((namespace, name, last)) = trimmed(json) else { return };
                let mut state = self.write();
                state.by_namespace.get_mut(&namespace).and_then(|objects| objects.remove(&name));
                if state.by_namespace.get(&namespace).is_some_and(BTreeMap::is_empty) {
                    state.by_namespace.remove(&namespace);
                }
                changed(Some(&last), None);
            }
            Event::Listed => {
                let mut state = self.write();
                let listing = state.listing;
                let unlisted = state
                    .by_namespace
                    .values_mut()
                    .flat_map(|objects| objects.extract_if(.., |_, (seen, _)| *seen != listing));
                let gone: Vec<Arc<T>> = unlisted.map(|(_, (_, object))| object).collect();
                gone.iter().for_each(|object| changed(Some(object), None));
            }
            Event::Resumed | Event::CaughtUp(_) => self.write().freshness = Freshness::Current,
            Event::NotInstalled => {
                let mut state = self.write();
                state.by_namespace.clear();
                state.freshness = Freshness::NotInstalled;
            }
            Event::Broken(_) => {
                let mut state = self.write();
                if !matches!(state.freshness, Freshness::Stale(_)) {
                    state.freshness = Freshness::Stale(Instant::now());
                }
            }
        }
    }
}

impl<T> Cache<T> {
    pub fn freshness(&self) -> Freshness {
        self.read().freshness
    }

    /// The last known objects of a namespace, by name. Cluster-wide kinds are in the namespace `""`.
    pub fn last_known(&self, namespace: &str) -> Vec<Arc<T>> {
        self.read()
            .by_namespace
            .get(namespace)
            .into_iter()
            .flat_map(BTreeMap::values)
            .map(|(_, object)| Arc::clone(object))
            .collect()
    }

    pub fn everywhere(&self) -> Vec<Arc<T>> {
        self.read().by_namespace.values().flat_map(BTreeMap::values).map(|(_, object)| Arc::clone(object)).collect()
    }

    /// The objects of a namespace, if the watch is working.
    pub fn current(&self, namespace: &str) -> Option<Vec<Arc<T>>> {
        (self.freshness() == Freshness::Current).then(|| self.last_known(namespace))
    }

    fn read(&self) -> RwLockReadGuard<'_, State<T>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, State<T>> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}
