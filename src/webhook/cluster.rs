//! The webhook's view of its cluster: the facts that the rules need, and a way to ask about the rest.

use std::sync::Arc;
use std::time::Duration;

use kube::Client;

use crate::cluster::{Asker, WatchedStore};
use crate::facts::{Coverage, FactId, Store, Subscription};
use crate::policy::Settings;

pub struct Cluster {
    pub asker: Asker,
    pub store: WatchedStore,
}

impl Cluster {
    pub async fn watch(client: Client, settings: &Settings, lookup_timeout: Duration) -> Self {
        let sources = FactId::all().map(|(fact, declaration)| (fact, declaration.source));
        let wanted = sources.filter(|(_, source)| source.is_watched() && settings.preflight.allows(source));
        let subscriptions = wanted.map(|(fact, source)| Subscription::new(source, &[fact])).collect();
        let store = WatchedStore::start(&client, subscriptions, drop).await;
        Self { asker: Asker::new(client, lookup_timeout), store }
    }

    /// The facts with every change up to this call. A kind whose watch cannot show that in time is stale in them.
    pub async fn catch_up(&self, time_allowed: Duration) -> Store {
        let behind = self.store.catch_up(time_allowed).await;
        let mut store = Arc::unwrap_or_clone(self.store.now().0);
        for watch in behind {
            watch.cover(&mut store, &Coverage::Stale);
        }
        store
    }
}
