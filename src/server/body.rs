//! Reading a request body within the limits on size, time and bytes in flight.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;

use super::limits::{BODY_TIME, LARGE_BODY, MAX_BODY, in_flight_ceiling};

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the body is larger than {} MiB", MAX_BODY >> 20)]
    TooLarge,
    #[error("the body did not arrive within {BODY_TIME:?}")]
    TooSlow,
    #[error("too many bytes are in flight; try again")]
    Busy,
    #[error("the body was cut short: {0}")]
    Broken(axum::Error),
}

impl Refusal {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::Busy => StatusCode::SERVICE_UNAVAILABLE,
            Self::Broken(_) => StatusCode::BAD_REQUEST,
        }
    }
}

/// Counts bytes as they arrive, not as they are announced, so that a stalled upload reserves nothing.
#[derive(Default)]
pub struct Budget(AtomicUsize);

/// A body, counted against the budget until it is dropped.
pub struct Held<'a> {
    pub bytes: Vec<u8>,
    budget: &'a Budget,
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        let (len, is_large) = (self.bytes.len(), self.bytes.capacity() > LARGE_BODY);
        self.bytes = Vec::new();
        if is_large {
            // The allocator keeps freed memory for a second, in which a burst of large bodies could pass any limit.
            mimalloc::collect(true);
        }
        self.budget.0.fetch_sub(len, Relaxed);
    }
}

impl Budget {
    pub async fn read(&self, body: Body) -> Result<Held<'_>, Refusal> {
        tokio::time::timeout(BODY_TIME, self.read_all(body)).await.map_err(|_| Refusal::TooSlow)?
    }

    async fn read_all(&self, mut body: Body) -> Result<Held<'_>, Refusal> {
        let announced =
            usize::try_from(body.size_hint().lower()).ok().filter(|size| *size <= MAX_BODY).ok_or(Refusal::TooLarge)?;
        let mut held = Held { bytes: Vec::new(), budget: self };
        while let Some(frame) = body.frame().await {
            let Ok(data) = frame.map_err(Refusal::Broken)?.into_data() else { continue };
            let size = held.bytes.len() + data.len();
            if size > MAX_BODY {
                return Err(Refusal::TooLarge);
            }
            let ceiling = in_flight_ceiling(size.max(announced));
            let take = |used: usize| Some(used + data.len()).filter(|total| *total <= ceiling);
            self.0.fetch_update(Relaxed, Relaxed, take).map_err(|_| Refusal::Busy)?;
            // Untouched capacity costs no memory, and growing by doubling would copy.
            held.bytes.reserve(announced.saturating_sub(held.bytes.len()));
            held.bytes.extend_from_slice(&data);
        }
        Ok(held)
    }
}
