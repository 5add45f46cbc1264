//! Keeps a request thread free for `/mutate`, which every new pod waits for.
//!
//! A mutation costs what its body does. A validation also costs what the cluster does, which nothing bounds. Handing
//! each one to another thread would add two context switches to all the cheap ones. So they stay on the request
//! threads, and may occupy all but one.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{Semaphore, SemaphorePermit};

/// The longest that the sockets go unread while a thread is free to read them.
const NUDGE: Duration = Duration::from_millis(25);

pub struct ValidationSlots(Arc<Semaphore>);

impl ValidationSlots {
    /// For the runtime that it is called on.
    pub fn start() -> std::io::Result<Self> {
        let runtime = Handle::current();
        let count = runtime.metrics().num_workers().saturating_sub(1).max(1);
        let slots = Arc::new(Semaphore::new(count));
        let watched = Arc::downgrade(&slots);
        std::thread::Builder::new().name("nudge".into()).spawn(move || nudge(&runtime, &watched, count))?;
        Ok(Self(slots))
    }

    pub async fn take(&self) -> Slot<'_> {
        Slot { slots: Some(&self.0), permit: self.0.acquire().await.ok() }
    }
}

/// In tokio, the thread that reads the sockets goes on to run what they woke, and the idle ones sleep until they are
/// given a task. An empty task wakes one, which then takes over the sockets.
fn nudge(runtime: &Handle, slots: &Weak<Semaphore>, count: usize) {
    while let Some(free) = slots.upgrade().map(|slots| slots.available_permits()) {
        if free < count {
            runtime.spawn(async {});
        }
        std::thread::sleep(NUDGE);
    }
}

/// The right to keep a request thread busy. The default is for work that needs none.
#[derive(Default)]
pub struct Slot<'a> {
    slots: Option<&'a Semaphore>,
    permit: Option<SemaphorePermit<'a>>,
}

impl Slot<'_> {
    /// Lets another review have the slot until `wait` ends.
    pub async fn release_during<T>(&mut self, wait: impl Future<Output = T>) -> T {
        drop(self.permit.take());
        let result = wait.await;
        if let Some(slots) = self.slots {
            self.permit = slots.acquire().await.ok();
        }
        result
    }
}
