//! The loop that diagnoses jobs, and announces those that are stuck.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedReceiver;

use super::shared::Shared;
use crate::announce::{EventWrite, Tracker, Verdict};
use crate::api::{SignedDuration, Timestamp};
use crate::facts::Change;
use crate::why::Context;

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// A round is followed by a pause this many times as long, which bounds its share of a core.
const PAUSE_FACTOR: u32 = 9;
const CATCH_UP_TIME: Duration = Duration::from_secs(4);
const RETRY: SignedDuration = SignedDuration::from_secs(10);

struct VerdictLoop {
    shared: Shared,
    changes: UnboundedReceiver<Change>,
    tracker: Tracker,
    /// The time spent on diagnoses since the last pause.
    worked: Duration,
}

pub async fn run(shared: Shared, changes: UnboundedReceiver<Change>) {
    let mut state = VerdictLoop { shared, changes, tracker: Tracker::default(), worked: Duration::ZERO };
    loop {
        let writes = state.round().await;
        state.shared.metrics.publish(state.tracker.unhealthy_jobs());
        let are_all_sent = state.shared.send(writes).await;
        let pause = if are_all_sent { std::mem::take(&mut state.worked) * PAUSE_FACTOR } else { LONGEST_PAUSE };
        tokio::time::sleep(pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
    }
}

impl VerdictLoop {
    /// Watches lag behind each other, and one may hang. So an alarm counts only if it holds once all have caught up.
    async fn round(&mut self) -> Vec<EventWrite> {
        let (mut writes, suspects) = self.diagnose_and_accept(&HashSet::new());
        if !suspects.is_empty() && self.shared.store.catch_up(CATCH_UP_TIME).await.is_empty() {
            writes.extend(self.diagnose_and_accept(&suspects).0);
        }
        writes
    }

    /// Returns the writes that are due, and the uids of the jobs whose alarm has yet to be confirmed.
    fn diagnose_and_accept(&mut self, confirmable: &HashSet<String>) -> (Vec<EventWrite>, HashSet<String>) {
        let (mut writes, mut suspects) = (Vec::new(), HashSet::new());
        for verdict in self.diagnose() {
            if self.tracker.is_an_alarm(&verdict) && !confirmable.contains(&verdict.uid) {
                suspects.insert(verdict.uid.clone());
                self.tracker.reject(verdict);
            } else {
                writes.extend(self.tracker.accept(verdict, RETRY));
            }
        }
        (writes, suspects)
    }

    fn diagnose(&mut self) -> Vec<Verdict> {
        let started = Instant::now();
        let changes: Vec<Change> = std::iter::from_fn(|| self.changes.try_recv().ok()).collect();
        if !self.shared.leads() {
            self.tracker = Tracker::default();
            return Vec::new();
        }
        let Some((store, version)) = self.shared.view() else {
            self.tracker.touch_all();
            return Vec::new();
        };
        let (settings, now) = (self.shared.settings.load_full(), Timestamp::now());
        let verdicts = tokio::task::block_in_place(|| {
            let mut context = Context::new(&store, &settings, version, now);
            context.write_for_events();
            self.tracker.note(&changes, &store, now);
            self.tracker.diagnose_due_jobs(&context)
        });
        self.shared.metrics.diagnoses.inc_by(verdicts.len() as u64);
        self.worked += started.elapsed();
        verdicts
    }
}
