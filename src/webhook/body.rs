//! Reading a request body within the limits on size, time and bytes in flight.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use tokio::sync::Notify;

use super::limits::{BODY_TIME, LARGE_BODY, MAX_BODY, MEMORY_WAIT, PROGRESS, REQUEST_OVERHEAD, in_flight_ceiling};
use crate::runtime::http::connection_slots::Caller;
use crate::runtime::http::limits::{QUIET_TIME, RETRY_TIME};

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the body is larger than {} MiB", MAX_BODY >> 20)]
    TooLarge,
    #[error("the body did not arrive within {BODY_TIME:?}")]
    TooSlow,
    #[error("the body did not arrive, and jobgate is too busy to wait for it")]
    Stalled,
    #[error("jobgate is receiving too much data; try again")]
    Busy,
    #[error("the body is incomplete: {0}")]
    Broken(axum::Error),
}

impl Refusal {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow | Self::Stalled => StatusCode::REQUEST_TIMEOUT,
            Self::Busy => StatusCode::SERVICE_UNAVAILABLE,
            Self::Broken(_) => StatusCode::BAD_REQUEST,
        }
    }
}

/// The allocator keeps freed memory for a second, in which a burst of large reviews could pass any limit.
pub fn return_freed_memory() {
    // It skips the work if another thread is already at it.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _alone = ONE_AT_A_TIME.lock();
    mimalloc::collect(true);
}

/// Counts bytes as they arrive, not as they are announced, so that a stalled upload reserves nothing.
#[derive(Default)]
pub struct BodyBudget {
    used: AtomicUsize,
    /// Tells stalled uploads that another needs their room.
    shortage: Notify,
}

/// A body, counted against the budget until it is dropped.
pub struct CountedBody {
    pub bytes: Vec<u8>,
    /// How much longer this request may wait for room.
    pub patience: Duration,
    counted: usize,
    budget: Arc<BodyBudget>,
}

impl Drop for CountedBody {
    fn drop(&mut self) {
        let is_large = self.bytes.capacity() > LARGE_BODY;
        self.bytes = Vec::new();
        if is_large {
            return_freed_memory();
        }
        self.budget.used.fetch_sub(self.counted, Relaxed);
    }
}

impl CountedBody {
    /// Counts `more` bytes of a body of `size`, waiting a moment if they do not fit.
    async fn count(&mut self, more: usize, size: usize) -> Result<(), Refusal> {
        let take = |used: usize| Some(used + more).filter(|total| *total <= in_flight_ceiling(size));
        while self.budget.used.fetch_update(Relaxed, Relaxed, take).is_err() {
            if self.patience.is_zero() {
                return Err(Refusal::Busy);
            }
            self.budget.shortage.notify_waiters();
            let paused = Instant::now();
            tokio::time::sleep(RETRY_TIME).await;
            self.patience = self.patience.saturating_sub(paused.elapsed());
        }
        self.counted += more;
        Ok(())
    }
}

impl BodyBudget {
    pub async fn read(self: &Arc<Self>, body: Body, caller: &Caller) -> Result<CountedBody, Refusal> {
        tokio::time::timeout(BODY_TIME, self.read_all(body, caller)).await.map_err(|_| Refusal::TooSlow)?
    }

    async fn read_all(self: &Arc<Self>, mut body: Body, caller: &Caller) -> Result<CountedBody, Refusal> {
        let announced =
            usize::try_from(body.size_hint().lower()).ok().filter(|size| *size <= MAX_BODY).ok_or(Refusal::TooLarge)?;
        let mut held = CountedBody { bytes: Vec::new(), patience: MEMORY_WAIT, counted: 0, budget: Arc::clone(self) };
        held.count(REQUEST_OVERHEAD, 0).await?;
        let mut progressed = Instant::now();
        while let Some(data) = self.next(&mut body, progressed).await? {
            let (before, size) = (held.bytes.len(), held.bytes.len() + data.len());
            if size > MAX_BODY {
                return Err(Refusal::TooLarge);
            }
            held.count(data.len(), size.max(announced)).await?;
            // Untouched capacity costs no memory, and growing by doubling would copy.
            held.bytes.reserve(announced.saturating_sub(before));
            held.bytes.extend_from_slice(&data);
            if size / PROGRESS > before / PROGRESS {
                progressed = Instant::now();
                caller.mark_active();
            }
        }
        Ok(held)
    }

    /// The next part of a body, unless it stalls while another request needs room.
    async fn next(&self, body: &mut Body, progressed: Instant) -> Result<Option<Bytes>, Refusal> {
        let mut frame = pin!(body.frame());
        loop {
            tokio::select! {
                biased;
                frame = &mut frame => {
                    let frame = frame.transpose().map_err(Refusal::Broken)?;
                    return Ok(frame.map(|frame| frame.into_data().unwrap_or_default()));
                }
                () = self.shortage.notified() => {}
            }
            if progressed.elapsed() >= QUIET_TIME {
                return Err(Refusal::Stalled);
            }
        }
    }
}
