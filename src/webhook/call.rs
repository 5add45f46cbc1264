//! One call of a webhook, and its deadline.

use std::time::{Duration, Instant};

use tokio::time::timeout_at;

use super::unjudged::Unjudged;
use crate::admission::Stage;

#[derive(Clone, Copy)]
pub struct Call {
    pub stage: Stage,
    pub started: Instant,
    pub time_allowed: Duration,
    pub is_http2: bool,
}

impl Call {
    pub async fn until_deadline<T>(self, work: impl Future<Output = T>) -> Result<T, Unjudged> {
        let deadline = self.started + self.time_allowed;
        timeout_at(deadline.into(), work).await.map_err(|_| Unjudged::Late(self.time_allowed))
    }

    /// The time taken so far, if the deadline has not passed.
    pub fn elapsed(self) -> Result<Duration, Unjudged> {
        let elapsed = self.started.elapsed();
        if elapsed < self.time_allowed { Ok(elapsed) } else { Err(Unjudged::Late(self.time_allowed)) }
    }

    pub fn time_left(self) -> Duration {
        self.time_allowed.saturating_sub(self.started.elapsed())
    }
}
