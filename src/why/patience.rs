//! How long each passing condition may last before a job counts as stuck. `docs/why.md` has the same table.

use std::cell::Cell;

use crate::api::{SignedDuration, Timestamp};

#[derive(Clone, Copy)]
pub struct Patience {
    seconds: i64,
    /// The condition leaves no trace with a time in it, so a dump cannot show how long it has lasted.
    leaves_no_trace: bool,
}

const fn seconds(seconds: i64) -> Patience {
    Patience { seconds, leaves_no_trace: false }
}

const fn minutes(minutes: i64) -> Patience {
    seconds(60 * minutes)
}

const fn silent(seconds: i64) -> Patience {
    Patience { seconds, leaves_no_trace: true }
}

/// Two half-placed gangs wait for each other. Pods that need no peers would soon end and break that.
pub const DEADLOCK: Patience = seconds(10);
/// No controller has touched the job, or nothing has put it in a queue.
pub const CONTROLLER: Patience = silent(30);
/// An object that the job names is missing, or its queue is not ready. It may be part of the same release.
pub const MISSING_OBJECT: Patience = silent(30);
/// A pull fails for a reason that says neither "never" nor "later".
pub const PULL_ERROR: Patience = seconds(30);
/// The job keeps failing.
pub const CRASH_LOOP: Patience = seconds(30);
/// A pod cannot finish terminating, because its node is down.
pub const TERMINATING_ON_DEAD_NODE: Patience = seconds(30);
/// A scheduling gate, or a scheduler, that jobgate does not know has done nothing.
pub const UNKNOWN_PLACER: Patience = silent(60);
/// Kueue has not created the Workload, or not resumed the job that it admitted.
pub const KUEUE: Patience = minutes(1);
/// A webhook is down, or the API server fails for another reason.
pub const API_ERROR: Patience = minutes(1);
/// The scheduler rules out every node, for a reason that jobgate cannot check.
pub const UNCHECKED_REFUSAL: Patience = minutes(2);
/// The work has ended, and a helper container runs on.
pub const LINGERING: Patience = minutes(2);
/// A deleted pod outstays its grace period.
pub const TERMINATING: Patience = minutes(2);
/// A volume or a pod's network cannot be set up. The driver may be starting.
pub const POD_SETUP: Patience = minutes(5);
/// A quota is used up by nothing that will end.
pub const FULL_QUOTA: Patience = minutes(5);
/// A node is down. Kubernetes evicts its pods after five minutes.
pub const DEAD_NODE: Patience = minutes(6);
/// Nothing moves, and nothing says why. A Job waits up to six minutes between two tries.
pub const SILENCE: Patience = minutes(7);
/// A node is joining, or an autoscaler has yet to add one.
pub const NEW_NODE: Patience = minutes(15);
/// A registry is throttling, or does not answer.
pub const BUSY_REGISTRY: Patience = minutes(15);
/// A large image, an init container or a probe takes its time.
pub const SLOW_START: Patience = minutes(45);

pub struct Clock {
    pub now: Timestamp,
    /// False for a dump, whose "now" is only the last thing that happened.
    pub is_exact: bool,
    /// The first moment at which a patience that was asked about will have run out.
    next_deadline: Cell<Option<Timestamp>>,
}

impl Clock {
    pub fn new(now: Timestamp) -> Self {
        Self { now, is_exact: true, next_deadline: Cell::new(None) }
    }

    /// Whether a condition that began at `since` has outlasted its patience.
    pub fn has_run_out(&self, patience: Patience, since: Option<Timestamp>) -> bool {
        let Some(since) = since else { return patience.leaves_no_trace };
        if self.elapsed(since).as_secs() >= patience.seconds {
            return true;
        }
        let deadline = since.checked_add(SignedDuration::from_secs(patience.seconds)).ok();
        self.next_deadline.update(|earlier| earlier.into_iter().chain(deadline).min());
        patience.leaves_no_trace && !self.is_exact
    }

    /// When time alone may change a diagnosis that was made since the last call.
    pub fn take_next_deadline(&self) -> Option<Timestamp> {
        self.next_deadline.take()
    }

    pub fn elapsed(&self, since: Timestamp) -> SignedDuration {
        self.now.duration_since(since)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ephemeral::targets::tests::at;

    #[test]
    fn patience_runs_out_in_its_last_second() {
        let has_run_out = |now| Clock::new(at(now)).has_run_out(POD_SETUP, Some(at(0)));
        assert_eq!([299, 300, 301].map(has_run_out), [false, true, true]);
    }

    #[test]
    fn a_condition_that_leaves_no_trace_has_run_out_unless_it_can_be_timed() {
        for (is_exact, since, expected) in [(true, Some(at(0)), false), (false, Some(at(0)), true), (true, None, true)]
        {
            let clock = Clock { is_exact, ..Clock::new(at(1)) };
            assert_eq!([CONTROLLER, CRASH_LOOP].map(|patience| clock.has_run_out(patience, since)), [expected, false]);
        }
    }

    #[test]
    fn the_next_deadline_is_the_first_that_is_still_ahead() {
        let clock = Clock::new(at(20));
        for patience in [KUEUE, CRASH_LOOP, DEADLOCK, SILENCE] {
            clock.has_run_out(patience, Some(at(5)));
        }
        assert_eq!([clock.take_next_deadline(), clock.take_next_deadline()], [Some(at(35)), None]);
    }
}
