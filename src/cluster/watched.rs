//! A server's facts: one store, which a watch for each kind keeps current.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use kube::Client;
use tokio::sync::watch::Sender;

use super::Freshness;
use super::list::Scope;
use super::lookup::{self, Error, within};
use super::watch::{self, Event, Schedule, USUAL_SECONDS};
use crate::api::KubeVersion;
use crate::api::kinds::{self, Kind};
use crate::document::Document;
use crate::facts::{Change, Coverage, Store, Subscription, Table, TableId};

/// How often the API server is asked for a sign of life, and how long it has to give one.
const PULSE: Duration = Duration::from_secs(3);
/// How long the start waits for the first lists.
const HEAD_START: Duration = Duration::from_secs(2);
/// A watch is known to hang only when it does not end on time, and connections tend to hang together. So the watch on
/// nodes is kept short, as a canary for the rest.
const CANARY_SECONDS: Range<u32> = 3..4;
/// Catching up takes a second, or two if an earlier round is under way.
const CATCH_UP_TIME: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct WatchedStore {
    state: Arc<Mutex<State>>,
}

struct State {
    store: Arc<Store>,
    watches: Vec<WatchHealth>,
    version: Option<KubeVersion>,
    /// A watch on an API server that hangs stays open, and looks like a quiet cluster.
    silent_since: Option<Instant>,
    /// Asks every watch to catch up.
    catch_up: Sender<()>,
}

impl State {
    /// Relies on no watch until it has caught up on a new connection.
    fn distrust_watches(&mut self, since: Instant) {
        for watch in self.watches.iter_mut().filter(|watch| watch.freshness == Freshness::Current) {
            watch.freshness = Freshness::Stale(since);
            watch.cover(Arc::make_mut(&mut self.store), &Coverage::Stale);
        }
        self.catch_up.send_replace(());
    }
}

#[derive(Clone)]
pub struct WatchHealth {
    pub kind: Kind,
    pub tables: Vec<TableId>,
    pub freshness: Freshness,
    pub is_forbidden: bool,
    /// Every change before this moment is known to have arrived.
    caught_up_to: Option<Instant>,
}

impl WatchHealth {
    pub fn cover(&self, store: &mut Store, coverage: &Coverage) {
        for table in &self.tables {
            store.cover(*table, coverage.clone());
        }
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl WatchedStore {
    /// Starts the watches and gives them a moment. It does not fail: they keep trying.
    pub async fn start(
        client: &Client,
        subscriptions: Vec<Subscription>,
        on_change: impl Fn(Change) + Send + Sync + 'static,
    ) -> Self {
        let started = Instant::now();
        let state = State {
            store: Arc::default(),
            watches: Vec::new(),
            version: None,
            silent_since: Some(started),
            catch_up: Sender::new(()),
        };
        let state = Arc::new(Mutex::new(state));
        let on_change: Arc<dyn Fn(Change) + Send + Sync> = Arc::new(on_change);
        for (position, subscription) in subscriptions.into_iter().enumerate() {
            let (kind, scope) = (subscription.source.kind, Scope::for_source(&subscription.source, None));
            lock(&state).watches.push(WatchHealth {
                kind,
                tables: subscription.tables.iter().map(|(table, _)| *table).collect(),
                freshness: Freshness::Stale(started),
                is_forbidden: false,
                caught_up_to: None,
            });
            let mut filler = Filler {
                state: Arc::clone(&state),
                position,
                subscription,
                on_change: Arc::clone(&on_change),
                listing: None,
                has_complained: false,
                last_heard: started,
            };
            let seconds = if kind == kinds::NODE { CANARY_SECONDS } else { USUAL_SECONDS };
            let schedule = Schedule { seconds, catch_up: Some(lock(&state).catch_up.subscribe()) };
            tokio::spawn(watch::follow(client.clone(), kind, scope, schedule, move |event| filler.take(event)));
        }
        tokio::spawn(take_pulse(client.clone(), Arc::clone(&state)));

        let watched = Self { state };
        let is_loading = |watch: &WatchHealth| matches!(watch.freshness, Freshness::Stale(_)) && !watch.is_forbidden;
        while started.elapsed() < HEAD_START && watched.watches().iter().any(is_loading) {
            tokio::time::sleep(POLL).await;
        }
        watched
    }

    /// The facts as they are now, and the cluster's version.
    pub fn now(&self) -> (Arc<Store>, Option<KubeVersion>) {
        let state = lock(&self.state);
        let store =
            if state.silent_since.is_some() { Arc::new(state.store.gone_stale()) } else { Arc::clone(&state.store) };
        (store, state.version)
    }

    /// Waits for every change up to this call. Returns the working watches that could not show that in time.
    pub async fn catch_up(&self, time_allowed: Duration) -> Vec<WatchHealth> {
        let asked = Instant::now();
        lock(&self.state).catch_up.send_replace(());
        let behind = || -> Vec<WatchHealth> {
            let is_behind =
                |watch: &&WatchHealth| watch.freshness == Freshness::Current && watch.caught_up_to < Some(asked);
            lock(&self.state).watches.iter().filter(is_behind).cloned().collect()
        };
        while asked.elapsed() < time_allowed.min(CATCH_UP_TIME) && !behind().is_empty() {
            tokio::time::sleep(POLL).await;
        }
        behind()
    }

    pub fn watches(&self) -> Vec<WatchHealth> {
        let state = lock(&self.state);
        let given_the_pulse = |watch: &WatchHealth| {
            let freshness = match (watch.freshness, state.silent_since) {
                (Freshness::Stale(broken), Some(silent)) => Freshness::Stale(silent.min(broken)),
                (_, Some(silent)) => Freshness::Stale(silent),
                (freshness, None) => freshness,
            };
            WatchHealth { freshness, ..watch.clone() }
        };
        state.watches.iter().map(given_the_pulse).collect()
    }
}

/// Puts one watch's events into the store.
struct Filler {
    state: Arc<Mutex<State>>,
    /// Among the watches.
    position: usize,
    subscription: Subscription,
    on_change: Arc<dyn Fn(Change) + Send + Sync>,
    /// The tables of a listing that is under way, which replace the stored ones when they are whole.
    listing: Option<Vec<Table>>,
    has_complained: bool,
    last_heard: Instant,
}

impl Filler {
    fn take(&mut self, event: Event<'_>) {
        if !matches!(event, Event::Broken(_)) {
            self.last_heard = Instant::now();
        }
        let table_count = self.subscription.tables.len();
        match event {
            Event::Listing => self.listing = Some(vec![Table::default(); table_count]),
            Event::Applied(json) => self.apply(json, false),
            Event::Deleted(json) => self.apply(json, true),
            Event::Listed => {
                let tables = self.listing.take().unwrap_or_default();
                self.replace(tables);
                (self.on_change)(Change::Listed);
            }
            Event::Resumed => {
                self.has_complained = false;
                self.report(Coverage::Everywhere, false);
            }
            Event::CaughtUp(moment) => {
                if let Some(watch) = lock(&self.state).watches.get_mut(self.position) {
                    watch.caught_up_to = Some(moment);
                }
                self.take(Event::Resumed);
            }
            Event::NotInstalled => {
                self.replace(vec![Table::not_installed(); table_count]);
                self.report(Coverage::NotInstalled, false);
            }
            Event::Broken(error) => {
                self.complain(error);
                if matches!(error, Error::TimedOut(_)) {
                    self.report_hang();
                }
                self.report(Coverage::Stale, error.code() == Some(403));
            }
        }
    }

    fn replace(&self, tables: Vec<Table>) {
        let store = &mut lock(&self.state).store;
        for ((id, _), table) in self.subscription.tables.iter().zip(tables) {
            Arc::make_mut(store).replace(*id, table);
        }
    }

    fn apply(&mut self, json: &[u8], is_deleted: bool) {
        let document = match Document::parse(json) {
            Ok(document) => document,
            Err(error) => {
                return tracing::warn!(kind = self.subscription.source.kind.name, %error, "skipping an object");
            }
        };
        let metadata = document.root().get("metadata");
        let (namespace, name) = (metadata.get("namespace").text(), metadata.get("name").text());
        let kept = self.subscription.tables.iter().map(|(id, read)| (*id, read(namespace, document.root())));
        if let Some(tables) = &mut self.listing {
            for (table, object) in tables.iter_mut().zip(kept).filter_map(|(table, (_, object))| Some((table, object?)))
            {
                table.insert(namespace, name, object);
            }
            return;
        }
        for (id, object) in kept {
            let store = &mut lock(&self.state).store;
            let object = match (store.get(id, namespace, name).cloned(), object) {
                (None, None) => continue,
                // Most updates change nothing that is kept, and then nothing is copied.
                (Some(old), Some(new)) if !is_deleted && old.is_same(&*new) => continue,
                (_, Some(new)) if !is_deleted => {
                    Arc::make_mut(store).insert(id, namespace, name, Arc::clone(&new));
                    new
                }
                (_, Some(last)) | (Some(last), None) => {
                    Arc::make_mut(store).remove(id, namespace, name);
                    last
                }
            };
            (self.on_change)(Change::Object { namespace: namespace.to_owned(), object });
        }
    }

    /// Once for each time that the watch stops working.
    fn complain(&mut self, error: &Error) {
        let (kind, needed_for) = (self.subscription.source.kind.name, self.subscription.source.why);
        match error.code() {
            Some(404 | 410) => return,
            _ if self.has_complained => {}
            Some(403) => {
                tracing::warn!(kind, needed_for, %error, "no permission to read this kind, so the rules that need it are skipped")
            }
            _ => tracing::warn!(kind, %error, "the watch failed and will be retried"),
        }
        self.has_complained = true;
    }

    /// Only once for each hang, or one kind that never answers would keep all the others stale.
    fn report_hang(&self) {
        let mut state = lock(&self.state);
        if state.watches.get(self.position).is_some_and(|watch| watch.freshness == Freshness::Current) {
            state.distrust_watches(self.last_heard);
        }
    }

    fn report(&self, coverage: Coverage, is_forbidden: bool) {
        let State { watches, store, .. } = &mut *lock(&self.state);
        let Some(watch) = watches.get_mut(self.position) else { return };
        watch.is_forbidden = is_forbidden;
        watch.freshness = match (&coverage, watch.freshness) {
            (Coverage::Stale, Freshness::Stale(since)) => Freshness::Stale(since),
            (Coverage::Stale, _) => Freshness::Stale(Instant::now()),
            (Coverage::NotInstalled, _) => Freshness::NotInstalled,
            _ => Freshness::Current,
        };
        watch.cover(Arc::make_mut(store), &coverage);
    }
}

/// It asks for the version, because clusters are also upgraded under a running webhook.
async fn take_pulse(client: Client, state: Arc<Mutex<State>>) {
    loop {
        let asked = Instant::now();
        let answer = within(PULSE, lookup::version(&client)).await;
        {
            let mut state = lock(&state);
            match answer {
                Ok(version) => {
                    state.version = version;
                    state.silent_since = None;
                }
                // A refusal, such as a 429, is a sign of life too.
                Err(Error::Refused { .. }) => state.silent_since = None,
                Err(_) => {
                    state.silent_since.get_or_insert(asked);
                }
            }
        }
        tokio::time::sleep(PULSE).await;
    }
}
