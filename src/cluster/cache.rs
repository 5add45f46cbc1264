//! A watch that keeps, of each object, only what a reader function takes from it.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client};

use super::Raw;
use super::kinds::Kind;
use super::lookup::PAGE_SIZE;
use crate::field::Node;

const FIRST_RETRY: Duration = Duration::from_millis(500);
/// Also how soon a CRD that is installed later is noticed.
const LONGEST_RETRY: Duration = Duration::from_secs(5);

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

/// What to watch.
struct Source<T> {
    api: Api<Raw>,
    kind: Kind,
    config: watcher::Config,
    read: fn(Node<'_>) -> T,
}

impl<T: Send + Sync + 'static> Cache<T> {
    /// Watches every object of a kind.
    pub fn of_all(client: &Client, kind: Kind, read: fn(Node<'_>) -> T) -> Self {
        Self::notifying(client, kind, read, |_, _| {})
    }

    /// Watches every object of a kind, and calls `changed` with each one's old and new state.
    pub fn notifying(
        client: &Client,
        kind: Kind,
        read: fn(Node<'_>) -> T,
        changed: impl Fn(Option<&Arc<T>>, Option<&Arc<T>>) + Send + Sync + 'static,
    ) -> Self {
        let api = Api::all_with(client.clone(), &kind.resource());
        Self::start(Source { api, kind, config: watcher::Config::default().page_size(PAGE_SIZE), read }, changed)
    }

    /// Watches one object, which RBAC can grant by name.
    pub fn of_one(client: &Client, kind: Kind, namespace: Option<&str>, name: &str, read: fn(Node<'_>) -> T) -> Self {
        let api = match namespace {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace, &kind.resource()),
            None => Api::all_with(client.clone(), &kind.resource()),
        };
        let config = watcher::Config::default().fields(&format!("metadata.name={name}"));
        Self::start(Source { api, kind, config, read }, |_, _| {})
    }

    fn start(source: Source<T>, changed: impl Fn(Option<&Arc<T>>, Option<&Arc<T>>) + Send + Sync + 'static) -> Self {
        let state = State { freshness: Freshness::Stale(Instant::now()), listing: 0, by_namespace: HashMap::new() };
        let cache = Self(Arc::new(RwLock::new(state)));
        tokio::spawn(cache.clone().follow(source, changed));
        cache
    }

    /// Starts afresh after any error, because a resumed watch never says that it has recovered.
    async fn follow(self, source: Source<T>, changed: impl Fn(Option<&Arc<T>>, Option<&Arc<T>>)) {
        let mut delay = FIRST_RETRY;
        loop {
            let mut events = watcher::watcher(source.api.clone(), source.config.clone()).boxed();
            while let Some(event) = events.next().await {
                match event {
                    Ok(event) => {
                        delay = if matches!(event, Event::Apply(_)) { FIRST_RETRY } else { delay };
                        self.apply(event, &source, &changed);
                    }
                    Err(error) => {
                        self.broke(&error, source.kind, delay == FIRST_RETRY);
                        break;
                    }
                }
            }
            tokio::time::sleep(delay).await;
            delay = LONGEST_RETRY.min(delay * 2);
        }
    }

    /// `changed` runs under the lock, so that nobody sees an object gone before it has been told.
    fn apply(&self, event: Event<Raw>, source: &Source<T>, changed: &impl Fn(Option<&Arc<T>>, Option<&Arc<T>>)) {
        let key = |raw: Raw| (raw.metadata.namespace.unwrap_or_default(), raw.metadata.name.unwrap_or_default());
        match event {
            Event::Init => self.write().listing += 1,
            Event::InitApply(raw) | Event::Apply(raw) => {
                let object = match raw.parse() {
                    Ok(document) => Arc::new((source.read)(document.root())),
                    Err(error) => {
                        return tracing::warn!(kind = source.kind.name, name = raw.metadata.name, %error, "skipping an object");
                    }
                };
                let ((namespace, name), mut state) = (key(raw), self.write());
                let entry = (state.listing, Arc::clone(&object));
                let old = state.by_namespace.entry(namespace).or_default().insert(name, entry);
                changed(old.as_ref().map(|(_, old)| old), Some(&object));
            }
            Event::Delete(raw) => {
                // The last state may hold a result that no earlier event had.
                let last = raw.parse().ok().map(|document| Arc::new((source.read)(document.root())));
                let ((namespace, name), mut state) = (key(raw), self.write());
                state.by_namespace.get_mut(&namespace).and_then(|objects| objects.remove(&name));
                if state.by_namespace.get(&namespace).is_some_and(BTreeMap::is_empty) {
                    state.by_namespace.remove(&namespace);
                }
                changed(last.as_ref(), None);
            }
            Event::InitDone => {
                let mut state = self.write();
                let listing = state.listing;
                let unlisted = state
                    .by_namespace
                    .values_mut()
                    .flat_map(|objects| objects.extract_if(.., |_, (seen, _)| *seen != listing));
                let gone: Vec<Arc<T>> = unlisted.map(|(_, (_, object))| object).collect();
                state.freshness = Freshness::Current;
                gone.iter().for_each(|object| changed(Some(object), None));
            }
        }
    }

    fn broke(&self, error: &watcher::Error, kind: Kind, is_first_failure: bool) {
        use watcher::Error::{InitialListFailed, WatchError, WatchStartFailed};
        let mut state = self.write();
        if matches!(error, InitialListFailed(kube::Error::Api(status)) | WatchStartFailed(kube::Error::Api(status)) if status.code == 404)
        {
            state.by_namespace.clear();
            state.freshness = Freshness::NotInstalled;
            return;
        }
        if is_first_failure || state.freshness == Freshness::Current {
            let error = match error {
                InitialListFailed(kube::Error::Api(status))
                | WatchStartFailed(kube::Error::Api(status))
                | WatchError(status) => status.message.clone(),
                other => other.to_string(),
            };
            tracing::warn!(kind = kind.name, error, "the watch failed and will be retried");
        }
        if !matches!(state.freshness, Freshness::Stale(_)) {
            state.freshness = Freshness::Stale(Instant::now());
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
