//! A server's facts: one store, which a watch for each kind keeps current.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use kube::Client;
use tokio::sync::watch::Sender;

use super::list::Scope;
use super::lookup::{self, Error, within};
use super::watch::{self, Event, Schedule, USUAL_SECONDS};
use super::{Asker, Freshness};
use crate::api::{KubeVersion, kinds};
use crate::document::Document;
use crate::facts::{Coverage, Declaration, FactId, Source, Store, Stored, Table};
use crate::policy::Settings;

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

pub struct Cluster {
    pub asker: Asker,
    state: Arc<Mutex<State>>,
}

struct State {
    store: Arc<Store>,
    watches: BTreeMap<FactId, WatchHealth>,
    version: Option<KubeVersion>,
    /// A watch on an API server that hangs stays open, and looks like a quiet cluster.
    silent_since: Option<Instant>,
    /// Asks every watch to catch up.
    catch_up: Sender<()>,
}

impl State {
    /// Relies on no watch until it has caught up on a new connection.
    fn distrust_watches(&mut self, since: Instant) {
        for (fact, watch) in self.watches.iter_mut().filter(|(_, watch)| watch.freshness == Freshness::Current) {
            watch.freshness = Freshness::Stale(since);
            Arc::make_mut(&mut self.store).cover(*fact, Coverage::Stale);
        }
        self.catch_up.send_replace(());
    }
}

#[derive(Clone, Copy)]
pub struct WatchHealth {
    pub kind: &'static str,
    pub freshness: Freshness,
    pub is_forbidden: bool,
    /// Every change before this moment is known to have arrived.
    caught_up_to: Option<Instant>,
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cluster {
    /// Starts the watches and gives them a moment. It does not fail: they keep trying.
    pub async fn watch(client: Client, settings: &Settings, lookup_timeout: Duration) -> Self {
        let started = Instant::now();
        let state = State {
            store: Arc::default(),
            watches: BTreeMap::new(),
            version: None,
            silent_since: Some(started),
            catch_up: Sender::new(()),
        };
        let state = Arc::new(Mutex::new(state));
        let is_wanted = |source: &Source| source.is_watched() && settings.preflight.allows(source);
        for (fact, declaration) in FactId::all().filter(|(_, declaration)| is_wanted(&declaration.source)) {
            let kind = declaration.source.kind;
            let health = WatchHealth {
                kind: kind.name,
                freshness: Freshness::Stale(started),
                is_forbidden: false,
                caught_up_to: None,
            };
            lock(&state).watches.insert(fact, health);
            let mut filler = Filler {
                state: Arc::clone(&state),
                fact,
                declaration,
                listing: None,
                has_complained: false,
                last_heard: started,
            };
            let scope = Scope::for_source(&declaration.source, None);
            let seconds = if kind == kinds::NODE { CANARY_SECONDS } else { USUAL_SECONDS };
            let schedule = Schedule { seconds, catch_up: Some(lock(&state).catch_up.subscribe()) };
            tokio::spawn(watch::follow(client.clone(), kind, scope, schedule, move |event| filler.take(event)));
        }
        tokio::spawn(take_pulse(client.clone(), Arc::clone(&state)));

        let cluster = Self { asker: Asker::new(client, lookup_timeout), state };
        let is_loading = |watch: &WatchHealth| matches!(watch.freshness, Freshness::Stale(_)) && !watch.is_forbidden;
        while started.elapsed() < HEAD_START && cluster.watches().iter().any(is_loading) {
            tokio::time::sleep(POLL).await;
        }
        cluster
    }

    /// The facts as they are now, and the cluster's version.
    pub fn now(&self) -> (Arc<Store>, Option<KubeVersion>) {
        let state = lock(&self.state);
        let store =
            if state.silent_since.is_some() { Arc::new(state.store.gone_stale()) } else { Arc::clone(&state.store) };
        (store, state.version)
    }

    /// The facts with every change up to this call. A kind whose watch cannot show that in time is stale in them.
    pub async fn catch_up(&self, time_allowed: Duration) -> Store {
        let asked = Instant::now();
        lock(&self.state).catch_up.send_replace(());
        let behind = || -> Vec<FactId> {
            let is_behind =
                |watch: &WatchHealth| watch.freshness == Freshness::Current && watch.caught_up_to < Some(asked);
            lock(&self.state).watches.iter().filter(|(_, watch)| is_behind(watch)).map(|(fact, _)| *fact).collect()
        };
        while asked.elapsed() < time_allowed.min(CATCH_UP_TIME) && !behind().is_empty() {
            tokio::time::sleep(POLL).await;
        }
        let behind = behind();
        let mut store = Arc::unwrap_or_clone(self.now().0);
        for fact in behind {
            store.cover(fact, Coverage::Stale);
        }
        store
    }

    pub fn watches(&self) -> Vec<WatchHealth> {
        let state = lock(&self.state);
        let given_the_pulse = |watch: &WatchHealth| {
            let freshness = match (watch.freshness, state.silent_since) {
                (Freshness::Stale(broken), Some(silent)) => Freshness::Stale(silent.min(broken)),
                (_, Some(silent)) => Freshness::Stale(silent),
                (freshness, None) => freshness,
            };
            WatchHealth { freshness, ..*watch }
        };
        state.watches.values().map(given_the_pulse).collect()
    }
}

/// Puts one watch's events into the store.
struct Filler {
    state: Arc<Mutex<State>>,
    fact: FactId,
    declaration: &'static Declaration,
    /// The table of a listing that is under way, which replaces the stored one when it is whole.
    listing: Option<Table>,
    has_complained: bool,
    last_heard: Instant,
}

impl Filler {
    fn take(&mut self, event: Event<'_>) {
        let fact = self.fact;
        if !matches!(event, Event::Broken(_)) {
            self.last_heard = Instant::now();
        }
        match event {
            Event::Listing => self.listing = Some(Table::default()),
            Event::Applied(json) => self.apply(json),
            Event::Deleted(json) => {
                if let Some((namespace, name, _)) = self.read(json) {
                    Arc::make_mut(&mut lock(&self.state).store).remove(fact, &namespace, &name);
                }
            }
            Event::Listed => {
                let table = self.listing.take().unwrap_or_default();
                Arc::make_mut(&mut lock(&self.state).store).replace(fact, table);
            }
            Event::Resumed => {
                self.has_complained = false;
                self.report(Coverage::Everywhere, false);
            }
            Event::CaughtUp(moment) => {
                lock(&self.state).watches.entry(fact).and_modify(|watch| watch.caught_up_to = Some(moment));
                self.take(Event::Resumed);
            }
            Event::NotInstalled => {
                Arc::make_mut(&mut lock(&self.state).store).replace(fact, Table::not_installed());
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

    fn apply(&mut self, json: &[u8]) {
        let Some((namespace, name, object)) = self.read(json) else { return };
        if let Some(table) = &mut self.listing {
            table.insert(&namespace, &name, object);
            return;
        }
        let store = &mut lock(&self.state).store;
        if !store.has(self.fact, &namespace, &name, &object) {
            Arc::make_mut(store).insert(self.fact, &namespace, &name, object);
        }
    }

    fn read(&self, json: &[u8]) -> Option<(String, String, Stored)> {
        let kind = self.declaration.source.kind.name;
        let document =
            Document::parse(json).inspect_err(|error| tracing::warn!(kind, %error, "skipping an object")).ok()?;
        let metadata = document.root().get("metadata");
        let (namespace, name) = (metadata.get("namespace").text(), metadata.get("name").text());
        Some((namespace.to_owned(), name.to_owned(), (self.declaration.read)(namespace, document.root())))
    }

    /// Once for each time that the watch stops working.
    fn complain(&mut self, error: &Error) {
        let (kind, needed_for) = (self.declaration.source.kind.name, self.declaration.source.why);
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
        if state.watches.get(&self.fact).is_some_and(|watch| watch.freshness == Freshness::Current) {
            state.distrust_watches(self.last_heard);
        }
    }

    fn report(&self, coverage: Coverage, is_forbidden: bool) {
        let mut state = lock(&self.state);
        if let Some(watch) = state.watches.get_mut(&self.fact) {
            watch.is_forbidden = is_forbidden;
            watch.freshness = match (&coverage, watch.freshness) {
                (Coverage::Stale, Freshness::Stale(since)) => Freshness::Stale(since),
                (Coverage::Stale, _) => Freshness::Stale(Instant::now()),
                (Coverage::NotInstalled, _) => Freshness::NotInstalled,
                _ => Freshness::Current,
            };
        }
        Arc::make_mut(&mut state.store).cover(self.fact, coverage);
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
