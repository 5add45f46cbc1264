//! The threads for reviews that are too big for a request thread.
//!
//! Those of real jobs share a few, since each new thread would bring a heap of its own. A heavier one gets a thread to
//! itself, so that they do not wait behind it.

use tokio::runtime::{Handle, Runtime};
use tokio::task::{JoinError, spawn_blocking};

use super::memory_budget::Reservation;
use crate::runtime::process;

pub struct BlockingPool(Option<Runtime>);

impl BlockingPool {
    pub fn start() -> std::io::Result<Self> {
        Ok(Self(Some(process::threads(process::thread_count())?)))
    }

    /// The work cannot be stopped, so it keeps its turn even if nobody waits for it.
    pub async fn run<T: Send + 'static>(
        &self,
        reservation: Reservation,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Result<T, JoinError> {
        let shared = self.0.as_ref().filter(|_| !reservation.is_heavy());
        let work = async move {
            let _reservation = reservation;
            work.await
        };
        match shared {
            Some(threads) => threads.spawn(work).await,
            None => spawn_blocking(move || Handle::current().block_on(work)).await,
        }
    }
}

impl Drop for BlockingPool {
    /// A runtime's own drop blocks, which a task may not.
    fn drop(&mut self) {
        if let Some(threads) = self.0.take() {
            threads.shutdown_background();
        }
    }
}
