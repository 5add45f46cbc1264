//! A fixed number of slots for connections. When all are taken, a silent or idle caller gives way to a new one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::AbortHandle;
use tokio_util::task::TaskTracker;

use super::limits::RETRY_TIME;

/// What one connection has done to keep its slot.
pub struct Caller {
    accepted: Instant,
    /// From `accepted` to its last answer, or the last progress of a body.
    active_micros: AtomicU64,
    was_served: AtomicBool,
    verdicts_awaited: AtomicUsize,
}

/// Keeps a caller's slot until it is dropped.
pub struct VerdictGuard<'a>(&'a Caller);

impl Drop for VerdictGuard<'_> {
    fn drop(&mut self) {
        self.0.mark_active();
        self.0.verdicts_awaited.fetch_sub(1, Relaxed);
    }
}

impl Caller {
    fn new() -> Self {
        Self { accepted: Instant::now(), active_micros: 0.into(), was_served: false.into(), verdicts_awaited: 0.into() }
    }

    pub fn mark_active(&self) {
        self.active_micros.store(self.accepted.elapsed().as_micros() as u64, Relaxed);
    }

    pub fn mark_served(&self) {
        self.mark_active();
        self.was_served.store(true, Relaxed);
    }

    pub fn await_verdict(&self) -> VerdictGuard<'_> {
        self.verdicts_awaited.fetch_add(1, Relaxed);
        VerdictGuard(self)
    }

    fn standing(&self, now: Instant) -> Standing {
        let active = self.accepted + Duration::from_micros(self.active_micros.load(Relaxed));
        match now.saturating_duration_since(active) {
            _ if self.verdicts_awaited.load(Relaxed) > 0 => Standing::Busy,
            quiet if self.was_served.load(Relaxed) => Standing::Served(quiet),
            quiet => Standing::Unserved(quiet),
        }
    }
}

/// A caller's claim to its slot, with how long it has been quiet.
#[derive(Clone, Copy)]
enum Standing {
    Unserved(Duration),
    Served(Duration),
    Busy,
}

/// The index of the caller that gives way, if one does now.
fn weakest(standings: impl ExactSizeIterator<Item = Standing>, grace: Duration) -> Option<usize> {
    let slots = standings.len();
    let (mut unserved, mut served, mut newcomers) = (None, None, 0);
    for (index, standing) in standings.enumerate() {
        match standing {
            Standing::Unserved(quiet) if quiet < grace => newcomers += 1,
            Standing::Unserved(quiet) => unserved = unserved.max(Some((quiet, index))),
            Standing::Served(quiet) if quiet >= grace => served = served.max(Some((quiet, index))),
            Standing::Served(_) | Standing::Busy => {}
        }
    }
    // A crowd of newcomers may turn out silent, and must not first push out the API server's pool.
    let is_crowd = newcomers > slots / 4;
    unserved.or(served.filter(|_| !is_crowd)).map(|(_, index)| index)
}

pub struct ConnectionSlots {
    count: usize,
    grace: Duration,
    free: Arc<Semaphore>,
    holders: Vec<(Arc<Caller>, AbortHandle)>,
    /// Since when nobody has got a slot, so that a queue of callers waits once and not once each.
    full_since: Option<Instant>,
}

pub struct ConnectionSlot(#[expect(dead_code, reason = "held for its drop")] OwnedSemaphorePermit);

impl ConnectionSlots {
    /// A caller keeps its slot until it has been quiet for `grace`.
    pub fn new(count: usize, grace: Duration) -> Self {
        Self { count, grace, free: Arc::new(Semaphore::new(count)), holders: Vec::new(), full_since: None }
    }

    /// `None` if every holder stays active for longer than the grace.
    pub async fn take(&mut self) -> Option<ConnectionSlot> {
        loop {
            if let Some(permit) = self.free_or_shed().await {
                self.full_since = None;
                return Some(ConnectionSlot(permit));
            }
            if self.full_since.get_or_insert_with(Instant::now).elapsed() > self.grace * 2 {
                return None;
            }
            tokio::time::sleep(RETRY_TIME).await;
        }
    }

    async fn free_or_shed(&mut self) -> Option<OwnedSemaphorePermit> {
        if let Ok(permit) = Arc::clone(&self.free).try_acquire_owned() {
            return Some(permit);
        }
        self.forget_closed();
        let now = Instant::now();
        let index = weakest(self.holders.iter().map(|(caller, _)| caller.standing(now)), self.grace)?;
        self.holders.swap_remove(index).1.abort();
        tracing::debug!("closed an idle connection to make room for a new one");
        // Its socket closes as its slot is freed, so open files stay within the count.
        Arc::clone(&self.free).acquire_owned().await.ok()
    }

    /// Runs a connection in its slot, until it ends or has to give way.
    pub fn spawn<F>(&mut self, slot: ConnectionSlot, tasks: &TaskTracker, connection: impl FnOnce(Arc<Caller>) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        if self.holders.len() >= self.count * 2 {
            self.forget_closed();
        }
        let caller = Arc::new(Caller::new());
        // Boxed, so that a closed connection's state is freed while its handle is still listed.
        let connection = Box::pin(connection(Arc::clone(&caller)));
        let task = tasks.spawn(async move {
            connection.await;
            drop(slot);
        });
        self.holders.push((caller, task.abort_handle()));
    }

    fn forget_closed(&mut self) {
        self.holders.retain(|(_, task)| !task.is_finished());
    }
}

#[cfg(test)]
mod tests {
    use super::Standing::{Busy, Served, Unserved};
    use super::*;

    #[test]
    fn the_connection_with_the_weakest_claim_gives_way() {
        let [fresh, grace, long, longest] = [1, 2, 3, 4].map(Duration::from_secs);
        let weakest = |standings: [Standing; 4]| weakest(standings.into_iter(), grace);
        assert_eq!(weakest([Served(longest), Unserved(grace), Unserved(long), Busy]), Some(2));
        assert_eq!(weakest([Served(long), Served(longest), Unserved(fresh), Busy]), Some(1));
        assert_eq!(weakest([Served(longest), Unserved(fresh), Unserved(fresh), Busy]), None);
        assert_eq!(weakest([Served(fresh), Unserved(fresh), Busy, Busy]), None);
    }
}
