//! The loop that records failed attempts. It is apart from the diagnoses, because a failed pod's log is soon gone.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use tokio::sync::mpsc::UnboundedReceiver;

use super::shared::Shared;
use crate::announce::PendingAttempts;
use crate::api::Timestamp;
use crate::cluster::log;
use crate::cluster::lookup::within;
use crate::facts::{Change, Facts, LookUpMode};
use crate::why::LogSource;
use crate::why::error_line::SEARCHED_LINES;

/// Lets the failures of one moment arrive together.
const TICK: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(5);
const LOGS_AT_ONCE: usize = 8;
const LOG_TIME: Duration = Duration::from_secs(5);

/// A standby collects failures too, so that none is lost while the Lease changes hands.
pub async fn run(shared: Shared, mut changes: UnboundedReceiver<Change>, reads_logs: bool) {
    let mut pending = PendingAttempts::default();
    let mut next_write = Instant::now();
    loop {
        tokio::time::sleep(TICK).await;
        let changes: Vec<Change> = std::iter::from_fn(|| changes.try_recv().ok()).collect();
        let (now, view) = (Timestamp::now(), shared.view());
        pending.note(&changes, &shared.store.now().0, now);
        let Some((store, version)) = view else { continue };
        pending.reconcile(&store, &Facts::new(&store, LookUpMode::Nobody, version, now));
        if !shared.leads() {
            continue;
        }
        if reads_logs {
            read_logs(&shared, &mut pending).await;
        }
        if Instant::now() >= next_write {
            let writes = pending.writes(&store, &Facts::new(&store, LookUpMode::Nobody, version, now));
            drop(store);
            if !shared.send(writes).await {
                next_write = Instant::now() + RETRY;
            }
        }
    }
}

async fn read_logs(shared: &Shared, pending: &mut PendingAttempts) {
    let reads = stream::iter(pending.wanted_logs()).for_each_concurrent(LOGS_AT_ONCE, |wanted| async move {
        let LogSource { pod, container, is_previous } = &wanted.source;
        let read = log::tail(&shared.client, wanted.namespace, pod, container, *is_previous, SEARCHED_LINES);
        match within(LOG_TIME, read).await {
            Ok(text) => wanted.keep_one_line(&text),
            Err(error) => tracing::info!(namespace = wanted.namespace, pod, %error, "cannot read a failed pod's log"),
        }
    });
    reads.await;
}
