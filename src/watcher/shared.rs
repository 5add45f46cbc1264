//! What the watcher's two loops share: one view of the cluster, and one way to write.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use kube::Client;
use kube::api::{Patch, PatchParams, PostParams};
use tokio::sync::watch::Receiver;

use super::metrics::Metrics;
use crate::announce::EventWrite;
use crate::api::KubeVersion;
use crate::api::kinds::{self, Kind};
use crate::cluster::lookup::{Error, within};
use crate::cluster::{Freshness, WatchedStore};
use crate::facts::event::WATCHER;
use crate::facts::{Store, Table};
use crate::runtime::config::LiveSettings;

/// Nothing can be said without these.
const ESSENTIAL: [Kind; 3] = [kinds::POD, kinds::JOB, kinds::CORE_EVENT];
/// After this long, it does without another kind whose watch is broken, as `why` would.
const OUTAGE: Duration = Duration::from_secs(60);
const WRITES_AT_ONCE: usize = 8;
const WRITE_TIME: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Shared {
    pub client: Client,
    pub store: WatchedStore,
    pub settings: LiveSettings,
    pub metrics: Metrics,
    pub is_leader: Receiver<bool>,
}

impl Shared {
    pub fn leads(&self) -> bool {
        *self.is_leader.borrow()
    }

    /// `None` while the facts cannot be relied on.
    pub fn view(&self) -> Option<(Store, Option<KubeVersion>)> {
        let watches = self.store.watches();
        let (store, version) = self.store.now();
        let mut store = Arc::unwrap_or_clone(store);
        for watch in watches {
            let Freshness::Stale(since) = watch.freshness else { continue };
            if ESSENTIAL.contains(&watch.kind) || (!watch.is_forbidden && since.elapsed() < OUTAGE) {
                return None;
            }
            store.mark_unread(watch.kind.plural, "its watch is broken");
            for table in watch.tables {
                store.replace(table, Table::default());
            }
        }
        Some((store, version))
    }

    /// Returns whether all went through. It gives up on the rest in an outage, or when it no longer leads.
    pub async fn send(&self, writes: Vec<EventWrite>) -> bool {
        let mut results = stream::iter(writes).map(|write| self.send_one(write)).buffer_unordered(WRITES_AT_ONCE);
        let mut are_all_sent = true;
        while let Some(result) = results.next().await {
            are_all_sent &= result.is_ok();
            if !self.leads() || result.is_err_and(|error| error.is_an_outage()) {
                return false;
            }
        }
        are_all_sent
    }

    async fn send_one(&self, write: EventWrite) -> Result<(), Error> {
        let EventWrite { namespace, name, is_new, body } = write;
        let (requests, field_manager) = (kinds::CORE_EVENT.requests(Some(&namespace)), Some(WATCHER.to_owned()));
        let request = if is_new {
            requests.create(&PostParams { field_manager, ..PostParams::default() }, body.to_string().into())?
        } else {
            requests.patch(&name, &PatchParams { field_manager, ..PatchParams::default() }, &Patch::Merge(&body))?
        };
        match within(WRITE_TIME, self.client.request_text(request)).await {
            Ok(_) => {
                self.metrics.count_write("written");
                tracing::debug!(namespace, name, "wrote an Event");
                Ok(())
            }
            // The store is a moment behind, and will show what is there.
            Err(Error::Refused { code: 404 | 409, .. }) => Ok(()),
            Err(error) => {
                self.metrics.count_write("failed");
                tracing::warn!(namespace, name, %error, "cannot write an Event");
                Err(error)
            }
        }
    }
}
